#include "executor/executor.h"

#include <chrono>
#include <utility>

#include "base/texts.h"
#include "executor/counting_kernels.h"

namespace isonnx {
namespace {

Location location_of(const Step& step) {
  return step.on_device ? Location::kDevice : Location::kHost;
}

constexpr ptrdiff_t kStepsAhead = 2;

void fetch(const Step& step) {
  __builtin_prefetch(&step + kStepsAhead);
  __builtin_prefetch(step.inputs.data());
  __builtin_prefetch(step.outputs.data());
  __builtin_prefetch(step.releases.data());
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

class Executor::StepContext final : public Context {
 public:
  StepContext(Executor& executor, const Step& step, Kernels& kernels)
      : executor_(executor),
        workspace_(executor.workspace_),
        step_(step),
        kernels_(kernels),
        location_(location_of(step)) {}

  size_t input_count() const override { return step_.inputs.size(); }
  size_t output_count() const override { return step_.outputs.size(); }
  bool has_input(size_t index) const override {
    return index < step_.inputs.size() && step_.inputs[index].slot != kNoSlot;
  }
  bool has_output(size_t index) const override {
    return index < step_.outputs.size() && step_.outputs[index].slot != kNoSlot;
  }

  const Tensor& input(size_t index) override {
    return executor_.tensor_in(read(index).slot, location_);
  }
  const Tensor& host_input(size_t index) override {
    return executor_.tensor_in(read(index).slot, Location::kHost);
  }
  const Shape& input_shape(size_t index) override { return stored_input(index).shape(); }
  const Tensor& stored_input(size_t index) override {
    return executor_.slots_[read(index).slot].value.tensor();
  }
  const Value& input_value(size_t index) override {
    return executor_.host_value_in(read(index).slot);
  }
  Value take_input(size_t index) override {
    executor_.host_value_in(read(index).slot);
    return executor_.take(read(index));
  }

  Tensor& output(size_t index, const Shape& shape) override {
    const ElementType type = write(index).type.element;
    return place(index, leaves_run(index) ? workspace_.allocate_result(type, shape)
                                          : workspace_.allocate(type, shape, location_));
  }

  Tensor& output_in_place(size_t index, const Shape& shape, size_t first_input,
                          size_t input_count) override {
    const ElementType type = write(index).type.element;
    if (leaves_run(index) || type == ElementType::kString) return output(index, shape);
    const int64_t size = element_count(shape);
    for (size_t i = first_input; i < step_.inputs.size() && i - first_input < input_count; ++i) {
      if (!step_.inputs[i].is_last) continue;
      // A caller's tensor and a constant have other owners, or none at all.
      const Tensor& donor = input(i);
      if (donor.storage().use_count() == 1 && donor.size() == size &&
          size_of(donor.type()) == size_of(type) && donor.type() != ElementType::kString) {
        return place(index, {type, shape, donor.storage(), location_});
      }
    }
    return output(index, shape);
  }

  std::optional<Tensor> extended_input(const Shape& shape) override {
    if (!step_.repeats || !read(0).is_last) return std::nullopt;
    return workspace_.extended(input(0), shape);
  }

  void set_output(size_t index, Value value) override {
    if (!has_output(index)) return;
    if (value.is_tensor() && value.tensor().type() != write(index).type.element) {
      fail(ErrorCode::kInternal, "output ", index, " is ", value.tensor().type(), ", not ",
           write(index).type.element);
    }
    executor_.slots_[write(index).slot].value = std::move(value);
  }

  bool wants_cache(size_t index) const override {
    return has_output(index) && write(index).may_be_cache && !step_.on_device;
  }

  Tensor scratch(ElementType type, const Shape& shape) override {
    return workspace_.allocate(type, shape, location_);
  }
  Tensor host_scratch(ElementType type, const Shape& shape) override {
    return workspace_.allocate(type, shape, Location::kHost);
  }
  Tensor for_kernels(const Tensor& host) override {
    return host.location() == location_ ? host : workspace_.transferred(host);
  }

  Kernels& kernels() override { return kernels_; }
  HostKernels& host_kernels() override { return workspace_.host_kernels(); }
  void count_operations(double operations) override { executor_.host_operations_ += operations; }
  RandomState next_random_state() override {
    return {executor_.random_.seed, executor_.random_.run, executor_.draws_[&step_]++};
  }

  void run_graph(const Graph& graph, std::span<Value> inputs, std::span<Value> outputs) override {
    executor_.run_subgraph(graph, inputs, outputs);
  }

 private:
  Read read(size_t index) const {
    if (!has_input(index)) fail(ErrorCode::kInvalidModel, "input ", index, " is left out");
    return step_.inputs[index];
  }
  const Write& write(size_t index) const {
    if (!has_output(index)) fail(ErrorCode::kInvalidModel, "output ", index, " is left out");
    return step_.outputs[index];
  }
  // Such an output is made outside the arena, which saves copying it out.
  bool leaves_run(size_t index) const { return write(index).is_result && !step_.on_device; }

  Tensor& place(size_t index, Tensor tensor) {
    Value& value = executor_.slots_[step_.outputs[index].slot].value;
    value = std::move(tensor);
    return value.tensor();
  }

  Executor& executor_;
  Workspace& workspace_;
  const Step& step_;
  Kernels& kernels_;
  Location location_;
};

Executor::Executor(const Plan& plan, const WorkspaceSettings& settings)
    : plan_(plan), workspace_(settings), slots_(plan.slots) {}

const Tensor& Executor::tensor_in(SlotIndex slot, Location location) {
  auto& [value, mirror] = slots_[slot];
  Tensor& tensor = value.tensor();
  if (tensor.location() == location) return tensor;
  if (tensor.location() == Location::kCache) {
    // The slot keeps the cache, which may be on its way to the caller.
    if (mirror.type() == ElementType::kUndefined) mirror = tensor.clone();
    if (location == Location::kHost) return mirror;
    tensor = std::exchange(mirror, {});
  }
  if (mirror.type() == ElementType::kUndefined) mirror = workspace_.transferred(tensor);
  return mirror;
}

const Value& Executor::host_value_in(SlotIndex slot) {
  auto& [value, mirror] = slots_[slot];
  if (value.is_tensor() && value.tensor().location() != Location::kHost) {
    tensor_in(slot, Location::kHost);
    std::swap(value.tensor(), mirror);
    if (mirror.location() == Location::kCache) mirror = {};
  }
  return value;
}

Value Executor::take(Read read) {
  Value& value = slots_[read.slot].value;
  return read.is_last ? std::exchange(value, {}) : value;
}

void Executor::release(std::span<const SlotIndex> slots) {
  for (const SlotIndex slot : slots) {
    auto& [value, mirror] = slots_[slot];
    value = {};
    if (mirror.type() != ElementType::kUndefined) mirror = {};
  }
}

// A deadline needs the clock, which costs as much as a small node. Long nodes look for themselves.
void Executor::heed_job() {
  if (job_->is_aborted() || ++steps_done_ % 64 == 0) check_abort();
}

void Executor::run_step(const Step& step, Kernels& kernels) {
  try {
    if (step.on_device) workspace_.begin_device_work(*step.node);
    StepContext context(*this, step, kernels);
    step.run(context);
    Texts::settle(*job_);
  } catch (const QueuedError&) {
    throw;
  } catch (...) {
    rethrow_at(step.node->describe());
  }
}

void Executor::profile_step(const Step& step, Kernels& kernels) {
  NodeTime row{step.node->reported_type(), step.node->label()};
  const auto tensor_at = [&](SlotIndex slot) {
    return slot != kNoSlot && slots_[slot].value.is_tensor() ? slots_[slot].value.tensor()
                                                             : Tensor();
  };
  for (const Read& read : step.inputs) row.bytes += tensor_at(read.slot).byte_size();

  std::vector<NodeTime>& rows = *options_->profile;
  const size_t first_inner_row = rows.size();
  CountingKernels counting(kernels);
  row.start_seconds = seconds_since(began_);
  host_operations_ = 0;
  run_step(step, counting);
  if (step.on_device) workspace_.finish();
  row.seconds = seconds_since(began_) - row.start_seconds;
  for (size_t i = first_inner_row; i < rows.size(); ++i) row.seconds -= rows[i].seconds;

  row.operations = counting.operations() + std::exchange(host_operations_, 0);
  for (const Write& write : step.outputs) row.bytes += tensor_at(write.slot).byte_size();
  row.output_shape = tensor_at(step.outputs[0].slot).shape();
  // A loop adds rows without end.
  if (rows.size() % 256 == 255) profile_memory_.emplace_back(256 * 3 * sizeof(NodeTime));
  rows.push_back(std::move(row));
}

void Executor::observe_step(const Step& step) {
  const Node& node = *step.node;
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    if (!node.has_output(i) || node.outputs[i]->is_inner) continue;
    const Value value = workspace_.deliver(slots_[step.outputs[i].slot].value, {});
    options_->observe({node.reported_type(), node.label(), node.outputs[i]->name, value});
  }
}

void Executor::run_steps(const Block& block) {
  heed_job();
  for (const Step& step : block.steps) {
    if (&block.steps.back() - &step >= 2 * kStepsAhead) fetch((&step)[kStepsAhead]);
    Kernels& kernels = workspace_.kernels(location_of(step));
    if (options_->profile != nullptr) {
      profile_step(step, kernels);
    } else if (job_->counts_work()) {
      CountingKernels counting(kernels);
      run_step(step, counting);
    } else {
      run_step(step, kernels);
    }
    if (options_->observe) observe_step(step);
    release(step.releases);
    heed_job();
  }
}

void Executor::run_subgraph(const Graph& graph, std::span<Value> inputs, std::span<Value> outputs) {
  const Block& block = plan_.blocks.at(&graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    slots_[block.inputs[i]].value = std::exchange(inputs[i], {});
  }
  run_steps(block);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Read read = block.outputs[i];
    const Value& value = slots_[read.slot].value;
    const bool is_cache = value.is_tensor() && value.tensor().location() == Location::kCache;
    if (!is_cache || !read.keeps_cache) host_value_in(read.slot);
    outputs[i] = take(read);
  }
  release(block.releases);
}

void Executor::run(FunctionRef<Value(size_t index)> input,
                   FunctionRef<void(size_t index, Value)> output, const RunOptions& options,
                   RandomState random) {
  options_ = &options;
  job_ = Job::current();
  random_ = random;
  draws_.clear();
  if (options.profile != nullptr) began_ = std::chrono::steady_clock::now();
  const Block& block = plan_.blocks.at(plan_.main_graph);
  try {
    for (size_t i = 0; i < block.inputs.size(); ++i) {
      Value& value = slots_[block.inputs[i]].value = input(i);
      if (value.is_sequence()) value = SharedSequence(std::move(value)).as_value();
    }
    workspace_.begin_run();
    run_steps(block);
    for (size_t i = 0; i < block.outputs.size(); ++i) output(i, take(block.outputs[i]));
    release(block.releases);
  } catch (...) {
    // The device may still read the caller's inputs. Its error, if it has one, came first.
    workspace_.finish();
    throw;
  }
  workspace_.finish();
  profile_memory_.clear();
}

}  // namespace isonnx
