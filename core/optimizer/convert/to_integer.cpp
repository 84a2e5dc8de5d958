// Pairs around anything but a product or a move stay. Their values are used once, so there is
// nothing to gain, and ONNX has no integer operator for them.
#include "optimizer/convert/to_integer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_set>

#include "ops/arguments.h"
#include "optimizer/convert/integer_convolution.h"
#include "optimizer/passes/passes.h"

namespace isonnx {
namespace optimizer {
namespace {

using enum ElementType;

constexpr int64_t kMostTermsOfSum = INT32_MAX / 255 / 255;
// Clip and MaxPool take bytes from here on.
constexpr int kOpsetOfByteMoves = 12;

// As far as ONNX Runtime has kernels for their types.
std::optional<Factors> factors_of(const Node& product, const Rewriter& rewriter) {
  const std::optional<Codes> left = codes_of(rewriter.producer(product.inputs[0]));
  const std::optional<Codes> right = codes_of(rewriter.producer(product.inputs[1]));
  if (!left || !right || !left->are_bytes() || !right->are_bytes() || !left->have_one_scale() ||
      (left->type == kInt8 && right->type == kUint8)) {
    return std::nullopt;
  }
  return Factors{*left, *right};
}

// (sums of codes) * scales + bias, in float32, so that it needs no QuantizeLinear after it.
bool convert_matrix_product(const Node& node, Rewriter& rewriter) {
  if (!(node.is("MatMul") || node.is("Gemm")) || node.flag("transA") ||
      (node.has_input(2) && node.attribute_or("beta", 1.0F) != 1)) {
    return false;
  }
  std::optional<Factors> factors = factors_of(node, rewriter);
  if (!factors) return false;
  auto& [a, b] = *factors;
  const bool is_transposed = node.flag("transB");
  if (const std::optional<Tensor>& weights = b.values->constant) {
    if (weights->rank() != 2 || !b.are_scaled_along(is_transposed ? 0 : 1) ||
        weights->shape()[is_transposed ? 1 : 0] > kMostTermsOfSum) {
      return false;
    }
  } else if (!b.have_one_scale()) {
    return false;
  }
  if (is_transposed) {
    b.values = rewriter.emit_value(rewriter.transpose(node, b.values, std::array<int64_t, 2>{1, 0}),
                                   b.type);
  }
  for (float& scale : b.scales) scale *= a.scales[0] * node.attribute_or("alpha", 1.0F);
  Variable* sums = rewriter.emit_value(
      rewriter.make_node("MatMulInteger", node,
                         {a.values, b.values, a.constant_of(a.zero_point, node, rewriter),
                          b.constant_of(b.zero_point, node, rewriter)}),
      kInt32);
  Node cast = rewriter.make_node("Cast", node, {sums});
  cast.attributes["to"] = static_cast<int64_t>(kFloat32);
  Node last = rewriter.make_node(
      "Mul", node,
      {rewriter.emit_value(std::move(cast), kFloat32), b.scale_constant(node, rewriter)});
  if (node.has_input(2)) {
    last = rewriter.make_node("Add", node,
                              {rewriter.emit_value(std::move(last), kFloat32), node.inputs[2]});
  }
  rewriter.emit_instead(std::move(last), node);
  return true;
}

// What makes `variable`, if nothing but the node at hand reads it.
const Node* sole_source(const Variable* variable, Rewriter& rewriter) {
  return rewriter.uses(variable) == 1 ? rewriter.producer(variable) : nullptr;
}

// The least and the greatest value that a Relu or a Clip lets through.
std::optional<std::array<float, 2>> bounds_of(const Node& node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (node.is("Relu")) return std::array{0.0F, kInfinity};
  if (!node.is("Clip")) return std::nullopt;
  std::array bounds{node.attribute_or("min", -kInfinity), node.attribute_or("max", kInfinity)};
  for (size_t i = 0; i < 2; ++i) {
    if (!node.has_input(i + 1)) continue;
    const Tensor* bound = node.constant_input(i + 1);
    if (bound == nullptr || bound->size() != 1) return std::nullopt;
    bounds[i] = static_cast<float>(real_at(*bound, 0));
  }
  return bounds[0] <= bounds[1] ? std::optional(bounds) : std::nullopt;
}

// Looks at the QuantizeLinear after a Conv. A Relu or a Clip between them moves onto the codes.
bool convert_convolution(const Node& node, Rewriter& rewriter) {
  const std::optional<Codes> y = node.is("QuantizeLinear") ? codes_of(&node) : std::nullopt;
  if (!y || !y->are_bytes() || !y->have_one_scale()) return false;
  const Node* source = sole_source(node.inputs[0], rewriter);
  const auto bounds = source != nullptr ? bounds_of(*source) : std::nullopt;
  if (bounds) source = sole_source(source->inputs[0], rewriter);
  const bool clips = bounds && y->code_of((*bounds)[1]) - y->code_of((*bounds)[0]) < 255;
  if (source == nullptr || !source->is("Conv") || (clips && rewriter.opset() < kOpsetOfByteMoves)) {
    return false;
  }
  const std::optional<Factors> factors = factors_of(*source, rewriter);
  if (!factors) return false;
  std::optional<Node> last = integer_convolution(*source, *factors, *y, rewriter);
  if (!last) return false;
  if (clips) {
    last = rewriter.make_node("Clip", node, {rewriter.emit_value(std::move(*last), y->type)});
    for (const float bound : *bounds) {
      last->inputs.push_back(y->constant_of(y->code_of(bound), node, rewriter));
    }
  }
  rewriter.emit_instead(std::move(*last), node);
  return true;
}

// What only picks or moves values between a pair with one scale does the same to the codes.
bool move_codes(const Node& node, Rewriter& rewriter) {
  const std::optional<Codes> y = node.is("QuantizeLinear") ? codes_of(&node) : std::nullopt;
  const Node* move = y ? sole_source(node.inputs[0], rewriter) : nullptr;
  if (move == nullptr || !y->have_one_scale() || move->outputs.size() != 1) return false;
  constexpr std::array kMoves = {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"};
  if (std::ranges::none_of(kMoves, [&](const char* name) { return move->is(name); }) &&
      !(move->is("MaxPool") && rewriter.opset() >= kOpsetOfByteMoves)) {
    return false;
  }
  const std::optional<Codes> x = codes_of(rewriter.producer(move->inputs[0]));
  if (!x || x->type != y->type || x->scales != y->scales || x->zero_point != y->zero_point) {
    return false;
  }
  Node moved = *move;
  moved.inputs[0] = x->values;
  rewriter.emit_instead(std::move(moved), node);
  return true;
}

}  // namespace
}  // namespace optimizer

bool multiplies_dequantized_values(Model& model) {
  bool has_float_product = false;
  bool has_integer_product = false;
  for_each_graph(model.graph, [&](const Graph& graph) {
    std::unordered_set<const Variable*> dequantized;
    for (const Node& node : graph.nodes) {
      if (node.is("DequantizeLinear") && node.output_type(0) == ElementType::kFloat32 &&
          (node.input_type(0) == ElementType::kUint8 || node.input_type(0) == ElementType::kInt8)) {
        dequantized.insert(node.outputs[0]);
      }
      has_integer_product |= node.is("QLinearConv") || node.is("MatMulInteger");
      has_float_product |= (node.is("Conv") || node.is("MatMul") || node.is("Gemm")) &&
                           dequantized.contains(node.inputs[0]) &&
                           dequantized.contains(node.inputs[1]);
    }
  });
  return has_float_product && !has_integer_product;
}

int64_t convert_products(Model& model, Numerics numerics) {
  using namespace optimizer;
  const auto opset = model.opsets.find(std::string(kOnnxDomain));
  if (opset == model.opsets.end()) return 0;
  // Training with quantization leaves float weights and a QuantizeLinear for each.
  const Rule fold_codes = [fold = constant_folding(model, numerics)](const Node& node,
                                                                     Rewriter& rewriter) {
    return !node.is("DequantizeLinear") && fold(node, rewriter);
  };
  int64_t products = 0;
  int64_t others = 0;
  const CountedRule rules[] = {
      {eliminate_identity, &others},       {fold_codes, &others}, {eliminate_cast, &others},
      {convert_matrix_product, &products}, {move_codes, &others}, {convert_convolution, &products},
  };
  remove_dead_code(model);
  Rewriter(model, opset->second, rules).run();
  remove_dead_code(model);
  merge_constants(model);
  return products;
}

}  // namespace isonnx
