// What the optimizer and the lowering make of an operator follows from its definition.
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "ops/tensors.h"
#include "optimizer/graphs/random_graph.h"
#include "optimizer/steps.h"

namespace isonnx::testing {
namespace {

// An activation, then heads that are split by a computed shape, and a spelled-out normalization.
std::string block_with(const std::string& activation) {
  return model_of("float[N, T, 8] x, float[8, 8] w, float[8] bias",
                  "h = MatMul (x, w) " + activation + R"(
      s = Shape <end = 2> (g)
      heads = Constant <value_ints = [2, 4]> ()
      target = Concat <axis = 0> (s, heads)
      r = Reshape (g, target)
      last = Constant <value_ints = [-1]> ()
      mean = ReduceMean (r, last)
      d = Sub (r, mean)
      square = Mul (d, d)
      variance = ReduceMean (square, last)
      deviation = Sqrt (variance)
      y = Div (d, deviation))");
}

TEST(VendorOperators, AreOptimizedLikeTheirStandardTwins) {
  const NamedValues inputs{
      {"x", noise({2, 3, 8}, 1)}, {"w", noise({8, 8}, 2)}, {"bias", noise({8}, 3)}};
  const std::pair<const char*, const char*> twins[] = {
      {"g = com.microsoft.Gelu (h)", "g = Gelu (h)"},
      {"g = com.microsoft.BiasGelu (h, bias)", "b = Add (h, bias)  g = Gelu (b)"},
      {"g = com.microsoft.FastGelu (h, bias)",
       R"(b = Add (h, bias)  g = Gelu <approximate = "tanh"> (b))"},
      {"g = com.microsoft.QuickGelu <alpha = 1.0> (h)", "b = Sigmoid (h)  g = Mul (b, h)"}};
  for (const auto& [vendor, standard] : twins) {
    const Session session = session_from_text(block_with(vendor));
    EXPECT_EQ(steps_of(session), "MatMul Reshape RowGroup") << vendor;
    const Session plain = session_from_text(block_with(standard), {.optimize = false});
    EXPECT_EQ(fingerprint(session.run(inputs)), fingerprint(plain.run(inputs))) << vendor;
  }
}

TEST(VendorOperators, KeepTheirChecksWhenOptimized) {
  const Session session = session_from_text(model_of(
      "float[2, 4] x, float[1] bias", "r = Relu (x)  y = com.microsoft.BiasGelu (r, bias)"));
  EXPECT_TRUE(fails_with(ErrorCode::kShapeMismatch, "the bias must have shape [4]",
                         [&] { session.run({{"x", zeros({2, 4})}, {"bias", zeros({1})}}); }));
}

TEST(Lowering, ShowsOnlyTheOperatorThatTheModelHas) {
  const std::string model = model_of("uint8[2, 2] x, float[S] s, uint8 z",
                                     "y = com.microsoft.QLinearAdd (x, s, z, x, s, z, s, z)");
  NamedValues inputs{{"x", tensor<uint8_t>({2, 2}, {10, 11, 12, 200})},
                     {"s", floats({0.5})},
                     {"z", tensor<uint8_t>({}, {10})}};
  for (const bool optimize : {false, true}) {
    const Session session = session_from_text(model, {.optimize = optimize});
    std::string seen;
    const auto observe = [&](const ObservedValue& value) {
      seen += text_of(value.op_type, ":", value.name, " ");
    };
    EXPECT_TRUE(same_bits(session.run(inputs, {.observe = observe}).at("y").tensor(),
                          tensor<uint8_t>({2, 2}, {10, 12, 14, 255})));
    EXPECT_EQ(seen, "QLinearAdd:y ");
    NamedValues by_axis = inputs;
    by_axis["s"] = floats({0.5, 0.25});
    EXPECT_TRUE(fails_with(ErrorCode::kShapeMismatch,
                           "QLinearAdd node 'y': a scale must have one element",
                           [&] { session.run(by_axis); }));
  }
}

}  // namespace

}  // namespace isonnx::testing
