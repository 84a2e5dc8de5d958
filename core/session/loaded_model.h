#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "isonnx/receipt.h"
#include "session/feeds.h"
#include "session/provenance.h"
#include "session/runner.h"

namespace isonnx {

// What a Session is made of.
class LoadedModel {
 public:
  // Needs a job. The provenance is the source's, if the session is to make receipts.
  static Session load(const ModelSource& source, const SessionOptions& options,
                      std::optional<Provenance> provenance);
  static const LoadedModel& of(const Session& session);

  LoadedModel(const SessionOptions& options, std::shared_ptr<Provider> provider,
              SessionReport choice);

  const SessionReport& report() const { return report_; }
  const std::vector<ValueInfo>& required_inputs() const { return required_inputs_; }
  const std::vector<ValueInfo>& inputs_with_defaults() const { return inputs_with_defaults_; }
  const std::vector<ValueInfo>& outputs() const { return usual_.value().model().outputs; }
  const WorkspaceSettings& settings() const { return settings_; }
  uint64_t seed() const { return seed_; }
  bool is_optimized() const { return is_optimized_; }
  const std::optional<Provenance>& provenance() const { return provenance_; }

  NamedValues run(const NamedValues& feeds, const RunOptions& options);

 private:
  void prepare(Model model, const ModelSource& source, const SessionOptions& options);
  void freeze_defaults(Model& model, const SessionOptions& options);
  Runner& runner_for(const NamedValues& feeds);

  SessionReport report_;
  std::shared_ptr<Provider> provider_;
  WorkspaceSettings settings_;
  uint64_t seed_;
  bool is_optimized_;
  std::optional<Provenance> provenance_;

  std::vector<ValueInfo> required_inputs_;
  std::vector<ValueInfo> inputs_with_defaults_;
  std::optional<Runner> usual_;
  std::atomic<uint64_t> runs_ = 0;

  // If `usual_` takes the inputs' defaults for constants: the model for runs that override one.
  // It is made ready when the first of them comes.
  std::optional<Model> general_model_;
  std::set<std::string, std::less<>> frozen_inputs_;
  SessionOptions general_options_;
  std::timed_mutex general_mutex_;
  std::optional<Runner> general_;
};

}  // namespace isonnx
