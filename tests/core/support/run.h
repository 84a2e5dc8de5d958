#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "isonnx/session.h"

namespace isonnx::testing {

// The bytes of a model in ONNX's text syntax.
std::vector<std::byte> model_from_text(std::string_view text);
Session session_from_text(std::string_view text, const SessionOptions& options = {});

template <typename T = float>
Tensor tensor(const Shape& shape, std::initializer_list<T> values) {
  return Tensor::copy_of<T>(shape, values);
}

// Runs one node, such as "y = Softmax <axis = 0> (a)", with the optimizer off and on, and checks
// that both agree. The inputs are named a, b, c and so on, and the outputs are those of the node.
// The node may be followed by others; the last one's outputs count.
std::vector<Value> run_nodes(std::string_view nodes, const std::vector<Value>& inputs,
                             int opset = 23);
// The first output.
Tensor run_node(std::string_view node, const std::vector<Value>& inputs, int opset = 23);

// Equal in type, shape and bits, except that any NaN equals any other.
::testing::AssertionResult same_bits(const Tensor& actual, const Tensor& expected);

// Throws an Error with this code, whose message contains `text`.
::testing::AssertionResult fails_with(ErrorCode code, std::string_view text,
                                      const std::function<void()>& action);

}  // namespace isonnx::testing
