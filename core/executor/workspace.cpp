#include "executor/workspace.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "backend/canonical_nan.h"
#include "backend/program_builder.h"
#include "base/deferred_copy.h"
#include "base/elements.h"
#include "base/job.h"
#include "base/memory.h"
#include "base/os/resources.h"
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

// The arena takes its memory before a run, which must not starve that run or others.
size_t most_for_arena(const WorkspaceSettings& settings) {
  const uint64_t share = std::min<uint64_t>(resources().memory, SIZE_MAX) / 12;
  return std::min(static_cast<size_t>(share), settings.memory_limit.value_or(SIZE_MAX));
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
      host_arena_(allocate_kept_bytes, most_for_arena(settings), settings.poison) {
  if (provider_ == nullptr) return;
  queue_ = provider_->make_queue();
  device_arena_.emplace([this](size_t bytes) { return provider_->allocate(bytes); },
                        settings.memory_limit.value_or(SIZE_MAX), false);
}

void Workspace::begin_run() {
  threads_.begin_run();
  host_arena_.begin_run();
  results_.age();
  if (device_arena_) device_arena_->begin_run();
}

void Workspace::finish() {
  threads_.release_workers();
  if (queue_ != nullptr) queue_->finish();
}

size_t Workspace::trim() {
  return host_arena_.end_run() + threads_.trim_scratch(true) + results_.kept_bytes();
}

void Workspace::clear() {
  host_arena_.clear();
  threads_.trim_scratch(false);
  results_.clear();
}

Tensor Workspace::allocate(ElementType type, const Shape& shape, Location location) {
  // Strings have destructors, which an arena does not run.
  if (type == ElementType::kString) return allocate_result(type, shape);
  Arena& arena = location == Location::kHost ? host_arena_ : *device_arena_;
  return {type, shape, arena.allocate(checked_byte_size(type, shape)), location};
}

Tensor Workspace::allocate_result(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  if (type == ElementType::kString || bytes < BlockPool::kLeastBytes) {
    return allocate_tensor(type, shape);
  }
  return {type, shape, results_.allocate(bytes, Charge(bytes, Charge::kJob))};
}

std::optional<Tensor> Workspace::extended(const Tensor& tensor, const Shape& shape) {
  const ElementType type = tensor.type();
  const size_t bytes = checked_byte_size(type, shape);
  if (type == ElementType::kString || tensor.location() != Location::kHost) return std::nullopt;
  if (tensor.storage().use_count() == 1 && Arena::room_from(tensor) >= bytes) {
    return Tensor(type, shape, tensor.storage());
  }
  // What grows by a quarter or more at once is copied only a few times over anyway.
  if (bytes - tensor.byte_size() >= bytes / 5) return std::nullopt;
  const int64_t size = element_count(shape);
  Tensor larger = allocate(type, {checked_add(size, size / 4)}, Location::kHost);
  copy_elements(tensor, 0, larger, 0, tensor.size());
  return larger.part(0, shape);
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
  if (tensor.location() != Location::kHost) return tensor.clone();
  Tensor copy = allocate_result(tensor.type(), tensor.shape());
  copy_elements(tensor, 0, copy, 0, tensor.size());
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

Sequence Workspace::deliver_sequence(const SharedSequence& sequence) {
  Sequence items;
  items.reserve(static_cast<size_t>(sequence.size()));
  Pace pace;
  for (int64_t i = 0; i < sequence.size(); ++i) {
    const Value& item = sequence.at(i);
    const Tensor& given = item.is_map() ? item.map().values : item.tensor();
    pace(256 + given.size());
    // The item's place in the list is paid for as long as its elements live.
    const Tensor copy = deliver_tensor(given);
    Tensor paid(copy.type(), copy.shape(), with_charge(copy.storage(), Charge(sizeof(Value))));
    items.push_back(item.is_map() ? Value(Map{deliver_tensor(item.map().keys), std::move(paid)})
                                  : Value(std::move(paid)));
  }
  return items;
}

Value Workspace::deliver(Value value, const RunOptions& options) {
  if (value.is_map())
    return Map{deliver_tensor(value.map().keys), deliver_tensor(value.map().values)};
  if (SharedSequence::is_in(value)) return deliver_sequence(SharedSequence(std::move(value)));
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
