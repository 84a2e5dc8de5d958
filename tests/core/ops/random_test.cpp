#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "math/circle.h"
#include "math/philox.h"
#include "ops/arguments.h"
#include "ops/tensors.h"
#include "support/dice.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

// The known answers of the Random123 library.
TEST(Random, IsPhilox) {
  using Pair = std::array<uint64_t, 2>;
  EXPECT_EQ(philox(0, 0, 0), (Pair{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}));
  EXPECT_EQ(philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
            (Pair{0x41c83b0e408f276d, 0x6d5451fda20bc7c6}));
}

// Kolmogorov and Smirnov's test, which a true sample fails less than once in a thousand times.
void expect_distribution(const Tensor& sample, double (*share_up_to)(double)) {
  std::vector<double> values(sample.size());
  for (int64_t i = 0; i < sample.size(); ++i) values[i] = real_at(sample, i);
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (i + 1 < values.size() && values[i + 1] == values[i]) continue;
    ASSERT_NEAR(static_cast<double>(i + 1) / count, share_up_to(values[i]), 1.95 / std::sqrt(count))
        << values[i];
  }
}

TEST(Random, TakesTheSameAngleFromATurnAsFromItsSteps) {
  constexpr int64_t kWhole = int64_t{1} << 53;
  Dice dice(1);
  for (int i = 0; i < 20000; ++i) {
    const int64_t near_eighth = (dice.below(8) * (kWhole / 8) + dice.between(-2, 2)) & (kWhole - 1);
    const int64_t steps = i % 4 == 0 ? near_eighth : static_cast<int64_t>(dice.bits() >> 11);
    const math::CirclePoint expected = math::circle_point(steps, kWhole);
    const math::CirclePoint actual =
        math::circle_point_of_turn(static_cast<double>(steps) * 0x1p-53);
    ASSERT_TRUE(same_bits(tensor({2}, {actual.cosine, actual.sine}),
                          tensor({2}, {expected.cosine, expected.sine})))
        << steps;
  }
}

TEST(Random, DrawsFromTheRightDistributions) {
  const Tensor like(ElementType::kFloat32, {20001});
  const auto normal = [](double x) { return std::erfc((1 - x) / 2 / std::numbers::sqrt2) / 2; };
  const auto uniform = [](double x) { return (x + 1) / 4; };
  expect_distribution(
      run_node("y = RandomNormal <shape = [20001], mean = 1.0, scale = 2.0> ()", {}), normal);
  expect_distribution(
      run_node("y = RandomNormalLike <dtype = 11, mean = 1.0, scale = 2.0, seed = 5.0> (a)",
               {like}),
      normal);
  expect_distribution(
      run_node("y = RandomUniform <shape = [20001], low = -1.0, high = 3.0, dtype = 10> ()", {}),
      uniform);
  expect_distribution(run_node("y = RandomUniformLike <low = -1.0, high = 3.0> (a)", {like}),
                      uniform);
  expect_distribution(
      run_node("p = Add (a, b) y = Bernoulli <dtype = 6> (p)", {like, floats({0.3f})}),
      [](double x) { return x == 0 ? 0.7 : 1; });
  const Tensor logits = tensor<float>({1, 4}, {100, -kInf, 100 + std::log(3.0f), 100});
  expect_distribution(
      run_node("y = Multinomial <sample_size = 20001> (a)", {logits}),
      [](double x) { return std::array<double, 4>{0.2, -1, 0.8, 1}.at(static_cast<size_t>(x)); });
  // Between 100 and 101, bfloat16 has only 100 and 100.5.
  expect_distribution(
      run_node("y = RandomUniform <shape = [20001], low = 100.0, high = 101.0, dtype = 16> ()", {}),
      [](double x) { return x - 99.5; });
  expect_refused("y = Multinomial (a)", {tensor<float>({1, 2}, {0, kNan})}, kInvalidArgument,
                 "row 0");
}

TEST(Random, DropoutScalesWhatItKeeps) {
  const Tensor x = noise({20001}, 1);
  const auto results = run_nodes("y, mask = Dropout (a, b, c)",
                                 {x, tensor<float>({}, {0.75}), tensor<bool>({}, {true})});
  expect_distribution(results[1].tensor(), [](double kept) { return kept == 0 ? 0.75 : 1; });
  for (int64_t i = 0; i < x.size(); ++i) {
    ASSERT_EQ(real_at(results[0].tensor(), i), 4 * real_at(x, i) * real_at(results[1].tensor(), i));
  }
  expect_refused("y = Dropout (a, b, c)", {x, tensor<float>({}, {1}), tensor<bool>({}, {true})},
                 kInvalidArgument, "ratio");
}

TEST(Random, DependsOnTheSeedTheNameAndTheRun) {
  const auto load = [](uint64_t seed, int threads) {
    return session_from_text(R"(<ir_version: 10, opset_import: ["" : 22]>
        g () => (float[9999] a, float[9999] b, float[9999] seeded) {
          a = RandomNormal <shape = [9999]> ()
          b = RandomNormal <shape = [9999]> ()
          seeded = RandomUniform <shape = [9999], seed = 1.0> ()
        })",
                             {.seed = seed, .threads = threads});
  };
  const Session session = load(0, 1);
  NamedValues first = session.run({});
  NamedValues second = session.run({});
  NamedValues reseeded = load(1, 1).run({});
  EXPECT_EQ(fingerprint(first), "809aa4756b4251d7d66b86868934a040bb1913708579d2515a32384af69f7294");
  EXPECT_EQ(fingerprint(first), fingerprint(load(0, 2).run({})));
  EXPECT_FALSE(same_bits(first["a"].tensor(), first["b"].tensor()));
  EXPECT_FALSE(same_bits(first["a"].tensor(), reseeded["a"].tensor()));
  EXPECT_FALSE(same_bits(first["seeded"].tensor(), second["seeded"].tensor()));
  EXPECT_TRUE(same_bits(first["seeded"].tensor(), reseeded["seeded"].tensor()));
}

}  // namespace

}  // namespace isonnx::testing
