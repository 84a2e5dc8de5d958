// The shapes of operators that compute.
#include <algorithm>
#include <string>

#include "optimizer/analysis/inference.h"
#include "optimizer/analysis/operator_kinds.h"

namespace isonnx::optimizer {
namespace {

using Numbers = std::vector<int64_t>;

bool keeps_shape(const Node& node) {
  return maps_elements(node) || is_one_of(node, {"Softmax",
                                                 "LogSoftmax",
                                                 "Hardmax",
                                                 "BatchNormalization",
                                                 "InstanceNormalization",
                                                 "GroupNormalization",
                                                 "LayerNormalization",
                                                 "RMSNormalization",
                                                 "SimplifiedLayerNormalization",
                                                 "LpNormalization",
                                                 "LRN",
                                                 "QuantizeLinear",
                                                 "DequantizeLinear",
                                                 "DynamicQuantizeLinear",
                                                 "Dropout",
                                                 "CastLike",
                                                 "CumSum",
                                                 "Trilu",
                                                 "ScatterElements",
                                                 "ScatterND",
                                                 "RotaryEmbedding"});
}

std::optional<Sizes> broadcast_shape(const Node& node, Analysis& analysis) {
  Sizes result;
  for (const Variable* input : node.inputs) {
    if (input == nullptr) continue;
    const Sizes* shape = analysis.shape(input);
    if (shape == nullptr) return std::nullopt;
    result = broadcast(result, *shape, analysis);
  }
  return result;
}

std::optional<Sizes> reduced_shape(const Node& node, const Sizes& x, Analysis& analysis) {
  const std::optional<Axes> axes = reduced_axes(node, x.size(), analysis);
  if (!axes) return std::nullopt;
  Sizes result;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (std::ranges::count(*axes, axis) == 0) {
      result.push_back(x[axis]);
    } else if (node.flag("keepdims")) {
      result.push_back({1});
    }
  }
  return result;
}

// Empty where it is not known.
Sizes operand_shape(const Node& node, size_t input, std::string_view order, Analysis& analysis) {
  const Sizes* shape = analysis.input_shape(node, input);
  const Numbers* permutation = node.find_attribute<Numbers>(order);
  if (permutation == nullptr) return shape != nullptr ? *shape : Sizes();
  return shape != nullptr ? rearranged(*shape, *permutation)
                          : analysis.new_shape(permutation->size());
}

std::optional<Sizes> matmul_shape(const Node& node, Analysis& analysis) {
  const Sizes a = operand_shape(node, 0, "perm_a", analysis);
  const Sizes b = operand_shape(node, node.is("QLinearMatMul") ? 3 : 1, "perm_b", analysis);
  if (a.empty() || b.empty()) return std::nullopt;
  const auto batch = [](const Sizes& x) {
    return Sizes(x.begin(), x.size() > 2 ? x.end() - 2 : x.begin());
  };
  Sizes result = broadcast(batch(a), batch(b), analysis);
  if (a.size() > 1) result.push_back(a[a.size() - 2]);
  if (b.size() > 1) result.push_back(b.back());
  return result;
}

Sizes gemm_shape(const Node& node, Analysis& analysis) {
  const auto side = [&](size_t input, bool second_axis) {
    const Sizes* shape = analysis.input_shape(node, input);
    if (shape == nullptr || shape->size() != 2) return analysis.new_dimension();
    return (*shape)[second_axis ? 1 : 0];
  };
  return {side(0, node.flag("transA")), side(1, !node.flag("transB"))};
}

// The output's size along spatial axis `axis`, for windows that lie within the padded input.
Size slide(const Node& node, Size input, Size taps, size_t axis, size_t axes, Analysis& analysis) {
  const auto item = [&](std::string_view key, size_t index, int64_t fallback) {
    const Numbers* list = node.find_attribute<Numbers>(key);
    return list != nullptr && index < list->size() ? (*list)[index] : fallback;
  };
  const int64_t stride = item("strides", axis, 1);
  const int64_t dilation = item("dilations", axis, 1);
  if (!taps.known() || taps.value < 1 || stride < 1 || dilation < 1 || node.flag("ceil_mode") ||
      node.is("ConvTranspose") || node.attribute_or<std::string>("auto_pad", "") != "NOTSET") {
    return analysis.new_dimension();
  }
  const int64_t padding = checked_add(item("pads", axis, 0), item("pads", axes + axis, 0));
  const int64_t reach = checked_multiply(taps.value - 1, dilation);
  if (stride == 1 && padding == reach) return input;
  if (!input.known()) return analysis.new_dimension();
  const int64_t padded = checked_add(input.value, padding);
  return padded > reach ? Size{(padded - reach - 1) / stride + 1} : analysis.new_dimension();
}

// `taps` has a size for each spatial axis. The channels stay unless others are given.
Sizes window_shape(const Node& node, const Sizes& taps, std::optional<Size> channels,
                   Analysis& analysis) {
  const size_t rank = taps.size() + 2;
  const Sizes* x = analysis.input_shape(node, 0);
  Sizes result = x != nullptr && x->size() == rank ? *x : analysis.new_shape(rank);
  const bool channels_last = node.flag("channels_last");
  if (channels) result[channels_last ? rank - 1 : 1] = *channels;
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    Size& size = result[axis + (channels_last ? 1 : 2)];
    size = slide(node, size, taps[axis], axis, taps.size(), analysis);
  }
  return result;
}

std::optional<Sizes> convolved_shape(const Node& node, Analysis& analysis) {
  const Sizes* weights = analysis.input_shape(node, node.is("QLinearConv") ? 3 : 1);
  if (weights == nullptr || weights->size() < 3) return std::nullopt;
  Size channels = (*weights)[0];
  if (node.is("ConvTranspose")) {
    const Size per_group = (*weights)[1];
    const auto groups = node.attribute_or<int64_t>("group", 1);
    channels = per_group.known() ? Size{checked_multiply(per_group.value, groups)}
                                 : analysis.new_dimension();
  }
  return window_shape(node, Sizes(weights->begin() + 2, weights->end()), channels, analysis);
}

std::optional<Sizes> globally_pooled_shape(const Node& node, Sizes x) {
  if (x.size() < 3) return std::nullopt;
  std::fill_n(x.begin() + (node.flag("channels_last") ? 1 : 2), x.size() - 2, Size{1});
  return x;
}

void infer_recurrent(const Node& node, Analysis& analysis, std::span<Facts> outputs) {
  const auto* hidden = node.find_attribute<int64_t>("hidden_size");
  if (hidden == nullptr || node.flag("layout")) return;
  const Sizes* given = analysis.input_shape(node, 0);
  const Sizes x = given != nullptr && given->size() == 3 ? *given : analysis.new_shape(3);
  const Size directions{node.attribute<std::string>("direction") == "bidirectional" ? 2 : 1};
  outputs[0].shape = {x[0], directions, x[1], {*hidden}};
  for (Facts& state : outputs.subspan(1)) state.shape = {directions, x[1], {*hidden}};
}

void infer_branches(const Node& node, Analysis& analysis, std::span<Facts> outputs) {
  const std::vector<Graph*> branches = node.subgraphs();
  if (branches.size() != 2) return;
  const std::vector<Variable*>& first = branches[0]->outputs;
  const std::vector<Variable*>& second = branches[1]->outputs;
  for (size_t i = 0; i < std::min({outputs.size(), first.size(), second.size()}); ++i) {
    const Sizes* left = analysis.shape(first[i]);
    const Sizes* right = analysis.shape(second[i]);
    if (left == nullptr || right == nullptr || left->size() != right->size()) continue;
    Sizes& shape = outputs[i].shape.emplace(*left);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != (*right)[axis]) shape[axis] = analysis.new_dimension();
    }
  }
}

std::optional<Sizes> first_output_shape(const Node& node, Analysis& analysis) {
  if (broadcasts_inputs(node)) return broadcast_shape(node, analysis);
  if (node.is("Gemm")) return gemm_shape(node, analysis);
  if (is_one_of(node, {"MatMul", "MatMulInteger", "QLinearMatMul"})) {
    return matmul_shape(node, analysis);
  }
  if (node.is("Range")) return analysis.new_shape(1);
  if (is_convolution(node)) return convolved_shape(node, analysis);
  if (is_window_pooling(node)) {
    return window_shape(node, sizes_of(node.attribute<Numbers>("kernel_shape")), {}, analysis);
  }
  const Sizes* x = analysis.input_shape(node, 0);
  if (x == nullptr) return std::nullopt;
  if (keeps_shape(node)) return *x;
  if (is_block_matmul(node) && !x->empty()) {
    Sizes result = *x;
    result.back() = {node.attribute<int64_t>("N")};
    return result;
  }
  if (is_global_pooling(node)) return globally_pooled_shape(node, *x);
  if (is_reduction(node) || is_one_of(node, {"ArgMax", "ArgMin"})) {
    return reduced_shape(node, *x, analysis);
  }
  return std::nullopt;
}

}  // namespace

Sizes broadcast(const Sizes& left, const Sizes& right, Analysis& analysis) {
  const bool left_is_longer = left.size() >= right.size();
  Sizes result = left_is_longer ? left : right;
  const Sizes& shorter = left_is_longer ? right : left;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Size& size = result[result.size() - shorter.size() + i];
    const Size& other = shorter[i];
    if (other.is(1) || other == size) continue;
    // Against a known size other than 1, a symbol can only be 1 or that size.
    if (size.is(1) || (other.known() && !size.known())) {
      size = other;
    } else if (size.known() == other.known()) {
      size = analysis.new_dimension();
    }
  }
  return result;
}

void infer_shapes(const Node& node, Analysis& analysis, std::span<Facts> outputs) {
  if (node.is("If")) return infer_branches(node, analysis, outputs);
  if (is_one_of(node, {"LSTM", "GRU", "RNN"})) return infer_recurrent(node, analysis, outputs);
  outputs[0].shape = first_output_shape(node, analysis);
  if (!outputs[0].shape) infer_moved_shapes(node, analysis, outputs);
  if (node.is("DynamicQuantizeLinear")) {
    for (Facts& scalar : outputs.subspan(1)) scalar.shape.emplace();
  }
}

}  // namespace isonnx::optimizer
