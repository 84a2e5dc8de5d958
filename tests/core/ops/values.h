#pragma once

#include <cstdint>
#include <limits>
#include <numeric>
#include <string>

#include "support/run.h"

namespace isonnx::testing {

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInf = std::numeric_limits<float>::infinity();

template <typename T = int64_t>
Tensor list(std::initializer_list<std::type_identity_t<T>> values) {
  return tensor<T>({static_cast<int64_t>(values.size())}, values);
}
inline Tensor floats(std::initializer_list<float> values) { return list<float>(values); }
inline Tensor strings(std::initializer_list<std::string> values) {
  return list<std::string>(values);
}

inline Tensor zeros(const Shape& shape, ElementType type = ElementType::kFloat32) {
  return {type, shape};
}

// 0, 1, 2 and so on.
inline Tensor counting(const Shape& shape) {
  Tensor result(ElementType::kFloat32, shape);
  std::iota(result.data<float>(), result.data<float>() + result.size(), 0.0F);
  return result;
}

inline void expect_gives(std::string_view nodes, const std::vector<Value>& inputs,
                         const Tensor& expected, int opset = 23) {
  EXPECT_TRUE(same_bits(run_node(nodes, inputs, opset), expected)) << nodes;
}

inline void expect_refused(std::string_view nodes, const std::vector<Value>& inputs, ErrorCode code,
                           std::string_view text, int opset = 23) {
  EXPECT_TRUE(fails_with(code, text, [&] { run_nodes(nodes, inputs, opset); })) << nodes;
}

}  // namespace isonnx::testing
