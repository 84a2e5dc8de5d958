#include "session/receipt/record.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/os/classic_locale.h"

namespace isonnx {
namespace {

// ordered_json would take quadratic time over a hostile file, and recurse as it grows.
using Json = nlohmann::json;

constexpr const char* kFormat = "isonnx-receipt";
constexpr uint64_t kFormatVersion = 1;

Json json_of(const Record::Entries& entries) {
  Json all = Json::object();
  for (const auto& [name, entry] : entries) {
    Json& item = all[name];
    item["type"] = entry.type;
    const bool is_tensor = entry.type != "sequence" && entry.type != "map" && entry.type != "none";
    if (is_tensor) item["shape"] = entry.shape;
    item["sha256"] = entry.sha256;
    if (entry.is_random) item["random"] = true;
  }
  return all;
}

// A place in a receipt, which its errors name.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  bool has(const char* key) const { return json_.contains(key); }

  Field operator[](const std::string& key) const {
    const std::string path = path_.empty() ? key : path_ + "." + key;
    if (!json_.contains(key)) fail(ErrorCode::kInvalidArgument, "the receipt lacks '", path, "'");
    return {json_[key], path};
  }

  std::vector<std::string> keys() const {
    expect(json_.is_object(), "an object");
    std::vector<std::string> keys;
    for (const auto& item : json_.items()) keys.push_back(item.key());
    return keys;
  }

  std::vector<Field> items() const {
    expect(json_.is_array(), "an array");
    std::vector<Field> items;
    for (const Json& item : json_) items.emplace_back(item, text_of(path_, "[", items.size(), "]"));
    return items;
  }

  const std::string& text() const {
    expect(json_.is_string(), "a string");
    return json_.get_ref<const std::string&>();
  }

  uint64_t number() const {
    expect(json_.is_number_unsigned() && json_.get<uint64_t>() <= INT64_MAX, "a whole number");
    return json_.get<uint64_t>();
  }

  bool flag() const {
    expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  void expect(bool holds, const char* what) const {
    if (!holds) fail(ErrorCode::kInvalidArgument, "the receipt's '", path_, "' must be ", what);
  }

 private:
  const Json& json_;
  std::string path_;
};

Record::Entries read_entries(const Field& all) {
  Record::Entries entries;
  for (const std::string& name : all.keys()) {
    const Field item = all[name];
    Record::Entry& entry = entries[name];
    entry.type = item["type"].text();
    entry.sha256 = item["sha256"].text();
    entry.is_random = item.has("random") && item["random"].flag();
    if (!item.has("shape")) continue;
    for (const Field& size : item["shape"].items()) {
      entry.shape.push_back(static_cast<int64_t>(size.number()));
    }
  }
  return entries;
}

uint64_t read_seed(const Field& field) {
  const std::string& text = field.text();
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  field.expect(error == std::errc() && end == text.data() + text.size(), "a 64-bit decimal number");
  return seed;
}

void check_versions(const Field& root) {
  if (!root.has("format") || root["format"].text() != kFormat) {
    fail(ErrorCode::kInvalidArgument, "this JSON is no receipt: its 'format' is not '", kFormat,
         "'");
  }
  const auto check = [](const char* what, uint64_t version, uint64_t latest) {
    if (version >= 1 && version <= latest) return;
    fail(ErrorCode::kUnsupported, "the receipt has ", what, " version ", version,
         ", but the latest that this release of isonnx knows is ", latest);
  };
  check("format", root["version"].number(), kFormatVersion);
  check("numerics", root["numerics"]["version"].number(), kNumericsVersion);
}

Json parse(const std::string& text) try {
  const ClassicLocale locale;
  return Json::parse(text);
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  fail(ErrorCode::kInvalidArgument,
       "the receipt is not JSON: ", message.substr(message.find(' ') + 1, 200));
}

}  // namespace

std::string write_record(const Record& record) {
  Json json;
  json["format"] = kFormat;
  json["version"] = kFormatVersion;
  json["numerics"]["version"] = record.numerics_version;
  json["numerics"]["profile"] = record.numerics == Numerics::kFused ? "fused" : "unfused";
  json["seed"] = text_of(record.seed);
  json["model"]["sha256"] = record.model;
  for (const auto& [location, file] : record.external_data) {
    Json& item = json["model"]["externalData"][location];
    item["bytes"] = file.bytes;
    item["sha256"] = file.sha256;
  }
  json["inputs"] = json_of(record.inputs);
  json["outputs"] = json_of(record.outputs);
  json["fingerprint"] = record.fingerprint;
  if (record.values) {
    Json& values = json["values"] = Json::array();
    for (const Record::NodeOutput& value : *record.values) {
      Json& item = values.emplace_back();
      item["name"] = value.name;
      item["node"] = value.node;
      item["opType"] = value.op_type;
      item["sha256"] = value.sha256;
    }
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Record read_record(const std::string& json) {
  const Json parsed = parse(json);
  const Field root(parsed, "");
  check_versions(root);
  Record record;
  record.numerics_version = static_cast<int>(root["numerics"]["version"].number());
  const Field profile = root["numerics"]["profile"];
  profile.expect(profile.text() == "fused" || profile.text() == "unfused", "fused or unfused");
  record.numerics = profile.text() == "fused" ? Numerics::kFused : Numerics::kUnfused;
  record.seed = read_seed(root["seed"]);
  record.model = root["model"]["sha256"].text();
  if (root["model"].has("externalData")) {
    const Field files = root["model"]["externalData"];
    for (const std::string& location : files.keys()) {
      record.external_data[location] = {files[location]["bytes"].number(),
                                        files[location]["sha256"].text()};
    }
  }
  record.inputs = read_entries(root["inputs"]);
  record.outputs = read_entries(root["outputs"]);
  record.fingerprint = root["fingerprint"].text();
  if (!root.has("values")) return record;
  record.values.emplace();
  for (const Field& item : root["values"].items()) {
    record.values->push_back(
        {item["name"].text(), item["node"].text(), item["opType"].text(), item["sha256"].text()});
  }
  return record;
}

}  // namespace isonnx
