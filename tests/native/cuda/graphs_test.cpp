#include <optional>

#include "optimizer/graphs/random_graph.h"
#include "rig.h"

namespace isonnx::testing {
namespace {

using RandomGraphs = DeviceTest;

// Of three runs, of which the last replays the CUDA graphs that the second builds.
std::optional<std::string> fingerprints_of(const RandomGraph& graph,
                                           const SessionOptions& options) {
  try {
    const Session session = Session::from_bytes(graph.bytes(), options);
    const NamedValues feeds = graph.feeds();
    std::string fingerprints;
    for (int run = 0; run < 3; ++run) fingerprints += fingerprint(session.run(feeds));
    return fingerprints;
  } catch (const Error&) {
    return std::nullopt;
  }
}

TEST_F(RandomGraphs, GiveTheBitsOfTheCpu) {
  constexpr uint64_t kGraphs = 1000;
  uint64_t valid = 0;
  for (uint64_t seed = 0; seed < kGraphs; ++seed) {
    const Numerics numerics = seed % 3 == 0 ? Numerics::kUnfused : Numerics::kFused;
    const auto disagrees = [&](const RandomGraph& graph) {
      const auto cpu =
          fingerprints_of(graph, {.numerics = numerics, .optimize = false, .threads = 1});
      valid += cpu ? 1 : 0;
      return cpu && cpu != fingerprints_of(
                               graph, on_cuda({.numerics = numerics, .optimize = seed % 4 != 0}));
    };
    const RandomGraph graph = random_graph(seed);
    ASSERT_FALSE(disagrees(graph)) << "seed " << seed << "\n"
                                   << shrink(graph, disagrees).describe();
  }
  EXPECT_GT(valid, kGraphs * 9 / 10);
}

}  // namespace
}  // namespace isonnx::testing
