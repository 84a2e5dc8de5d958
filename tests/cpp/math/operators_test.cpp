// The recurrent, linear algebra, signal and random operators.
#include <algorithm>
#include <complex>
#include <numbers>

#include "math/functions.h"
#include "math/tensors.h"
#include "ops/arguments.h"
#include "ops/random/philox.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

TEST(Lstm, FollowsItsDocumentedOrder) {
  constexpr int64_t kSteps = 3;
  constexpr int64_t kDepth = 5;
  constexpr int64_t kSize = 19;
  const Tensor x = noise({kSteps, 1, kDepth}, 1);
  const Tensor w = noise({1, 4 * kSize, kDepth}, 2);
  const Tensor r = noise({1, 4 * kSize, kSize}, 3);
  const Tensor bias = noise({1, 8 * kSize}, 4);
  Tensor expected(x.type(), {kSteps, 1, 1, kSize});
  std::vector<float> hidden(kSize);
  std::vector<float> memory(kSize);
  for (int64_t step = 0; step < kSteps; ++step) {
    float* y = expected.data<float>() + step * kSize;
    for (int64_t i = 0; i < kSize; ++i) {
      const auto gate = [&](int64_t index) {
        const int64_t row = index * kSize + i;
        return (chain(x.data<float>() + step * kDepth, w.data<float>() + row * kDepth, kDepth) +
                bias.data<float>()[row]) +
               (chain(hidden.data(), r.data<float>() + row * kSize, kSize) +
                bias.data<float>()[4 * kSize + row]);
      };
      memory[i] = math::sigmoid(gate(2)) * memory[i] + math::sigmoid(gate(0)) * math::tanh(gate(3));
      y[i] = math::sigmoid(gate(1)) * math::tanh(memory[i]);
    }
    hidden.assign(y, y + kSize);
  }
  expect_gives("y = LSTM <hidden_size = 19> (a, b, c, d)", {x, w, r, bias}, expected);
}

TEST(Recurrent, ASequenceHasTheSameBitsAloneAndInARaggedBatch) {
  const Tensor x = noise({4, 3, 5}, 1);
  const std::pair<const char*, int64_t> networks[] = {
      {"RNN <", 1}, {"GRU <", 3}, {"GRU <linear_before_reset = 1, ", 3}, {"LSTM <", 4}};
  for (const auto& [start, gates] : networks) {
    const std::string node =
        std::string("y, h = ") + start + "direction = \"bidirectional\"> (a, b, c";
    const Tensor w = noise({2, gates * 7, 5}, 2);
    const Tensor r = noise({2, gates * 7, 7}, 3);
    const auto batch = run_nodes(node + ", \"\", d)", {x, w, r, list<int32_t>({4, 2, 0})});
    const auto alone = run_nodes(node + ")", {slice(slice(x, 1, 1, 1), 0, 0, 2), w, r});
    const Tensor y = slice(batch[0].tensor(), 2, 1, 1);
    EXPECT_TRUE(same_bits(slice(y, 0, 0, 2), alone[0].tensor())) << node;
    EXPECT_TRUE(same_bits(slice(y, 0, 2, 2), Tensor(y.type(), {2, 2, 1, 7}))) << node;
    EXPECT_TRUE(same_bits(slice(batch[1].tensor(), 1, 1, 1), alone[1].tensor())) << node;
  }
}

TEST(Recurrent, ChecksItsOperands) {
  const Tensor x = noise({2, 1, 3}, 1);
  const Tensor w = noise({1, 3, 3}, 2);
  expect_refused("y = GRU (a, b, b)", {x, w}, kShapeMismatch, "W must have shape [1,9,3]");
  expect_refused(R"(y = RNN (a, b, b, "", c))", {x, w, list<int32_t>({3})}, kInvalidArgument,
                 "sequence_lens has 3");
  expect_refused(R"(y = RNN <activations = ["Cube"]> (a, b, b))", {x, w}, kInvalidModel, "'Cube'");
  const Tensor state = noise({1, 1, 3}, 3);
  expect_gives(R"("", h = RNN (a, b, b, "", "", c) y = Identity (h))",
               {noise({0, 1, 3}, 1), w, state}, state);
}

TEST(Einsum, ChainsLikeMatMul) {
  const Tensor a = noise({2, 3, 4, 10}, 1);
  const Tensor b = noise({4, 10, 6}, 2);
  expect_gives(R"(y = Einsum <equation = "...jk, jkl -> ...l"> (a, b))", {a, b},
               run_node("y = MatMul (a, b)", {a.reshaped({2, 3, 40}), b.reshaped({40, 6})}));
  const Tensor square = noise({5, 5}, 3);
  expect_gives(R"(y = Einsum <equation = "ij,jk,kl"> (a, a, a))", {square},
               run_node("t = MatMul (a, a) y = MatMul (t, a)", {square}));
}

TEST(Einsum, TakesDiagonalsWrapsAndBroadcasts) {
  expect_gives(R"(y = Einsum <equation = "ii"> (a))", {counting({3, 3})}, tensor<float>({}, {12}));
  expect_gives(R"(y = Einsum <equation = "i,i"> (a, a))", {list<int8_t>({100, 3})},
               tensor<int8_t>({}, {25}));
  expect_gives(R"(y = Einsum <equation = "i,i"> (a, b))", {floats({2}), floats({1, 2, 3})},
               tensor<float>({}, {12}));
  expect_gives(R"(y = Einsum <equation = "ij->i"> (a))", {counting({2, 0})}, floats({0, 0}));
  expect_refused(R"(y = Einsum <equation = "i,i"> (a, b))", {counting({2}), counting({3})},
                 kShapeMismatch, "input 1");
  expect_refused(R"(y = Einsum <equation = "i->j"> (a))", {counting({2})}, kInvalidModel, "'j'");
  expect_refused(R"(y = Einsum <equation = "i.j"> (a))", {counting({2})}, kInvalidModel,
                 "only letters");
}

TEST(Det, PivotsAndOverflowsOnlyWithItsResult) {
  expect_gives("y = Det (a)", {tensor<float>({2, 2, 2}, {0, 2, 3, 1, 1, 2, 2, 4})},
               floats({-6, 0}));
  expect_gives("y = Det (a)",
               {tensor<double>({3, 3}, {0x1p900, 0, 0, 0, 0x1p900, 0, 0, 0, 0x1p-900})},
               tensor<double>({}, {0x1p900}));
  expect_gives("y = Det (a)", {tensor<float>({2, 2}, {0, kNan, 0, 1})}, tensor<float>({}, {kNan}));
  expect_gives("y = Det (a)", {counting({0, 0})}, tensor<float>({}, {1}));
  expect_refused("y = Det (a)", {counting({2, 3})}, kShapeMismatch, "square");
}

TEST(Dft, MatchesItsDefinitionAtAnyLength) {
  for (const int64_t length : {1, 2, 3, 8, 12, 31, 37, 74, 77, 400}) {
    const Tensor x = noise({1, length, 2}, length);
    const Tensor single = run_node("y = DFT (a)", {x});
    const Tensor twice = run_node("t = Cast <to = 11> (a) y = DFT (t)", {x});
    const Tensor back = run_node("y = DFT <inverse = 1> (a)", {twice});
    for (int64_t k = 0; k < length; ++k) {
      std::complex<double> sum;
      for (int64_t n = 0; n < length; ++n) {
        const double turns = static_cast<double>(k * n % length) / static_cast<double>(length);
        sum += std::complex(real_at(x, 2 * n), real_at(x, 2 * n + 1)) *
               std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      for (const int64_t i : {2 * k, 2 * k + 1}) {
        const double exact = i == 2 * k ? sum.real() : sum.imag();
        ASSERT_NEAR(real_at(single, i), exact, 1e-6 * std::sqrt(length)) << length;
        ASSERT_NEAR(real_at(twice, i), exact, 1e-14 * std::sqrt(length)) << length;
        ASSERT_NEAR(real_at(back, i), real_at(x, i), 1e-14) << length;
      }
    }
  }
}

// A quadratic method would take minutes.
TEST(Dft, TransformsALongPrimeLength) {
  constexpr int64_t kLength = 100003;
  const Tensor y = run_node("y = DFT (a, b)",
                            {tensor<double>({1, 2, 1}, {0, 1}), tensor<int64_t>({}, {kLength})});
  for (int64_t k = 0; k < kLength; k += 997) {
    ASSERT_NEAR(real_at(y, 2 * k),
                std::cos(2 * std::numbers::pi * static_cast<double>(k) / kLength), 1e-13);
  }
}

TEST(Signal, ChecksItsOperands) {
  const auto number = [](int64_t value) { return tensor<int64_t>({}, {value}); };
  const auto hertz = [](float value) { return tensor<float>({}, {value}); };
  const Tensor x = counting({1, 4, 1});
  expect_refused("y = DFT (a, b)", {x, number(0)}, kInvalidArgument, "dft_length");
  expect_refused("y = DFT (a)", {counting({1, 4, 3})}, kShapeMismatch, "1 or 2");
  expect_refused("y = STFT (a, b)", {x, number(0)}, kInvalidArgument, "frame_step");
  expect_refused("y = STFT (a, b, c)", {x, number(1), counting({5})}, kShapeMismatch, "5 samples");
  expect_refused("y = HannWindow (a)", {number(-1)}, kInvalidArgument, "size");
  expect_refused("y = MelWeightMatrix (a, b, c, d, e)",
                 {number(8), number(16), number(8000), hertz(0), hertz(9000)}, kInvalidArgument,
                 "9000");
  expect_gives("y = HannWindow <periodic = 0> (a)", {number(5)}, floats({0, 0.5, 1, 0.5, 0}));
}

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
