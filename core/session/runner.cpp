#include "session/runner.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "executor/placement.h"
#include "optimizer/lower/lower.h"
#include "optimizer/optimizer.h"
#include "session/feeds.h"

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
  const std::lock_guard lock(mutex_);
  if (idle_executors_.empty()) return std::make_unique<Executor>(plan_, settings_);
  std::unique_ptr<Executor> executor = std::move(idle_executors_.back());
  idle_executors_.pop_back();
  return executor;
}

NamedValues Runner::run(const NamedValues& feeds, const RunOptions& options, RandomState random) {
  // After a failure the executor is dropped, which returns whatever memory that run took.
  std::unique_ptr<Executor> executor = borrow_executor();
  NamedValues results;
  const auto input = [&](size_t index) {
    return input_value(model_.inputs[index], feeds, settings_.provider != nullptr);
  };
  const auto output = [&](size_t index, Value value) {
    const std::string& name = model_.outputs[index].name;
    if (options.outputs.empty() || std::ranges::count(options.outputs, name) > 0) {
      results[name] = executor->workspace().deliver(std::move(value), options);
    }
  };
  executor->run(input, output, options, random);
  const std::lock_guard lock(mutex_);
  idle_executors_.push_back(std::move(executor));
  return results;
}

}  // namespace isonnx
