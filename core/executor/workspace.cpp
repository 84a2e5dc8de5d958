#include "executor/workspace.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "backend/canonical_nan.h"
#include "backend/program_builder.h"
#include "base/deferred_copy.h"
#include "base/memory.h"
#include "base/shapes.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Program nan_canonicalizer(ElementType compute_type) {
  ProgramBuilder builder(compute_type);
  const ProgramBuilder::Term x = ProgramBuilder::input(0);
  const ProgramBuilder::Term nan = builder.constant(std::numeric_limits<double>::quiet_NaN());
  Program program =
      builder.finish(builder.apply(Opcode::kSelect, builder.apply(Opcode::kEqual, x, x), x, nan));
  program.narrowing.saturate = false;
  return program;
}

}  // namespace

Workspace::Workspace(const WorkspaceSettings& settings)
    : provider_(settings.provider),
      threads_(settings.threads),
      cpu_(*settings.instruction_set, settings.numerics, threads_),
      host_kernels_(*settings.instruction_set, settings.numerics, threads_, cpu_,
                    [this](ElementType type, const Shape& shape) {
                      return allocate(type, shape, Location::kHost);
                    }),
      host_arena_(allocate_bytes, settings.memory_limit, settings.poison) {
  if (provider_ == nullptr) return;
  queue_ = provider_->make_queue();
  device_arena_.emplace([this](size_t bytes) { return provider_->allocate(bytes); },
                        settings.memory_limit, false);
}

void Workspace::begin_run() {
  host_arena_.begin_run();
  results_.age();
  if (device_arena_) device_arena_->begin_run();
}

void Workspace::finish() {
  threads_.release_workers();
  if (queue_ != nullptr) queue_->finish();
}

Tensor Workspace::allocate(ElementType type, const Shape& shape, Location location) {
  // Strings have destructors, which an arena does not run.
  if (type == ElementType::kString) return allocate_result(type, shape);
  Arena& arena = location == Location::kHost ? host_arena_ : *device_arena_;
  return {type, shape, arena.allocate(checked_byte_size(type, shape)), location};
}

Tensor Workspace::allocate_result(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  host_arena_.check_room(bytes);
  if (type == ElementType::kString) return allocate_tensor(type, shape);
  return {type, shape, results_.allocate(bytes)};
}

Tensor Workspace::transferred(const Tensor& tensor) {
  const bool is_upload = tensor.location() == Location::kHost;
  Tensor copy =
      allocate(tensor.type(), tensor.shape(), is_upload ? Location::kDevice : Location::kHost);
  if (is_upload) {
    queue_->upload(copy.data(), tensor.data(), tensor.byte_size());
  } else {
    queue_->download(copy.data(), tensor.data(), tensor.byte_size());
  }
  return copy;
}

Tensor Workspace::result_copy_of(const Tensor& tensor) {
  if (tensor.location() != Location::kHost || tensor.type() == ElementType::kString)
    return tensor.clone();
  Tensor copy(tensor.type(), tensor.shape(), results_.allocate(tensor.byte_size()));
  std::copy_n(tensor.data<std::byte>(), tensor.byte_size(), copy.data<std::byte>());
  return copy;
}

Tensor Workspace::deliver_tensor(Tensor tensor) {
  if (tensor.location() == Location::kDevice) {
    Tensor host = allocate_result(tensor.type(), tensor.shape());
    queue_->download(host.data(), tensor.data(), tensor.byte_size());
    tensor = std::move(host);
  } else if (tensor.storage().use_count() != 1 || Arena::holds(tensor)) {
    tensor = result_copy_of(tensor);
  }
  if (tensor.size() < 256 || !has_finite_sum(cpu_, tensor)) canonicalize_nans(tensor);
  return tensor;
}

Tensor Workspace::deliver_on_device(const Tensor& tensor) {
  const ElementType type = tensor.type();
  Tensor result(type, tensor.shape(), provider_->allocate(tensor.byte_size()), Location::kDevice);
  if (is_float(type)) {
    run_program(queue_->kernels(), nan_canonicalizer(compute_type_of(type)), {&tensor}, result);
  } else {
    copy_into(queue_->kernels(), tensor, result);
  }
  return result;
}

Value Workspace::deliver(Value value, const RunOptions& options) {
  if (value.is_map())
    return Map{deliver_tensor(value.map().keys), deliver_tensor(value.map().values)};
  if (value.is_sequence()) {
    for (Value& item : value.sequence()) item = deliver(std::move(item), {});
  }
  if (!value.is_tensor()) return value;

  Tensor tensor = std::move(value.tensor());
  if (tensor.location() == Location::kCache) {
    if (options.keep_caches) return tensor;
    if (!options.outputs_on_device) return DeferredCopy::of(tensor);
    tensor = tensor.clone();
  }
  if (!options.outputs_on_device || provider_ == nullptr || !provider_->accepts(tensor.type())) {
    return deliver_tensor(std::move(tensor));
  }
  return deliver_on_device(tensor.location() == Location::kHost ? transferred(tensor) : tensor);
}

}  // namespace isonnx
