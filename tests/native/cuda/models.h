#pragma once

#include <string_view>

#include "support/run.h"

namespace isonnx::testing {

// Several launches, weights, and arithmetic on a shape.
inline constexpr std::string_view kNetwork = R"(
  <ir_version: 10, opset_import: ["" : 21]>
  network (float[rows, 2] x) => (float[1, size] y)
      <float[2, 2] w = {0.1, 0.2, -0.3, 0.4}, int64[1] one = {1}, int64[1] two = {2}> {
    [first] a = MatMul (x, w)
    [softmax] b = Softmax (a)
    [second] c = MatMul (b, w)
    [add] d = Add (c, x)
    count = Shape <end = 1> (d)
    [count] size = Mul (count, two)
    shape = Concat <axis = 0> (one, size)
    y = Reshape <allowzero = 1> (d, shape)
  })";

inline NamedValues network_input(int64_t rows, float seed = 1) {
  Tensor x(ElementType::kFloat32, {rows, 2});
  for (float& value : x.values<float>()) value = seed = seed * -0.9F + 0.3F;
  return {{"x", x}};
}

inline ::testing::AssertionResult runs_as_on_cpu(const Session& network, const NamedValues& input) {
  static const Session cpu = session_from_text(kNetwork, {.threads = 1});
  return same_bits(network.run(input).at("y").tensor(), cpu.run(input).at("y").tensor());
}

}  // namespace isonnx::testing
