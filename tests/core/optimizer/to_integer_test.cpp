// With scales that are powers of two, floats and integers are both exact, and so give equal bits.
#include <map>
#include <string>

#include "support/dice.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

using Counts = std::map<std::string, int64_t>;

constexpr std::string_view kConstants = R"(<
    float s = {0.125}, uint8 z = {120}, int8 signed_z = {0}, float t = {0.25}, uint8 u = {9},
    int8[2, 2, 1, 2] w = {3, -127, 90, 14, -5, 61, 127, -80}, int8[2] wz = {0, 0},
    float[2] ws = {0.0078125, 0.015625}, int8[2] uneven = {0, 3},
    int32[2] b = {700, -300}, float[2] bs = {0.0009765625, 0.001953125},
    int32[2] full_b = {2147480000, -300}, float[2] tiny_ws = {7.450580596923828e-9, 0.015625},
    float[2] tiny_bs = {9.313225746154785e-10, 0.001953125},
    float[2] float_b = {0.5, -1.25}, float[2] huge_b = {1e9, 0}, float six = {6}, float none = {0},
    float[2, 2, 1, 2] float_w = {0.5, -0.25, 0.3, 0.9, -1, 0.01, 0.7, -0.6},
    int8[2, 6] m = {1, -2, 3, 4, 50, -60, 7, 8, -90, 10, 11, 127}, int64[2] rows = {-1, 6},
    int8[6, 2] n = {1, -2, 3, 4, 50, -60, 7, 8, -90, 10, 11, 127}>)";

// `nodes` make "r" from "a", which is the input after a pair.
std::vector<std::byte> model_with(std::string_view nodes, std::string_view zero = "z") {
  return model_from_text(model_text(text_of(
      "g (float[1, 2, 6, 6] x) => (float[] y) ", kConstants, "{ codes = QuantizeLinear(x, s, ",
      zero, ")  a = DequantizeLinear(codes, s, ", zero, ")\n",
      "weights = DequantizeLinear <axis = 0> (w, ws, wz)  bias = DequantizeLinear <axis = 0> (b, "
      "bs)\n",
      nodes, "\nq = QuantizeLinear(r, t, ", zero == "z" ? "u" : zero,
      ")  y = DequantizeLinear(q, t, ", zero == "z" ? "u" : zero, ") }")));
}

// The converted model's operators, but for the pairs.
Counts converted(const std::vector<std::byte>& model) {
  const Session before = Session::from_bytes(model);
  const Session after = Session::from_bytes(convert_to_integer(model));
  EXPECT_EQ(before.report().advice.size(), 1);
  EXPECT_TRUE(after.report().advice.empty());
  Tensor x(ElementType::kFloat32, {1, 2, 6, 6});
  Dice dice(1);
  for (float& value : x.values<float>()) value = static_cast<float>(dice.between(-170, 170)) / 10;
  EXPECT_TRUE(
      same_bits(after.run({{"x", x}}).at("y").tensor(), before.run({{"x", x}}).at("y").tensor()));
  Counts counts = after.report().operator_counts;
  counts.erase("QuantizeLinear");
  counts.erase("DequantizeLinear");
  return counts;
}

TEST(ToInteger, TakesConvolutionsWithAnyKindOfBias) {
  for (const char* bias : {"", ", bias", ", float_b"}) {
    const std::string nodes = text_of("r = Conv <pads = [0, 1, 0, 0]> (a, weights", bias, ")");
    EXPECT_EQ(converted(model_with(nodes)), (Counts{{"QLinearConv", 1}})) << bias;
  }
}

TEST(ToInteger, MakesRoomBesideABiasThatFillsTheSum) {
  EXPECT_EQ(converted(model_with(R"(v = DequantizeLinear <axis = 0> (w, tiny_ws, wz)
      c = DequantizeLinear <axis = 0> (full_b, tiny_bs)  r = Conv(a, v, c))")),
            (Counts{{"QLinearConv", 1}}));
}

TEST(ToInteger, QuantizesWeightsThatTrainingLeftAsFloats) {
  EXPECT_EQ(converted(model_with(R"(trained = QuantizeLinear <axis = 0> (float_w, ws, wz)
      cast = Cast <to = 3> (trained)  v = DequantizeLinear <axis = 0> (cast, ws, wz)
      r = Conv(a, v))")),
            (Counts{{"QLinearConv", 1}}));
}

TEST(ToInteger, MovesAnActivationOntoTheCodes) {
  const Counts expected{{"QLinearConv", 1}, {"Clip", 1}};
  EXPECT_EQ(converted(model_with("c = Conv(a, weights)  r = Relu(c)", "signed_z")), expected);
  EXPECT_EQ(converted(model_with("c = Conv(a, weights)  r = Clip(c, none, six)")), expected);
}

TEST(ToInteger, PoolsCodesOnlyWhereTheScaleStays) {
  const auto pooled = [](std::string_view scale) {
    return Session::from_bytes(
               convert_to_integer(model_with(text_of(
                   "p = MaxPool <kernel_shape = [2, 2]> (a)  pq = QuantizeLinear(p, ", scale,
                   ", z)  pd = DequantizeLinear(pq, ", scale, ", z)  r = Conv(pd, weights)"))))
        .report()
        .operator_counts.at("QuantizeLinear");
  };
  EXPECT_EQ(pooled("s"), 1);
  EXPECT_EQ(pooled("t"), 2);
}

TEST(ToInteger, TakesMatrixProducts) {
  const std::string flat = R"(f = Reshape(a, rows)  fq = QuantizeLinear(f, s, z)
      left = DequantizeLinear(fq, s, z)  )";
  Counts expected{{"Reshape", 1}, {"MatMulInteger", 1}, {"Cast", 1}, {"Mul", 1}};
  EXPECT_EQ(converted(model_with(flat + "v = DequantizeLinear(n, ws, wz)  r = MatMul(left, v)")),
            expected);
  expected["Add"] = 1;
  EXPECT_EQ(converted(model_with(flat + R"(v = DequantizeLinear <axis = 0> (m, ws, wz)
      r = Gemm <transB = 1, alpha = 0.5> (left, v, bias))")),
            expected);
  EXPECT_EQ(converted(model_with("r = MatMul(a, a)")).at("MatMulInteger"), 1);
}

TEST(ToInteger, LeavesWhatIntegersCannotExpress) {
  for (const char* nodes : {
           "r = Relu(a)",
           "r = Conv(a, float_w)",
           "r = Conv(a, weights, huge_b)",
           "c = Conv(a, weights)  r = Sigmoid(c)",
           "v = DequantizeLinear <axis = 1> (w, ws, wz)  r = Conv(a, v)",
           "v = DequantizeLinear <axis = 0> (w, ws, uneven)  r = Conv(a, v)",
       }) {
    EXPECT_TRUE(fails_with(ErrorCode::kInvalidArgument, "nothing to convert", [&] {
      convert_to_integer(model_with(nodes));
    })) << nodes;
  }
}

}  // namespace
}  // namespace isonnx::testing
