#include "isonnx/session.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/os/classic_locale.h"
#include "base/os/files.h"
#include "base/os/float_environment.h"
#include "executor/executor.h"
#include "executor/placement.h"
#include "model/export.h"
#include "model/external_data.h"
#include "model/import.h"
#include "optimizer/lower/lower.h"
#include "optimizer/optimizer.h"
#include "session/feeds.h"
#include "session/model_report.h"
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

  Model model;
  std::vector<ValueInfo> required_inputs;
  Plan plan;

  std::atomic<uint64_t> runs = 0;
  std::mutex mutex;
  std::vector<std::unique_ptr<Executor>> idle_executors;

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
    std::unique_ptr<State> loaded;
    load_on_first_provider(options, [&](std::shared_ptr<Provider> chosen, SessionReport choice) {
      auto state = std::make_unique<State>(options, std::move(chosen), std::move(choice));
      state->model = import();
      state->prepare(options, resave);
      loaded = std::move(state);
    });
    return loaded;
  }

  // `resave` gives the model as it was.
  void prepare(const SessionOptions& options, FunctionRef<std::vector<std::byte>()> resave) {
    describe_model(model, report);
    if (options.optimize) simplify(model, options, report.passes);
    const bool saves = !options.optimized_model_path.empty();
    std::vector<std::byte> saved;
    if (saves) saved = options.optimize ? export_model(model) : resave();
    if (options.optimize) {
      specialize_model(options);
    } else {
      lower(model);
    }
    plan = make_plan(model, provider.get());
    // Only now, so that a model that cannot be loaded replaces no file.
    if (saves) replace_file(options.optimized_model_path, saved);

    report.placement = std::move(plan.placement);
    for (const ModelInput& input : model.inputs) {
      if (!input.default_value) required_inputs.push_back(input.info);
    }
  }

  void specialize_model(const SessionOptions& options) {
    Threads threads(1);
    CpuKernels host(*settings.instruction_set, settings.numerics, threads);
    const auto layout_for = [&](const Node& node) -> const WeightLayout& {
      if (provider != nullptr && belongs_on_device(node, *provider)) return *provider;
      return host;
    };
    specialize(model, options, {host, layout_for, provider != nullptr}, report.passes);
  }

  std::unique_ptr<Executor> borrow_executor() {
    const std::lock_guard lock(mutex);
    if (idle_executors.empty()) return std::make_unique<Executor>(plan, settings);
    std::unique_ptr<Executor> executor = std::move(idle_executors.back());
    idle_executors.pop_back();
    return executor;
  }

  void give_back(std::unique_ptr<Executor> executor) {
    const std::lock_guard lock(mutex);
    idle_executors.push_back(std::move(executor));
  }

  NamedValues run(const NamedValues& feeds, const RunOptions& options) {
    check_input_names(model, feeds);
    check_output_names(model, options.outputs);
    // After a failure the executor is dropped, which returns whatever memory that run took.
    std::unique_ptr<Executor> executor = borrow_executor();
    NamedValues results;
    const auto input = [&](size_t index) {
      return input_value(model.inputs[index], feeds, provider != nullptr);
    };
    const auto output = [&](size_t index, Value value) {
      const std::string& name = model.outputs[index].name;
      if (options.outputs.empty() || std::ranges::count(options.outputs, name) > 0) {
        results[name] = executor->workspace().deliver(std::move(value), options);
      }
    };
    executor->run(input, output, options, {seed, runs++, 0});
    give_back(std::move(executor));
    return results;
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
const std::vector<ValueInfo>& Session::outputs() const { return state_->model.outputs; }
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

}  // namespace isonnx
