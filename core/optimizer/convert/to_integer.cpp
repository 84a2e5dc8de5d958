// Pairs around anything but a product or a move stay. Their values are used once, so there is
// nothing to gain, and ONNX has no integer operator for them.
#include "optimizer/convert/to_integer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "ops/arguments.h"
#include "optimizer/convert/codes.h"
#include "optimizer/passes/passes.h"

namespace isonnx {
namespace optimizer {
namespace {

using enum ElementType;

constexpr int64_t kLargestSum = std::numeric_limits<int32_t>::max();
// Clip and MaxPool take bytes from here on.
constexpr int kOpsetOfByteMoves = 12;

struct Factors {
  Codes left;
  Codes right;
};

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

// What the products with one output channel's weights leave of a 32-bit sum's range. Quantizers
// give a channel whose weights are tiny a bias that all but fills it.
int64_t room_after(const Codes& weights, int64_t channel) {
  const Tensor& codes = weights.values->constant.value();
  const int64_t terms = codes.size() / codes.shape()[0];
  const int shift = weights.type == kInt8 ? 128 : 0;
  int64_t room = kLargestSum;
  for (const uint8_t code :
       std::span(codes.data<uint8_t>() + channel * terms, static_cast<size_t>(terms))) {
    room -= 255 * std::abs((code ^ shift) - shift - weights.zero_point);
  }
  return room;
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
        weights->shape()[is_transposed ? 1 : 0] > kLargestSum / 255 / 255) {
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

// A convolution's bias in the unit of its sums, from floats or from codes with any scale.
std::optional<Tensor> bias_in_sums(const Node& conv, const Factors& factors,
                                   const Rewriter& rewriter) {
  const std::optional<Codes> codes = codes_of(rewriter.producer(conv.inputs[2]));
  const std::optional<Tensor>& given = (codes ? codes->values : conv.inputs[2])->constant;
  const Shape shape{factors.right.values->constant.value().shape()[0]};
  if (!given || given->shape() != shape || (codes && !codes->are_scaled_along(0))) {
    return std::nullopt;
  }
  Tensor bias(kInt32, shape);
  for (int64_t i = 0; i < shape[0]; ++i) {
    const auto scale_of = [&](const Codes& of) {
      return of.scales[of.have_one_scale() ? 0 : static_cast<size_t>(i)];
    };
    double value = real_at(*given, i);
    if (codes) value = (value - static_cast<double>(codes->zero_point)) * scale_of(*codes);
    const double sum = std::rint(value / double{scale_of(factors.left) * scale_of(factors.right)});
    if (!(std::abs(sum) <= static_cast<double>(room_after(factors.right, i)))) return std::nullopt;
    bias.data<int32_t>()[i] = static_cast<int32_t>(sum);
  }
  return bias;
}

std::optional<Node> integer_convolution(const Node& conv, const Codes& y, Rewriter& rewriter) {
  const std::optional<Factors> factors = factors_of(conv, rewriter);
  if (!factors) return std::nullopt;
  const auto& [x, w] = *factors;
  const std::optional<Tensor>& weights = w.values->constant;
  if (x.type != y.type || !weights || weights->rank() < 3 || weights->size() == 0 ||
      !w.are_scaled_along(0)) {
    return std::nullopt;
  }
  for (int64_t channel = 0; channel < weights->shape()[0]; ++channel) {
    if (room_after(w, channel) < 0) return std::nullopt;
  }
  std::optional<Tensor> bias;
  if (conv.has_input(2)) bias = bias_in_sums(conv, *factors, rewriter);
  if (conv.has_input(2) != bias.has_value()) return std::nullopt;
  Node node = rewriter.make_node("QLinearConv", conv, {});
  node.attributes = conv.attributes;
  for (const Codes* codes : {&x, &w, &y}) {
    if (codes != &y) node.inputs.push_back(codes->values);
    node.inputs.push_back(codes->scale_constant(conv, rewriter));
    node.inputs.push_back(codes->constant_of(codes->zero_point, conv, rewriter));
  }
  if (bias) node.inputs.push_back(rewriter.constant(conv, std::move(*bias)));
  return node;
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
  std::optional<Node> last = integer_convolution(*source, *y, rewriter);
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
