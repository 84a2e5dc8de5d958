#include "session/receipt/recorder.h"

#include <map>
#include <utility>

#include "base/fail.h"
#include "session/digest.h"
#include "session/guarded.h"
#include "session/loaded_model.h"

namespace isonnx {
namespace {

bool is_random(const std::string& name, const Value& value, const std::string& hash,
               uint64_t seed) {
  if (!value.is_tensor()) return false;
  const ElementType type = value.tensor().type();
  if (type == ElementType::kComplex64 || type == ElementType::kComplex128) return false;
  return entry_of(name, random_input(name, type, value.tensor().shape(), seed)).sha256 == hash;
}

}  // namespace

Record::Entry entry_of(const std::string& name, const Value& value) {
  Record::Entry entry{.type = "none", .sha256 = Digest().add(name, value).finish()};
  if (value.is_sequence()) entry.type = "sequence";
  if (value.is_map()) entry.type = "map";
  if (value.is_tensor()) {
    entry.type = name_of(value.tensor().type());
    entry.shape.assign(value.tensor().shape().begin(), value.tensor().shape().end());
  }
  return entry;
}

const Provenance& provenance_of(const Session& session) {
  const std::optional<Provenance>& provenance = LoadedModel::of(session).provenance();
  if (provenance) return *provenance;
  fail(ErrorCode::kInvalidArgument,
       "the session does not know its model's hash; create it with the option `receipts`");
}

Session load_for_receipt(const ModelSource& model, SessionOptions options, Provenance provenance,
                         bool hashes_values) {
  options.optimize &= !hashes_values;
  return LoadedModel::load(model, options, std::move(provenance));
}

RecordedRun record_run(const Session& session, const NamedValues& inputs, uint64_t seed,
                       bool hashes_values) {
  const LoadedModel& model = LoadedModel::of(session);
  const Provenance& provenance = provenance_of(session);
  RunOptions options{.seed = seed};
  // A value that a loop computes many times has one hash, which keeps the receipt small.
  std::map<std::string, Digest> digests;
  std::vector<Record::NodeOutput> values;
  if (hashes_values) {
    if (model.is_optimized()) {
      fail(ErrorCode::kInvalidArgument,
           "the hashes of all values need a session that was created with the optimizer off");
    }
    options.observe = [&](const ObservedValue& output) {
      if (!digests.contains(output.name))
        values.push_back({output.name, output.node, output.op_type});
      digests[output.name].add(output.name, output.value);
    };
  }
  NamedValues outputs = session.run(inputs, options);

  Record record{.numerics = model.settings().numerics,
                .seed = seed,
                .model = provenance.model_hash(),
                .external_data = provenance.external_data()};
  for (Record::NodeOutput& value : values) value.sha256 = digests[value.name].finish();
  if (hashes_values) record.values = std::move(values);
  for (const auto& [name, value] : outputs) record.outputs[name] = entry_of(name, value);
  record.fingerprint = fingerprint(outputs);
  return {std::move(outputs), std::move(record)};
}

RunWithReceipt run_with_receipt(const Session& session, const NamedValues& inputs,
                                const SessionReceiptOptions& options) {
  const LoadedModel& model = LoadedModel::of(session);
  return guarded(options.abort, model.settings().memory_limit, [&] {
    const uint64_t seed = options.seed.value_or(model.seed());
    auto [outputs, record] = record_run(session, inputs, seed, options.hash_values);
    for (const auto& [name, value] : inputs) {
      Record::Entry& entry = record.inputs[name] = entry_of(name, value);
      entry.is_random = is_random(name, value, entry.sha256, seed);
    }
    return RunWithReceipt{std::move(outputs), write_record(record)};
  });
}

RunWithReceipt run_with_receipt(const ModelSource& model, const NamedValues& inputs,
                                const ReceiptOptions& options) {
  const SessionOptions& loading = options.session;
  const auto* abort = options.abort != nullptr ? options.abort : loading.abort;
  return guarded(abort, loading.memory_limit, [&] {
    const Session session =
        load_for_receipt(model, loading, Provenance(model), options.hash_values);
    return run_with_receipt(session, inputs, {.hash_values = options.hash_values});
  });
}

}  // namespace isonnx
