#include "support/cases.h"

#include <onnx/onnx_pb.h>
// After onnx_pb.h, which defines the macros that it needs.
#include <onnx/onnx-data.pb.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/fail.h"
#include "model/tensor_proto.h"

namespace isonnx::testing {
namespace {

namespace fs = std::filesystem;

constexpr size_t kGoldenDigits = 16;

template <typename Proto>
Proto read_proto(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Proto proto;
  if (!file || !proto.ParseFromIstream(&file)) fail(ErrorCode::kIoError, "cannot read ", path);
  return proto;
}

Map to_map(const onnx::MapProto& proto) {
  onnx::TensorProto keys;
  keys.set_data_type(proto.key_type());
  keys.add_dims(proto.keys_size() + proto.string_keys_size());
  *keys.mutable_int64_data() = proto.keys();
  *keys.mutable_string_data() = proto.string_keys();

  onnx::TensorProto values;
  values.set_data_type(onnx::TensorProto::FLOAT);
  values.add_dims(proto.values().tensor_values_size());
  for (const onnx::TensorProto& item : proto.values().tensor_values()) {
    values.set_data_type(item.data_type());
    values.mutable_raw_data()->append(item.raw_data());
    values.mutable_string_data()->MergeFrom(item.string_data());
  }
  if (values.raw_data().empty()) values.clear_raw_data();
  return {read_tensor(keys), read_tensor(values)};
}

Sequence to_sequence(const onnx::SequenceProto& proto) {
  Sequence items;
  for (const onnx::TensorProto& item : proto.tensor_values()) items.emplace_back(read_tensor(item));
  for (const onnx::MapProto& item : proto.map_values()) items.emplace_back(to_map(item));
  return items;
}

Value read_value(const std::string& path, const onnx::TypeProto& type) {
  if (type.has_sequence_type()) return to_sequence(read_proto<onnx::SequenceProto>(path));
  if (type.has_map_type()) return to_map(read_proto<onnx::MapProto>(path));
  if (!type.has_optional_type()) return read_tensor(read_proto<onnx::TensorProto>(path));
  const auto proto = read_proto<onnx::OptionalProto>(path);
  if (proto.has_tensor_value()) return read_tensor(proto.tensor_value());
  if (proto.has_sequence_value()) return to_sequence(proto.sequence_value());
  return {};
}

DataSet read_data_set(const std::string& folder, const onnx::GraphProto& graph) {
  std::set<std::string> defaults;
  for (const onnx::TensorProto& tensor : graph.initializer()) defaults.insert(tensor.name());
  DataSet data;
  for (const onnx::ValueInfoProto& info : graph.input()) {
    if (defaults.contains(info.name())) continue;
    const std::string path = text_of(folder, "/input_", data.inputs.size(), ".pb");
    data.inputs[info.name()] = read_value(path, info.type());
  }
  for (int i = 0; i < graph.output_size(); ++i) {
    const std::string path = text_of(folder, "/output_", i, ".pb");
    data.outputs[graph.output(i).name()] = read_value(path, graph.output(i).type());
  }
  return data;
}

Tolerance read_tolerance(const std::string& path) {
  std::ifstream file(path);
  if (!file) return {};
  const auto stated = nlohmann::json::parse(file);
  return {.ulps = stated.contains("ulps") ? std::optional(stated["ulps"].get<uint64_t>())
                                          : std::nullopt,
          .rtol = stated.value("rtol", 0.0),
          .atol = stated.value("atol", 0.0),
          .peak_rtol = stated.value("peak_rtol", 0.0),
          .shapes_only = stated.value("shapes_only", false)};
}

// The sorted names of the entries of `folder` that hold `file`.
std::vector<std::string> folders_with(const std::string& folder, const char* file) {
  std::vector<std::string> names;
  if (!fs::exists(folder)) return names;
  // Emscripten does not list a folder through a symbolic link.
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::canonical(folder))) {
    if (fs::exists(entry.path() / file)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

using GoldenTable = std::map<std::string, std::vector<std::string>>;

std::optional<GoldenTable> read_golden(const std::string& suite) {
  std::ifstream file("tests/golden/" + suite + ".txt");
  if (!file) return std::nullopt;
  GoldenTable table;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    for (std::string word; words >> word;) table[name].push_back(word);
  }
  return table;
}

}  // namespace

std::string cases_folder() {
  const char* chosen = std::getenv("ISONNX_CASES");
  return chosen ? chosen : ISONNX_CASES;
}

std::vector<std::string> list_suites() {
  std::vector<std::string> suites = folders_with(cases_folder(), "sources.sha256");
  // The benchmark's own have no golden fingerprints.
  for (const char* timed : {"tuning", "check", "operators", "decoders"}) std::erase(suites, timed);
  return suites;
}

std::vector<std::string> list_cases(const std::string& suite) {
  std::vector<std::string> names = folders_with(cases_folder() + "/" + suite, "model.onnx");
  for (std::string& name : names) name = text_of(suite, "/", name);
  return names;
}

bool may_lack(const std::string& suite) {
  return std::getenv("CI") == nullptr && list_cases(suite).empty();
}

Case read_case(const std::string& name) {
  const std::string folder = cases_folder() + "/" + name;
  Case test{.model_path = folder + "/model.onnx",
            .tolerance = read_tolerance(folder + "/data.json")};
  const auto model = read_proto<onnx::ModelProto>(test.model_path);
  for (const std::string& data_set : folders_with(folder, "output_0.pb")) {
    test.data_sets.push_back(read_data_set(text_of(folder, "/", data_set), model.graph()));
  }
  if (test.data_sets.empty()) fail(ErrorCode::kIoError, folder, " holds no data set");
  return test;
}

std::string short_fingerprint(const NamedValues& outputs) {
  return fingerprint(outputs).substr(0, kGoldenDigits);
}

const std::vector<std::string>* golden_fingerprints(const std::string& name) {
  static std::map<std::string, std::optional<GoldenTable>> tables;
  const size_t slash = name.find('/');
  const auto [entry, is_new] = tables.try_emplace(name.substr(0, slash));
  auto& [suite, table] = *entry;
  if (is_new) table = read_golden(suite);
  return table ? &(*table)[name.substr(slash + 1)] : nullptr;
}

}  // namespace isonnx::testing
