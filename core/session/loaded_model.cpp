#include "session/loaded_model.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/memory.h"
#include "base/os/files.h"
#include "model/export.h"
#include "model/external_data.h"
#include "optimizer/optimizer.h"
#include "session/model_report.h"
#include "session/model_source.h"
#include "session/providers.h"

namespace isonnx {
namespace {

int thread_count(const SessionOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    fail(ErrorCode::kInvalidArgument, "the number of threads must be in [0,", kMaxThreads,
         "], not ", options.threads);
  }
  return options.threads > 0 ? options.threads : Threads::default_count();
}

// As in every export before IR version 4. Treating such defaults as constants holds the weights
// twice, which a few inputs with defaults would not repay.
bool has_weights_as_inputs(const Model& model) {
  int64_t balance = 0;
  for (const ModelInput& input : model.inputs) {
    if (input.default_value) balance += input.default_value->size();
  }
  for (const auto& variable : model.variables) {
    if (variable->constant) balance -= variable->constant->size();
  }
  return balance > 0;
}

// The model as it was, in one file.
std::vector<std::byte> resave(const ModelSource& source, const SessionOptions& options) {
  const auto* path = std::get_if<std::string>(&source);
  if (path == nullptr) return resave_model(std::get<1>(source), options.external_data);
  return resave_model(read_file(*path),
                      options.external_data ? options.external_data : files_beside(*path));
}

}  // namespace

LoadedModel::LoadedModel(const SessionOptions& options, std::shared_ptr<Provider> provider,
                         SessionReport choice)
    : report_(std::move(choice)),
      provider_(std::move(provider)),
      settings_{&find_instruction_set(options.instruction_set),
                options.numerics,
                thread_count(options),
                provider_.get(),
                options.memory_limit,
                options.poison_freed_memory},
      seed_(options.seed),
      is_optimized_(options.optimize) {
  report_.instruction_set = settings_.instruction_set->name;
  report_.skipped_instruction_sets = proven_instruction_sets().refusals;
  report_.threads = settings_.threads;
}

// A device that turns out to be too small is known only once the model is prepared for it.
Session LoadedModel::load(const ModelSource& source, const SessionOptions& options,
                          std::optional<Provenance> provenance) {
  WeightMemory weights;
  std::unique_ptr<LoadedModel> loaded;
  load_on_first_provider(options, [&](std::shared_ptr<Provider> chosen, SessionReport choice) {
    auto model = std::make_unique<LoadedModel>(options, std::move(chosen), std::move(choice));
    model->prepare(
        provenance ? provenance->import(source, options) : import_source(source, options), source,
        options);
    loaded = std::move(model);
  });
  loaded->provenance_ = std::move(provenance);
  return Session(std::move(loaded));
}

const LoadedModel& LoadedModel::of(const Session& session) {
  if (session.model_ == nullptr) fail(ErrorCode::kInvalidArgument, "the session has been moved");
  return *session.model_;
}

void LoadedModel::prepare(Model model, const ModelSource& source, const SessionOptions& options) {
  describe_model(model, report_);
  if (options.optimize) simplify(model, options, report_.passes);
  const bool saves = !options.optimized_model_path.empty();
  std::vector<std::byte> saved;
  if (saves) saved = options.optimize ? export_model(model) : resave(source, options);
  for (const ModelInput& input : model.inputs) {
    (input.default_value ? inputs_with_defaults_ : required_inputs_).push_back(input.info);
  }
  if (options.optimize && has_weights_as_inputs(model)) freeze_defaults(model, options);
  usual_.emplace(std::move(model), options, settings_, report_);
  // Only now, so that a model that cannot be loaded replaces no file.
  if (saves) replace_file(options.optimized_model_path, saved);
}

void LoadedModel::freeze_defaults(Model& model, const SessionOptions& options) {
  general_model_ = copy_of(model);
  general_options_.numerics = options.numerics;
  general_options_.disabled_passes = options.disabled_passes;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const ModelInput& input = model.inputs[i];
    Variable*& variable = model.graph.inputs[i];
    if (!input.default_value || !variable->type.is_tensor()) continue;
    frozen_inputs_.insert(input.info.name);
    variable->constant = input.default_value;
    variable = model.add_variable(variable->name, variable->type);
  }
}

Runner& LoadedModel::runner_for(const NamedValues& feeds) {
  const auto is_frozen = [&](const auto& feed) { return frozen_inputs_.contains(feed.first); };
  if (std::ranges::none_of(feeds, is_frozen)) return usual_.value();
  std::unique_lock lock(general_mutex_, std::try_to_lock);
  while (!lock.owns_lock() && !lock.try_lock_for(std::chrono::milliseconds(2))) check_abort();
  SessionReport unseen;
  if (!general_) {
    WeightMemory weights;
    general_.emplace(copy_of(general_model_.value()), general_options_, settings_, unseen);
  }
  return general_.value();
}

NamedValues LoadedModel::run(const NamedValues& feeds, const RunOptions& options) {
  check_input_names(usual_.value().model(), feeds);
  const OutputChoice outputs(usual_.value().model(), options.outputs);
  const uint64_t number = options.number ? *options.number : (options.seed ? 0 : runs_++);
  return runner_for(feeds).run(feeds, outputs, options, {options.seed.value_or(seed_), number, 0});
}

}  // namespace isonnx
