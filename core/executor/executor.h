#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/job.h"
#include "executor/plan.h"
#include "executor/workspace.h"

namespace isonnx {

// Runs a plan, once at a time, and keeps its memory for the next run. A failed run is its last.
class Executor {
 public:
  Executor(const Plan& plan, const WorkspaceSettings& settings);

  Workspace& workspace() { return workspace_; }

  // Needs a job. `input` is asked for each of the main graph's inputs. `output` gets each of its
  // outputs, whose memory may belong to the run or to an input: see Workspace::deliver.
  void run(FunctionRef<Value(size_t index)> input, FunctionRef<void(size_t index, Value)> output,
           const RunOptions& options, RandomState random);

 private:
  class StepContext;

  void run_steps(const Block& block);
  void run_step(const Step& step, Kernels& kernels);
  void heed_job();
  void profile_step(const Step& step, Kernels& kernels);
  void observe_step(const Step& step);
  void run_subgraph(const Graph& graph, std::span<Value> inputs, std::span<Value> outputs);
  void release(std::span<const SlotIndex> slots);

  const Tensor& tensor_in(SlotIndex slot, Location location);
  const Value& host_value_in(SlotIndex slot);
  Value take(Read read);

  const Plan& plan_;
  Workspace workspace_;
  std::vector<Slot> slots_;
  const RunOptions* options_ = nullptr;
  Job* job_ = nullptr;
  unsigned steps_done_ = 0;
  std::chrono::steady_clock::time_point began_;
  double host_operations_ = 0;  // Of the step that is being profiled.
  std::vector<Charge> profile_memory_;
  RandomState random_{};
  std::map<const Step*, uint64_t> draws_;
};

}  // namespace isonnx
