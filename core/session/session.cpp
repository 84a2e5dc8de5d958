#include "isonnx/session.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "base/memory.h"
#include "base/os/classic_locale.h"
#include "base/os/files.h"
#include "base/os/float_environment.h"
#include "model/export.h"
#include "model/external_data.h"
#include "model/import.h"
#include "optimizer/convert/to_integer.h"
#include "optimizer/optimizer.h"
#include "session/feeds.h"
#include "session/model_report.h"
#include "session/providers.h"
#include "session/runner.h"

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

// For all that computes, which includes loading. Whatever goes wrong leaves as an Error.
template <typename Action>
auto guarded(const Action& action) {
  const StandardFloatEnvironment environment;
  const ClassicLocale locale;
  try {
    return action();
  } catch (...) {
    rethrow_at("");
  }
}

}  // namespace

struct Session::State {
  SessionReport report;
  std::shared_ptr<Provider> provider;
  WorkspaceSettings settings;
  uint64_t seed;

  std::vector<ValueInfo> required_inputs;
  std::optional<Runner> usual;
  std::atomic<uint64_t> runs = 0;

  // If `usual` takes the inputs' defaults for constants: the model for runs that override one.
  // It is made ready when the first of them comes.
  std::optional<Model> general_model;
  std::set<std::string, std::less<>> frozen_inputs;
  SessionOptions general_options;
  std::mutex general_mutex;
  std::optional<Runner> general;

  State(const SessionOptions& options, std::shared_ptr<Provider> chosen, SessionReport choice)
      : report(std::move(choice)),
        provider(std::move(chosen)),
        settings{&find_instruction_set(options.instruction_set),
                 options.numerics,
                 thread_count(options),
                 provider.get(),
                 options.memory_limit,
                 options.poison_freed_memory},
        seed(options.seed) {
    report.instruction_set = settings.instruction_set->name;
    report.skipped_instruction_sets = proven_instruction_sets().refusals;
    report.threads = settings.threads;
  }

  // A device that turns out to be too small is known only once the model is prepared for it.
  static std::unique_ptr<State> load(const SessionOptions& options, FunctionRef<Model()> import,
                                     FunctionRef<std::vector<std::byte>()> resave) {
    WeightMemory weights;
    std::unique_ptr<State> loaded;
    load_on_first_provider(options, [&](std::shared_ptr<Provider> chosen, SessionReport choice) {
      auto state = std::make_unique<State>(options, std::move(chosen), std::move(choice));
      state->prepare(import(), options, resave);
      loaded = std::move(state);
    });
    return loaded;
  }

  // `resave` gives the model as it was.
  void prepare(Model model, const SessionOptions& options,
               FunctionRef<std::vector<std::byte>()> resave) {
    describe_model(model, report);
    if (options.optimize) simplify(model, options, report.passes);
    const bool saves = !options.optimized_model_path.empty();
    std::vector<std::byte> saved;
    if (saves) saved = options.optimize ? export_model(model) : resave();
    for (const ModelInput& input : model.inputs) {
      if (!input.default_value) required_inputs.push_back(input.info);
    }
    if (options.optimize && has_weights_as_inputs(model)) freeze_defaults(model, options);
    usual.emplace(std::move(model), options, settings, report);
    // Only now, so that a model that cannot be loaded replaces no file.
    if (saves) replace_file(options.optimized_model_path, saved);
  }

  void freeze_defaults(Model& model, const SessionOptions& options) {
    general_model = copy_of(model);
    general_options.numerics = options.numerics;
    general_options.disabled_passes = options.disabled_passes;
    for (size_t i = 0; i < model.inputs.size(); ++i) {
      const ModelInput& input = model.inputs[i];
      Variable*& variable = model.graph.inputs[i];
      if (!input.default_value || !variable->type.is_tensor()) continue;
      frozen_inputs.insert(input.info.name);
      variable->constant = input.default_value;
      variable = model.add_variable(variable->name, variable->type);
    }
  }

  Runner& runner_for(const NamedValues& feeds) {
    const auto is_frozen = [&](const auto& feed) { return frozen_inputs.contains(feed.first); };
    if (std::ranges::none_of(feeds, is_frozen)) return usual.value();
    const std::lock_guard lock(general_mutex);
    SessionReport unseen;
    if (!general) {
      WeightMemory weights;
      general.emplace(copy_of(general_model.value()), general_options, settings, unseen);
    }
    return general.value();
  }

  NamedValues run(const NamedValues& feeds, const RunOptions& options) {
    check_input_names(usual.value().model(), feeds);
    check_output_names(usual.value().model(), options.outputs);
    return runner_for(feeds).run(feeds, options, {seed, runs++, 0});
  }
};

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

Session Session::from_bytes(std::span<const std::byte> model, const SessionOptions& options) {
  const auto import = [&] { return import_model(model, options); };
  const auto resave = [&] { return resave_model(model, options.external_data); };
  return guarded([&] { return Session(State::load(options, import, resave)); });
}

Session Session::from_file(const std::string& path, const SessionOptions& options) {
  const auto import = [&] { return import_model_file(path, options); };
  const auto resave = [&] {
    return resave_model(read_file(path),
                        options.external_data ? options.external_data : files_beside(path));
  };
  return guarded([&] { return Session(State::load(options, import, resave)); });
}

const std::vector<ValueInfo>& Session::inputs() const { return state_->required_inputs; }
const std::vector<ValueInfo>& Session::outputs() const {
  return state_->usual.value().model().outputs;
}
const SessionReport& Session::report() const { return state_->report; }

NamedValues Session::run(const NamedValues& inputs, const RunOptions& options) const {
  return guarded([&] { return state_->run(inputs, options); });
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const InstructionSet& set : available_instruction_sets()) names.emplace_back(set.name);
  return names;
}

std::vector<std::byte> optimize_model(std::span<const std::byte> bytes,
                                      const SessionOptions& options) {
  return guarded([&] {
    Model model = import_model(bytes, options);
    if (!options.optimize) return resave_model(bytes, options.external_data);
    std::vector<PassReport> report;
    simplify(model, options, report);
    return export_model(model);
  });
}

std::vector<std::byte> convert_to_integer(std::span<const std::byte> bytes,
                                          const SessionOptions& options) {
  return guarded([&] {
    Model model = import_model(bytes, options);
    if (convert_products(model, options.numerics) == 0) {
      fail(ErrorCode::kInvalidArgument,
           "there is nothing to convert: no Conv, MatMul or Gemm takes two dequantized 8-bit "
           "tensors in a form that an integer operator has");
    }
    return export_model(model);
  });
}

}  // namespace isonnx
