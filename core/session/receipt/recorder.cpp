#include "session/receipt/recorder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/function_ref.h"
#include "base/os/files.h"
#include "model/external_data.h"
#include "session/digest.h"
#include "session/model_source.h"

namespace isonnx {
namespace {

std::string hash_parts(uint64_t size, FunctionRef<void(uint64_t, std::span<std::byte>)> read) {
  std::vector<std::byte> buffer(std::min<uint64_t>(size, 1 << 20));
  Digest digest;
  for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
    const auto part = std::span(buffer).first(std::min<uint64_t>(buffer.size(), size - offset));
    read(offset, part);
    digest.add_bytes(part);
  }
  return digest.finish();
}

std::string hash_model(const ModelSource& model) {
  const auto* path = std::get_if<std::string>(&model);
  if (path == nullptr) return Digest().add_bytes(std::get<1>(model)).finish();
  const InputFile file(*path);
  return hash_parts(file.size(),
                    [&](uint64_t offset, std::span<std::byte> part) { file.read(offset, part); });
}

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

Recorder::Recorder(const ModelSource& model, ReceiptOptions options)
    : model_(model),
      options_(std::move(options)),
      record_{.numerics = options_.session.numerics,
              .seed = options_.session.seed,
              .model = hash_model(model)} {}

void Recorder::load() {
  const auto* path = std::get_if<std::string>(&model_);
  SessionOptions options = options_.session;
  options.optimize &= !options_.hash_values;
  ExternalDataReader reader = options.external_data;
  if (!reader && path != nullptr) reader = files_beside(*path);
  if (reader) {
    // A reader cannot tell a file's size, so a file is hashed up to the end of its last tensor.
    options.external_data = [&](const std::string& location, uint64_t offset,
                                std::span<std::byte> part) {
      reader(location, offset, part);
      uint64_t& bytes = record_.external_data[location].bytes;
      bytes = std::max<uint64_t>(bytes, offset + part.size());
    };
  }
  session_ = load_session(model_, options);
  for (auto& entry : record_.external_data) {
    entry.second.sha256 = hash_parts(
        entry.second.bytes,
        [&](uint64_t offset, std::span<std::byte> part) { reader(entry.first, offset, part); });
  }
}

NamedValues Recorder::run(const NamedValues& inputs) {
  RunOptions options{.abort = options_.abort};
  // A value that a loop computes many times has one hash, which keeps the receipt small.
  std::map<std::string, Digest> digests;
  std::vector<Record::NodeOutput> values;
  if (options_.hash_values) {
    options.observe = [&](const ObservedValue& output) {
      if (!digests.contains(output.name))
        values.push_back({output.name, output.node, output.op_type});
      digests[output.name].add(output.name, output.value);
    };
  }
  NamedValues outputs = session_.value().run(inputs, options);

  for (Record::NodeOutput& value : values) value.sha256 = digests[value.name].finish();
  if (options_.hash_values) record_.values = std::move(values);
  for (const auto& [name, value] : outputs) record_.outputs[name] = entry_of(name, value);
  record_.fingerprint = fingerprint(outputs);
  return outputs;
}

RunWithReceipt run_with_receipt(const ModelSource& model, const NamedValues& inputs,
                                const ReceiptOptions& options) try {
  Recorder recorder(model, options);
  recorder.load();
  NamedValues outputs = recorder.run(inputs);
  for (const auto& [name, value] : inputs) {
    Record::Entry& entry = recorder.record().inputs[name] = entry_of(name, value);
    entry.is_random = is_random(name, value, entry.sha256, options.session.seed);
  }
  return {std::move(outputs), write_record(recorder.record())};
} catch (...) {
  rethrow_at("");
}

}  // namespace isonnx
