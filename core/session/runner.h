#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "executor/executor.h"
#include "graph/model.h"
#include "isonnx/session.h"

namespace isonnx {

// One form of a model, made ready to run, and the executors that have run it.
class Runner {
 public:
  // With `optimize`, the model has been simplified. Adds its passes and placement to the report.
  Runner(Model model, const SessionOptions& options, const WorkspaceSettings& settings,
         SessionReport& report);

  const Model& model() const { return model_; }
  NamedValues run(const NamedValues& feeds, const RunOptions& options, RandomState random);

 private:
  void specialize_model(const SessionOptions& options, SessionReport& report);
  std::unique_ptr<Executor> borrow_executor();

  Model model_;
  WorkspaceSettings settings_;
  Plan plan_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Executor>> idle_executors_;
};

}  // namespace isonnx
