#include "session/runner.h"

#include <memory>
#include <string>
#include <utility>

#include "executor/placement.h"
#include "optimizer/lower/lower.h"
#include "optimizer/optimizer.h"

namespace isonnx {

Runner::Runner(Model model, const SessionOptions& options, const WorkspaceSettings& settings,
               SessionReport& report)
    : model_(std::move(model)), settings_(settings) {
  if (options.optimize) {
    specialize_model(options, report);
  } else {
    lower(model_);
  }
  plan_ = make_plan(model_, settings.provider);
  nodes_ = Charge(plan_.placement.size() * kBytesOfNode, Charge::kProcess);
  report.placement = std::move(plan_.placement);
}

void Runner::specialize_model(const SessionOptions& options, SessionReport& report) {
  Threads threads(1);
  CpuKernels host(*settings_.instruction_set, settings_.numerics, threads);
  const Provider* provider = settings_.provider;
  const auto layout_for = [&](const Node& node) -> const WeightLayout& {
    if (provider != nullptr && belongs_on_device(node, *provider)) return *provider;
    return host;
  };
  specialize(model_, options, {host, layout_for, provider != nullptr}, report.passes);
}

std::unique_ptr<Executor> Runner::borrow_executor() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return std::make_unique<Executor>(plan_, settings_);
  }
  std::unique_ptr<Executor> executor = std::move(idle_.back().executor);
  idle_.pop_back();
  return executor;
}

void Runner::give_back(std::unique_ptr<Executor> executor) {
  constexpr size_t kWorthFreeing = 256 << 10;
  const bool holds_memory = executor->workspace().trim() >= kWorthFreeing;
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(executor), holds_memory});
  }
  if (holds_memory) IdleMemory::schedule();
}

IdleMemory::Outcome Runner::sweep(bool is_urgent) {
  IdleMemory::Outcome outcome;
  const std::lock_guard lock(mutex_);
  for (Idle& idle : idle_) {
    if (idle.holds_memory && (is_urgent || std::exchange(idle.was_swept, true))) {
      idle.executor->workspace().clear();
      idle.holds_memory = false;
      outcome.has_freed = true;
    }
    outcome.holds_more |= idle.holds_memory;
  }
  return outcome;
}

NamedValues Runner::run(const NamedValues& feeds, const OutputChoice& outputs,
                        const RunOptions& options, RandomState random) {
  const Job job({.own_memory = settings_.memory_limit.value_or(SIZE_MAX)});
  // After a failure the executor is dropped, which returns whatever memory that run took.
  std::unique_ptr<Executor> executor = borrow_executor();
  NamedValues results;
  const auto input = [&](size_t index) {
    return input_value(model_.inputs[index], feeds, settings_.provider != nullptr);
  };
  const auto output = [&](size_t index, Value value) {
    if (!outputs.has(index)) return;
    const std::string& name = model_.outputs[index].name;
    try {
      results[name] = executor->workspace().deliver(std::move(value), options);
    } catch (const QueuedError&) {
      throw;
    } catch (...) {
      rethrow_at(text_of("output '", name, "'"));
    }
  };
  executor->run(input, output, options, random);
  give_back(std::move(executor));
  return results;
}

}  // namespace isonnx
