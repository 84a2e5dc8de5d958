#include <string>
#include <utility>
#include <vector>

#include "math/functions.h"
#include "ops/tensors.h"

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

}  // namespace

}  // namespace isonnx::testing
