#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/fail.h"
#include "session/guarded.h"
#include "session/loaded_model.h"
#include "session/receipt/recorder.h"

namespace isonnx {
namespace {

ElementType type_named(const std::string& name) {
  for (int number = 1; number <= static_cast<int>(ElementType::kInt2); ++number) {
    const auto type = static_cast<ElementType>(number);
    if (name == name_of(type)) return type;
  }
  fail(ErrorCode::kInvalidArgument, "the receipt has a random input of the type '", name, "'");
}

std::string describe(const Record::Entry& entry) {
  return text_of(entry.type, " ", entry.shape, " with SHA-256 ", entry.sha256);
}

std::string describe(const Record::DataFile& file) {
  return text_of(file.bytes, " bytes with SHA-256 ", file.sha256);
}

std::string origin_of(const Record::NodeOutput& value) {
  return text_of(" of ", value.op_type, " node '", value.node, "'");
}

class Comparison {
 public:
  std::vector<Difference> differences;

  void compare(const char* part, const std::string& name, const std::string& found,
               const std::string& expected, const std::string& remark = "") {
    if (found == expected) return;
    const std::string place = name.empty() ? text_of("the ", part) : text_of(part, " '", name, "'");
    differences.push_back(
        {part, name,
         text_of(place, remark, " differs: it is ", found, ", but the receipt has ", expected)});
  }

  template <typename Item>
  void compare_all(const char* part, const std::map<std::string, Item>& found,
                   const std::map<std::string, Item>& expected) {
    for (const auto& [name, item] : found) {
      const auto other = expected.find(name);
      compare(part, name, describe(item),
              other == expected.end() ? "none" : describe(other->second));
    }
    for (const auto& [name, item] : expected) {
      if (!found.contains(name)) compare(part, name, "missing", describe(item));
    }
  }

  // Only the first, as all that follow from it differ too.
  void compare_values(const std::vector<Record::NodeOutput>& found,
                      const std::vector<Record::NodeOutput>& expected) {
    std::multimap<std::string, const Record::NodeOutput*> unmatched;
    for (const Record::NodeOutput& value : expected) unmatched.emplace(value.name, &value);
    for (const Record::NodeOutput& value : found) {
      const auto [other, end] = unmatched.equal_range(value.name);
      compare("value", value.name, "SHA-256 " + value.sha256,
              other == end ? "none" : "SHA-256 " + other->second->sha256, origin_of(value));
      if (!differences.empty()) return;
      compare("value", value.name, "that" + origin_of(value), "that" + origin_of(*other->second));
      if (!differences.empty()) return;
      unmatched.erase(other);
    }
    if (unmatched.empty()) return;
    const Record::NodeOutput& extra = *std::ranges::min(std::views::values(unmatched));
    compare("value", extra.name, "missing", "SHA-256 " + extra.sha256, origin_of(extra));
  }
};

Record::Entries entries_of(const NamedValues& values) {
  Record::Entries entries;
  for (const auto& [name, value] : values) entries[name] = entry_of(name, value);
  return entries;
}

NamedValues complete_inputs(NamedValues inputs, const Record& expected) {
  for (const auto& [name, entry] : expected.inputs) {
    if (inputs.contains(name)) continue;
    if (entry.is_random) {
      inputs[name] = random_input(name, type_named(entry.type), Shape(entry.shape), expected.seed);
    } else if (entry.type == "none") {
      inputs[name] = {};
    } else {
      fail(ErrorCode::kInvalidInput, "input '", name,
           "' is missing; the receipt holds only its hash");
    }
  }
  return inputs;
}

// JSON replaces what is not UTF-8 in a name, so both sides go through it.
Record as_stored(const Record& record) { return read_record(write_record(record)); }

// What to add to a sentence on a difference, if a later numerics version may have caused it.
std::string note_on_corrections(const Record& receipt, const Provenance& provenance) {
  const std::string corrections = provenance.corrections_after(receipt.numerics_version);
  if (corrections.empty()) return "";
  return text_of(". The receipt is of numerics version ", receipt.numerics_version, ". ",
                 corrections);
}

std::vector<Difference> compare_models(const Provenance& found, const Record& expected) {
  Comparison check;
  check.compare("model", "", "SHA-256 " + found.model_hash(), "SHA-256 " + expected.model);
  return check.differences;
}

// The model files are the same.
std::vector<Difference> compare_runs(const Session& session, const Record& expected,
                                     const Evidence& evidence) {
  const Provenance& provenance = provenance_of(session);
  const NamedValues inputs = complete_inputs(evidence.inputs, expected);
  Comparison check;
  check.compare_all("external data", provenance.external_data(), expected.external_data);
  check.compare_all("input", entries_of(inputs), expected.inputs);
  Record::Entries claimed = expected.outputs;
  std::erase_if(claimed, [&](const auto& item) { return !evidence.outputs.contains(item.first); });
  check.compare_all("given output", entries_of(evidence.outputs), claimed);
  if (!check.differences.empty()) return check.differences;

  const std::string note = note_on_corrections(expected, provenance);
  Record found;
  try {
    found =
        as_stored(record_run(session, inputs, expected.seed, expected.values.has_value()).record);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kAborted) throw;
    fail(error.code(), error.cause(), note);
  }
  if (found.values && expected.values) check.compare_values(*found.values, *expected.values);
  check.compare_all("output", found.outputs, expected.outputs);
  if (check.differences.empty()) {
    check.compare("fingerprint", "", found.fingerprint, expected.fingerprint);
  }
  for (Difference& difference : check.differences) difference.message += note;
  return check.differences;
}

}  // namespace

std::vector<Difference> verify_receipt(const Session& session, const std::string& receipt,
                                       const Evidence& evidence,
                                       const SessionReceiptOptions& options) {
  const WorkspaceSettings& settings = LoadedModel::of(session).settings();
  return guarded(options.abort, settings.memory_limit, [&] {
    const Record expected = read_record(receipt);
    std::vector<Difference> differences = compare_models(provenance_of(session), expected);
    if (!differences.empty()) return differences;
    if (expected.numerics != settings.numerics) {
      fail(ErrorCode::kInvalidArgument, "the receipt needs a session with the numerics '",
           expected.numerics == Numerics::kFused ? "fused" : "unfused", "'");
    }
    return compare_runs(session, expected, evidence);
  });
}

std::vector<Difference> verify_receipt(const ModelSource& model, const std::string& receipt,
                                       const Evidence& evidence, const ReceiptOptions& options) {
  SessionOptions loading = options.session;
  const auto* abort = options.abort != nullptr ? options.abort : loading.abort;
  return guarded(abort, loading.memory_limit, [&] {
    const Record expected = read_record(receipt);
    Provenance provenance(model);
    std::vector<Difference> differences = compare_models(provenance, expected);
    if (!differences.empty()) return differences;
    loading.numerics = expected.numerics;
    const Session session =
        load_for_receipt(model, loading, std::move(provenance), expected.values.has_value());
    return compare_runs(session, expected, evidence);
  });
}

}  // namespace isonnx
