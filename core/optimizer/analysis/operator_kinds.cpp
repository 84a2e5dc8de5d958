#include "optimizer/analysis/operator_kinds.h"

#include <algorithm>

#include "ops/registry.h"

namespace isonnx::optimizer {

bool is_one_of(const Node& node, std::initializer_list<std::string_view> onnx_op_types) {
  if (!node.domain.empty()) return false;
  // Loading asks this often, and the first letter settles most comparisons.
  for (const std::string_view op_type : onnx_op_types) {
    if (op_type[0] == node.op_type[0] && op_type == node.op_type) return true;
  }
  return false;
}

bool maps_elements(const Node& node) {
  return is_one_of(node, {"Abs",        "Acos",        "Acosh",     "Asin",
                          "Asinh",      "Atan",        "Atanh",     "Cast",
                          "BitwiseNot", "Ceil",        "Celu",      "Cos",
                          "Cosh",       "Elu",         "Erf",       "Exp",
                          "Floor",      "Gelu",        "IsInf",     "HardSwish",
                          "IsNaN",      "HardSigmoid", "LeakyRelu", "Log",
                          "Mish",       "Neg",         "Not",       "Reciprocal",
                          "Relu",       "Round",       "Selu",      "Shrink",
                          "Sigmoid",    "Sign",        "Sin",       "Sinh",
                          "Sqrt",       "Softplus",    "Softsign",  "Swish",
                          "Tan",        "Tanh",        "Identity",  "ThresholdedRelu"});
}

bool broadcasts_inputs(const Node& node) {
  // Before opset 7, these aligned their operands in other ways.
  if (is_one_of(node, {"Add", "Sub", "Mul", "Div", "Pow", "Equal", "Less", "Greater", "And", "Or",
                       "Xor", "PRelu"})) {
    return node.version >= 7;
  }
  return is_one_of(node, {"Max", "Min", "Clip", "Sum", "Mean", "Mod", "Where", "LessOrEqual",
                          "GreaterOrEqual", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor"});
}

bool is_view(const Node& node) {
  return is_one_of(node, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

bool is_block_matmul(const Node& node) {
  return node.domain == "com.microsoft" && node.op_type == "MatMulNBits";
}

bool is_reduction(const Node& node) {
  return node.domain.empty() && node.op_type.starts_with("Reduce");
}

bool is_convolution(const Node& node) {
  return is_one_of(node, {"Conv", "ConvTranspose", "ConvInteger", "QLinearConv"});
}

bool is_window_pooling(const Node& node) {
  return is_one_of(node, {"MaxPool", "AveragePool", "LpPool"});
}

bool is_global_pooling(const Node& node) {
  return is_one_of(node, {"GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"});
}

bool is_random(const Node& node) {
  const OperatorRow* row = find_operator(node.domain, node.op_type, node.version);
  if (row != nullptr && row->has(kRandom)) return true;
  return std::ranges::any_of(node.subgraphs(), [](const Graph* graph) {
    return std::ranges::any_of(graph->nodes, is_random);
  });
}

}  // namespace isonnx::optimizer
