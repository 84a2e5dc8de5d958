#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/idle_memory.h"
#include "executor/executor.h"
#include "graph/model.h"
#include "isonnx/session.h"
#include "session/feeds.h"

namespace isonnx {

// One form of a model, made ready to run, and the executors that have run it.
class Runner {
 public:
  // With `optimize`, the model has been simplified. Adds its passes and placement to the report.
  Runner(Model model, const SessionOptions& options, const WorkspaceSettings& settings,
         SessionReport& report);

  const Model& model() const { return model_; }
  NamedValues run(const NamedValues& feeds, const OutputChoice& outputs, const RunOptions& options,
                  RandomState random);

 private:
  struct Idle {
    std::unique_ptr<Executor> executor;
    bool holds_memory;
    bool was_swept = false;
  };

  void specialize_model(const SessionOptions& options, SessionReport& report);
  std::unique_ptr<Executor> borrow_executor();
  void give_back(std::unique_ptr<Executor> executor);
  IdleMemory::Outcome sweep(bool is_urgent);

  Model model_;
  WorkspaceSettings settings_;
  Plan plan_;
  Charge nodes_;
  std::mutex mutex_;
  std::vector<Idle> idle_;
  IdleMemory idle_memory_{[this](bool is_urgent) { return sweep(is_urgent); }};
};

}  // namespace isonnx
