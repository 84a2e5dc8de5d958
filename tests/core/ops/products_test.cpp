#include <cmath>
#include <cstdint>
#include <string>

#include "support/run.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

Tensor zeros(const Shape& shape, ElementType type = ElementType::kFloat32) { return {type, shape}; }

::testing::AssertionResult is_refused(ErrorCode code, std::string_view text, std::string_view node,
                                      const std::vector<Value>& inputs) {
  return fails_with(code, text, [&] { run_node(node, inputs); });
}

TEST(MatMul, NamesShapesThatDoNotFit) {
  EXPECT_TRUE(is_refused(kShapeMismatch, "cannot multiply [1,2,3] by [4,5]", "y = MatMul (a, b)",
                         {zeros({1, 2, 3}), zeros({4, 5})}));
  EXPECT_TRUE(is_refused(kShapeMismatch, "cannot broadcast [3] to [2,5]", "y = Gemm (a, b, c)",
                         {zeros({2, 4}), zeros({4, 5}), zeros({3})}));
}

TEST(Gemm, ScalesIntegersExactly) {
  constexpr int64_t kOdd = (int64_t{1} << 60) + 1;
  const Tensor one = tensor<int64_t>({1, 1}, {1});
  EXPECT_TRUE(same_bits(run_node("y = Gemm <alpha = 3.0, beta = -2.0> (a, b, c)",
                                 {tensor<int64_t>({1, 1}, {kOdd}), one, one}),
                        tensor<int64_t>({1, 1}, {3 * kOdd - 2})));
}

TEST(Conv, NamesShapesThatDoNotFit) {
  EXPECT_TRUE(is_refused(kShapeMismatch, "cannot convolve [1,3,8] with weights of [4,2,3]",
                         "y = Conv (a, b)", {zeros({1, 3, 8}), zeros({4, 2, 3})}));
  EXPECT_TRUE(is_refused(kShapeMismatch, "a window of 5 does not fit", "y = Conv (a, b)",
                         {zeros({1, 1, 2}), zeros({1, 1, 5})}));
  EXPECT_TRUE(is_refused(kInvalidModel, "strides must be at least 1",
                         "y = Conv <strides = [0]> (a, b)", {zeros({1, 1, 2}), zeros({1, 1, 1})}));
}

TEST(Conv, TakesNoMemoryForItsPadding) {
  const std::string far = std::to_string(1 << 30);
  const std::string node = "y = Conv <pads = [" + far + ", " + far + "], strides = [" + far + "]>";
  EXPECT_TRUE(same_bits(run_node(node + " (a, b)", {tensor<float>({1, 1, 2}, {1, 2}),
                                                    tensor<float>({1, 1, 2}, {10, 100})}),
                        tensor<float>({1, 1, 3}, {0, 210, 0})));
}

TEST(Conv, MultipliesPaddingButConvTransposeDoesNot) {
  const Tensor x = tensor<float>({1, 1, 1}, {1});
  const Tensor w = tensor<float>({1, 1, 2}, {INFINITY, 2});
  EXPECT_TRUE(same_bits(run_node("y = Conv <pads = [1, 0]> (a, b)", {x, w}),
                        tensor<float>({1, 1, 1}, {NAN})));
  EXPECT_TRUE(same_bits(run_node("y = ConvTranspose (a, b)", {x, w}), w));
}

TEST(QuantizeLinear, SaturatesAndSendsNanToTheZeroPoint) {
  const Tensor x = tensor<float>({6}, {NAN, INFINITY, -INFINITY, 1, 3, -1e30f});
  EXPECT_TRUE(same_bits(run_node("y = QuantizeLinear (a, b, c)",
                                 {x, tensor<float>({}, {2}), tensor<int8_t>({}, {7})}),
                        tensor<int8_t>({6}, {7, 127, -128, 7, 9, -128})));
}

TEST(DynamicQuantizeLinear, GivesZerosAScale) {
  const std::vector<Value> outputs = run_nodes("y, s, z = DynamicQuantizeLinear (a)", {zeros({2})});
  EXPECT_TRUE(same_bits(outputs[0].tensor(), tensor<uint8_t>({2}, {0, 0})));
  EXPECT_TRUE(same_bits(outputs[1].tensor(), tensor<float>({}, {1})));
}

TEST(MatMulNBits, ChecksItsWeights) {
  const auto node = [](const std::string& more) {
    return "y = com.microsoft.MatMulNBits <K = 16, N = 2, block_size = 16" + more;
  };
  const Tensor a = zeros({1, 16});
  const Tensor b = zeros({2, 1, 8}, ElementType::kUint8);
  EXPECT_TRUE(is_refused(kShapeMismatch, "B must have 32 elements", node(", bits = 8> (a, b, c)"),
                         {a, b, zeros({2})}));
  EXPECT_TRUE(is_refused(kUnsupported, "bits must be 2, 4 or 8", node(", bits = 3> (a, b, c)"),
                         {a, b, zeros({2})}));
  EXPECT_TRUE(is_refused(kUnsupported, "zero points of float32", node("> (a, b, c, c)"),
                         {a, b, zeros({2})}));
}

}  // namespace
}  // namespace isonnx::testing
