// docs/numerics/versions.md has the same list.
#include "session/receipt/corrections.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/fail.h"

namespace isonnx {
namespace {

bool has_type(const Node& node, std::initializer_list<std::string_view> op_types) {
  return std::ranges::find(op_types, node.op_type) != op_types.end();
}

bool resizes(const Node& node) { return has_type(node, {"Resize", "Upsample"}); }

bool joins_corners(const Node& node) {
  const auto mode = node.attribute_or<std::string>("coordinate_transformation_mode", "");
  return resizes(node) && (mode == "align_corners" || mode == "tf_crop_and_resize");
}

bool picks_symmetrically(const Node& node) {
  return resizes(node) && node.attribute_or<std::string>("mode", "") == "nearest" &&
         node.attribute_or<std::string>("coordinate_transformation_mode", "") ==
             "half_pixel_symmetric";
}

bool loops_by_count_alone(const Node& node) {
  return node.is("Loop") && node.has_input(0) && !node.has_input(1);
}

bool declares_loop_vectors(const Node& node) {
  if (!node.is("Loop")) return false;
  const auto& declared = node.subgraph("body")->declared_input_shapes;
  return (declared[0] && !declared[0]->empty()) ||
         (declared[1] && (!declared[1]->empty() || node.has_input(1)));
}

bool attends_to_external_cache(const Node& node) {
  return node.is("Attention") && node.flag("is_causal") && node.has_input(6) && !node.has_input(4);
}

bool attends_in_one_direction(const Node& node) {
  return node.op_type == "MultiHeadAttention" && node.flag("unidirectional");
}

bool ignores_addend(const Node& node) {
  return node.is("Gemm") && node.has_input(2) && node.attribute<float>("beta") == 0;
}

bool counts_in_floats(const Node& node) { return node.is("Range") && is_float(node.input_type(0)); }

bool pools_with_stride(const Node& node) {
  const auto strides = node.attribute_or("strides", std::vector<int64_t>());
  return has_type(node, {"MaxPool", "AveragePool", "LpPool", "QLinearAveragePool"}) &&
         std::ranges::any_of(strides, [](int64_t stride) { return stride > 1; });
}

bool may_squeeze_by_empty_list(const Node& node) {
  if (!node.is("Squeeze")) return false;
  if (const auto* axes = node.find_attribute<std::vector<int64_t>>("axes")) return axes->empty();
  const Tensor* axes = node.constant_input(1);
  return node.has_input(1) && (axes == nullptr || axes->size() == 0);
}

bool prints_floats(const Node& node) {
  return has_type(node, {"Cast", "CastLike", "CastMap"}) && is_float(node.input_type(0)) &&
         node.output_type(0) == ElementType::kString;
}

bool has_own_stream(const Node& node) { return !node.stream_name.empty(); }

bool multiplies_bytes(const Node& node) {
  return has_type(
      node, {"MatMulInteger", "QLinearMatMul", "ConvInteger", "QLinearConv", "QGemm",
             "DynamicQuantizeMatMul", "MatMulIntegerToFloat", "QAttention", "DynamicQuantizeLSTM"});
}

using Place = std::optional<std::string>;

template <bool (*kAppliesTo)(const Node&)>
Place first_node(Model& model) {
  Place place;
  for_each_graph(model.graph, [&](const Graph& graph) {
    const auto node = std::ranges::find_if(graph.nodes, kAppliesTo);
    if (!place && node != graph.nodes.end()) place = node->describe();
  });
  return place;
}

Place first_scalar_input(Model& model) {
  for (const ModelInput& input : model.inputs) {
    const ValueInfo& info = input.info;
    if (info.type.is_tensor() && info.shape && info.shape->empty()) {
      return text_of("input '", info.name, "'");
    }
  }
  return std::nullopt;
}

struct Correction {
  int version;
  Place (*find)(Model& model);
  std::string_view rule;
};

constexpr Correction kCorrections[] = {
    {2, first_node<joins_corners>,
     "Resize with align_corners or tf_crop_and_resize ends on the last input, whatever the scale"},
    {2, first_node<picks_symmetrically>,
     "a nearest Resize with half_pixel_symmetric rounds a tie as its nearest_mode says"},
    {2, first_node<resizes>, "a Resize that changes no length is a copy"},
    {2, first_node<loops_by_count_alone>,
     "a Loop without a condition input ends when its body gives false"},
    {2, first_node<declares_loop_vectors>,
     "a Loop's iteration number and first condition have the rank that its body declares"},
    {2, first_node<attends_to_external_cache>,
     "with nonpad_kv_seqlen and no past, causal Attention's queries end at the last valid key"},
    {2, first_node<attends_in_one_direction>,
     "the last query of a unidirectional MultiHeadAttention sees all keys"},
    {2, first_node<ignores_addend>, "Gemm with beta = 0 does not read C"},
    {2, first_node<counts_in_floats>, "the length of a float Range is computed in float64"},
    {2, first_node<pools_with_stride>,
     "a pooling window that is longer than its input by less than a stride gives one output"},
    {2, first_node<may_squeeze_by_empty_list>,
     "Squeeze with an empty list of axes removes every axis of size 1"},
    {2, first_node<prints_floats>,
     "a float from 0.0001 to below 1e8 is cast to text without exponent"},
    {2, first_scalar_input, "a scalar input that is fed with shape [1] keeps that shape"},
    {2, first_node<has_own_stream>,
     "random nodes in subgraphs draw their own numbers, even if their outputs share a name"},
    {2, first_node<multiplies_bytes>, "8-bit products are exact in WebAssembly on ARM too"},
};

}  // namespace

std::string corrections_since(int numerics_version, Model& model) {
  std::string text;
  for (const Correction& correction : kCorrections) {
    const Place place =
        correction.version > numerics_version ? correction.find(model) : std::nullopt;
    if (!place) continue;
    text += text_of(text.empty() ? "" : " ", "Numerics version ", correction.version, " corrects ",
                    *place, ": ", correction.rule, ".");
  }
  return text;
}

}  // namespace isonnx
