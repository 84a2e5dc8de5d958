#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "executor/executor.h"
#include "model/export.h"
#include "model/import.h"
#include "ops/arguments.h"
#include "optimizer/graphs/random_graph.h"
#include "optimizer/lower/lower.h"
#include "optimizer/optimizer.h"
#include "optimizer/records.h"
#include "optimizer/rewriter.h"

namespace isonnx::testing {
namespace {

using Bytes = std::vector<std::byte>;

constexpr uint64_t kGraphs = 2000;
constexpr uint64_t kGraphsForOnnxRuntime = 500;

const SessionOptions kPlain{.optimize = false, .threads = 1};
const SessionOptions kOptimized{.threads = 1, .poison_freed_memory = true};

// Another way to run a graph, which must give the same fingerprint.
struct Variant {
  std::string name;
  std::function<std::string(const RandomGraph&, const Bytes&)> run;
};

// Of the second run too, which reuses the first one's memory.
std::string fingerprint_of(const Session& session, const RandomGraph& graph) {
  const NamedValues feeds = graph.feeds();
  const std::string first = fingerprint(session.run(feeds));
  return first + " " + fingerprint(session.run(feeds));
}

std::string fingerprint_of(const Bytes& model, const RandomGraph& graph,
                           const SessionOptions& options) {
  return fingerprint_of(Session::from_bytes(model, options), graph);
}

// Nothing for a graph that fails without the optimizer too.
std::optional<std::string> reference_of(const RandomGraph& graph, const Bytes& model) try {
  return fingerprint_of(model, graph, kPlain);
} catch (const Error& error) {
  EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what() << "\n" << graph.describe();
  return std::nullopt;
}

std::string outcome_of(const Variant& variant, const RandomGraph& graph, const Bytes& model) try {
  return variant.run(graph, model);
} catch (const Error& error) {
  return error.what();
}

bool disagrees(const Variant& variant, const RandomGraph& graph) {
  const Bytes model = graph.bytes();
  const std::optional<std::string> reference = reference_of(graph, model);
  return reference && outcome_of(variant, graph, model) != *reference;
}

RandomGraph shrunk(const Variant& variant, const RandomGraph& graph) {
  return shrink(graph, [&](const RandomGraph& smaller) { return disagrees(variant, smaller); });
}

Variant with_options(std::string name, const SessionOptions& options) {
  return {std::move(name), [options](const RandomGraph& graph, const Bytes& model) {
            return fingerprint_of(model, graph, options);
          }};
}

Variant with_only(std::string_view pass) {
  SessionOptions options = kOptimized;
  for (const std::string_view other : pass_names()) {
    if (other != pass) options.disabled_passes.emplace_back(other);
  }
  return with_options(text_of("only ", pass), options);
}

Variant without(std::string_view pass) {
  SessionOptions options = kOptimized;
  options.disabled_passes.emplace_back(pass);
  options.threads = 2;
  return with_options(text_of("two threads, all but ", pass), options);
}

class Campaign {
 public:
  void run(uint64_t first_seed, uint64_t count) {
    for (uint64_t seed = first_seed; seed < first_seed + count && failures_ < 8; ++seed)
      check(seed);
    std::printf("%d graphs ran, and %d failed without the optimizer too.\n", ran_, invalid_);
    EXPECT_LT(invalid_ * 50, ran_);
    for (const std::string_view pass : pass_names()) {
      const auto [graphs, rewrites] = firings_[std::string(pass)];
      std::puts(text_of("  ", pass, ": ", rewrites, " rewrites in ", graphs, " graphs").c_str());
      EXPECT_GT(graphs * 100, ran_) << pass << " is hardly tested";
    }
  }

  // A line for each graph, with the fingerprints of its outputs and of its saved model.
  const std::string& fingerprints() const { return fingerprints_; }

 private:
  std::vector<Variant> variants_for(uint64_t seed) {
    std::vector<Variant> variants{
        with_options("poisoned", {.optimize = false, .threads = 1, .poison_freed_memory = true}),
        with_options("optimized", kOptimized),
        {"shuffled",
         [seed](const RandomGraph& graph, const Bytes&) {
           SessionOptions options = kOptimized;
           options.optimize = seed % 3 != 0;
           return fingerprint_of(shuffled(graph, seed).bytes(), graph, options);
         }},
        {"saved",
         [](const RandomGraph& graph, const Bytes& model) {
           return fingerprint_of(optimize_model(model), graph, kPlain);
         }},
        without(pass_names()[seed % pass_names().size()])};
    for (const std::string_view pass : pass_names()) variants.push_back(with_only(pass));
    return variants;
  }

  void check(uint64_t seed) {
    const RandomGraph graph = random_graph(seed);
    const Bytes model = graph.bytes();
    const std::optional<std::string> reference = reference_of(graph, model);
    ++(reference ? ran_ : invalid_);
    if (!reference) return;
    for (const Variant& variant : variants_for(seed)) {
      if (outcome_of(variant, graph, model) == *reference) continue;
      const RandomGraph small = shrunk(variant, graph);
      ADD_FAILURE() << "seed " << seed << ", " << variant.name << ": "
                    << outcome_of(variant, small, small.bytes()) << "\n"
                    << small.describe();
      ++failures_;
      return;
    }
    const Session session = Session::from_bytes(model, kOptimized);
    for (const auto& [pass, rewrites] : session.report().passes) {
      firings_[pass].first += rewrites > 0 ? 1 : 0;
      firings_[pass].second += rewrites;
    }
    const Bytes saved = optimize_model(model);
    fingerprints_ += text_of(seed, " ", *reference, " ", digest_of(saved), "\n");
    if (kIsNative && seed < kGraphsForOnnxRuntime) {
      write_record(text_of("random/", seed, ".original.onnx"), model);
      write_record(text_of("random/", seed, ".onnx"), saved);
    }
  }

  int ran_ = 0;
  int invalid_ = 0;
  int failures_ = 0;
  std::map<std::string, std::pair<int64_t, int64_t>> firings_;  // Graphs and rewrites.
  std::string fingerprints_;
};

TEST(RandomGraphs, KeepTheirBits) {
  Campaign campaign;
  campaign.run(0, kGraphs);
  write_record("random.txt", std::as_bytes(std::span(campaign.fingerprints())));
}

TEST(RandomGraphs, DISABLED_KeepTheirBitsInALongRun) {
  const auto setting = [](const char* name, uint64_t fallback) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : fallback;
  };
  Campaign().run(setting("ISONNX_FIRST_SEED", kGraphs), setting("ISONNX_GRAPHS", 200'000));
}

// The graphs of the test above find the fault by its bits, and not by some error that it causes.
// The first of them shrinks to a few nodes.
void expect_caught(const Variant& faulty, size_t most_nodes) {
  const auto changes_bits = [&](const RandomGraph& graph) {
    try {
      return fingerprint_of(graph.bytes(), graph, kPlain) != faulty.run(graph, graph.bytes());
    } catch (const Error&) {
      return false;
    }
  };
  for (uint64_t seed = 0; seed < kGraphs; ++seed) {
    if (!changes_bits(random_graph(seed))) continue;
    const RandomGraph small = shrink(random_graph(seed), changes_bits);
    std::puts(text_of("Seed ", seed, " caught it:\n", small.text()).c_str());
    EXPECT_LE(small.statements.size(), most_nodes);
    return;
  }
  FAIL() << "no graph caught " << faulty.name;
}

Variant with_rule(const char* name, const optimizer::Rule& rule) {
  return {name, [rule](const RandomGraph& graph, const Bytes& bytes) {
            Model model = import_model(bytes, {});
            int64_t rewrites = 0;
            const optimizer::CountedRule rules[] = {{rule, &rewrites}};
            optimizer::Rewriter(model, graph.opset, rules).run();
            return fingerprint_of(export_model(model), graph, kOptimized);
          }};
}

TEST(PlantedFault, DroppingAnAdditionOfZero) {
  const auto rule = [](const Node& node, optimizer::Rewriter& rewriter) {
    const Tensor* zero = node.is("Add") ? node.constant_input(1) : nullptr;
    if (zero == nullptr || zero->rank() > 0 || real_at(*zero, 0) != 0) return false;
    rewriter.replace(node.outputs[0], node.inputs[0]);
    return true;
  };
  expect_caught(with_rule("x + 0", rule), 2);
}

TEST(PlantedFault, DroppingANarrowingCastPair) {
  const auto rule = [](const Node& node, optimizer::Rewriter& rewriter) {
    const Node* before = node.is("Cast") ? rewriter.producer(node.inputs[0]) : nullptr;
    if (before == nullptr || !before->is("Cast") || before->input_type(0) != node.output_type(0) ||
        !is_float(node.input_type(0)) || !is_float(node.output_type(0))) {
      return false;
    }
    rewriter.replace(node.outputs[0], before->inputs[0]);
    return true;
  };
  expect_caught(with_rule("cast pair", rule), 2);
}

// Before each last read, a step gives the memory back and leaves the tensor pointing at it.
void free_early(Block& block, const bool& is_armed) {
  const auto let_go = [&is_armed](Context& context) {
    const Tensor x = context.input(0);
    const bool frees = is_armed && Arena::holds(x);
    context.set_output(0, frees ? Tensor::borrow(x.type(), x.shape(), x.data()) : x);
  };
  for (Step& step : std::exchange(block.steps, {})) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const SlotIndex slot = step.inputs[i].slot;
      if (!step.inputs[i].is_last) continue;
      block.steps.push_back(
          {let_go, step.node, false, false, {{slot}}, {{slot, step.node->inputs[i]->type}}, {}});
    }
    block.steps.push_back(std::move(step));
  }
}

std::string run_and_free_early(const RandomGraph& graph, const Bytes& bytes, bool has_fault) {
  Model model = import_model(bytes, {});
  lower(model);
  Plan plan = make_plan(model, nullptr);
  bool is_armed = false;
  free_early(plan.blocks[plan.main_graph], is_armed);
  const Job job({});
  Executor executor(plan, {.instruction_set = &find_instruction_set(""), .poison = true});
  const NamedValues feeds = graph.feeds();
  std::vector<std::string> fingerprints;
  for (const uint64_t run : {0, 1}) {
    // In the second run the blocks lie in the arena, where reading a freed one is harmless.
    is_armed = has_fault && run == 1;
    NamedValues results;
    executor.run([&](size_t index) { return feeds.at(model.inputs[index].info.name); },
                 [&](size_t index, Value value) {
                   results[model.outputs[index].name] =
                       executor.workspace().deliver(std::move(value), {});
                 },
                 {}, {0, run, 0});
    fingerprints.push_back(fingerprint(results));
  }
  return joined(fingerprints, " ");
}

TEST(PlantedFault, FreeingABufferOneStepEarly) {
  const auto variant = [](bool has_fault) -> Variant {
    return {"an early free", [has_fault](const RandomGraph& graph, const Bytes& bytes) {
              return run_and_free_early(graph, bytes, has_fault);
            }};
  };
  for (uint64_t seed = 0; seed < 20; ++seed)
    ASSERT_FALSE(disagrees(variant(false), random_graph(seed)));
  expect_caught(variant(true), 3);
}

}  // namespace
}  // namespace isonnx::testing
