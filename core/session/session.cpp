#include "isonnx/session.h"

#include <utility>

#include "base/os/aligned_memory.h"
#include "model/export.h"
#include "model/import.h"
#include "optimizer/convert/to_integer.h"
#include "optimizer/optimizer.h"
#include "session/guarded.h"
#include "session/loaded_model.h"

namespace isonnx {
namespace {

Session load(const ModelSource& source, const SessionOptions& options) {
  return guarded(options.abort, options.memory_limit, [&] {
    std::optional<Provenance> provenance;
    if (options.receipts) provenance.emplace(source);
    return LoadedModel::load(source, options, std::move(provenance));
  });
}

}  // namespace

Session::Session(std::unique_ptr<LoadedModel> model) : model_(std::move(model)) {}
Session::Session(Session&& other) noexcept = default;

Session& Session::operator=(Session&& other) noexcept {
  const Session old(std::exchange(model_, std::move(other.model_)));
  return *this;
}

Session::~Session() {
  if (model_ == nullptr) return;
  model_.reset();
  return_free_pages();
}

Session Session::from_bytes(std::span<const std::byte> model, const SessionOptions& options) {
  return load(model, options);
}

Session Session::from_file(const std::string& path, const SessionOptions& options) {
  return load(path, options);
}

const std::vector<ValueInfo>& Session::inputs() const {
  return LoadedModel::of(*this).required_inputs();
}
const std::vector<ValueInfo>& Session::inputs_with_defaults() const {
  return LoadedModel::of(*this).inputs_with_defaults();
}
const std::vector<ValueInfo>& Session::outputs() const { return LoadedModel::of(*this).outputs(); }
const SessionReport& Session::report() const { return LoadedModel::of(*this).report(); }

NamedValues Session::run(const NamedValues& inputs, const RunOptions& options) const {
  return guarded(options.abort, LoadedModel::of(*this).settings().memory_limit,
                 [&] { return model_->run(inputs, options); });
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const InstructionSet& set : available_instruction_sets()) names.emplace_back(set.name);
  return names;
}

std::vector<std::byte> optimize_model(std::span<const std::byte> bytes,
                                      const SessionOptions& options) {
  return guarded(options.abort, options.memory_limit, [&] {
    Model model = import_model(bytes, options);
    if (!options.optimize) return resave_model(bytes, options.external_data);
    std::vector<PassReport> report;
    simplify(model, options, report);
    return export_model(model);
  });
}

std::vector<std::byte> convert_to_integer(std::span<const std::byte> bytes,
                                          const SessionOptions& options) {
  return guarded(options.abort, options.memory_limit, [&] {
    Model model = import_model(bytes, options);
    if (convert_products(model, options.numerics) == 0) {
      fail(ErrorCode::kInvalidArgument,
           "there is nothing to convert: no Conv, MatMul or Gemm takes two dequantized 8-bit "
           "tensors in a form that an integer operator has");
    }
    return export_model(model);
  });
}

}  // namespace isonnx
