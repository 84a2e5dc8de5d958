// ONNX Runtime's QLinear operators, each of which is lowered to standard ones.
#include <algorithm>
#include <string_view>

#include "ops/registry.h"

namespace isonnx {
namespace {

// The inputs are `plain` ones, triples of values, scale and zero point, and the output's pair.
QuantizedForm form_of(const Node& node, size_t plain, bool output_comes_first) {
  const size_t first_triple = output_comes_first ? 2 : plain;
  const size_t triples = (node.inputs.size() - plain - (output_comes_first ? 2 : 1)) / 3;
  QuantizedForm form{node, {}, output_comes_first ? 0 : plain + 3 * triples};
  Node& standard = form.standard;
  standard.op_type.erase(0, std::string_view("QLinear").size());
  standard.domain = kOnnxDomain;
  // Only QLinearSoftmax names an opset. QLinearAveragePool is AveragePool before opset 19.
  standard.version =
      static_cast<int>(std::clamp<int64_t>(node.attribute_or<int64_t>("opset", 18), 1, 22));
  standard.inputs.resize(plain);
  form.scales.resize(plain);
  bool is_whole = triples > 0 && (!output_comes_first || node.inputs.size() % 3 == 2);
  for (size_t i = first_triple; i < first_triple + 3 * triples; i += 3) {
    is_whole = is_whole && node.has_input(i) && node.has_input(i + 1);
    standard.inputs.push_back(node.inputs[i]);
    form.scales.emplace_back(i + 1);
  }
  if (!is_whole) {
    fail(ErrorCode::kInvalidModel, "each input needs values, a scale and a zero point");
  }
  return form;
}

QuantizedForm usual_form(const Node& node) { return form_of(node, 0, false); }
QuantizedForm where_form(const Node& node) { return form_of(node, 1, false); }
QuantizedForm concat_form(const Node& node) { return form_of(node, 0, true); }

MaybeSizes standard_shape(Inference& at) {
  const Node standard = operator_of(at.node).quantized(at.node).standard;
  Inference inner(standard, at.analysis);
  return operator_of(standard).shape(inner);
}

constexpr OperatorDef qlinear(std::string_view name, const VendorSchema& schema,
                              QuantizedForm (*form)(const Node&) = usual_form) {
  return {.name = name,
          .domain = kMicrosoftDomain,
          .schema = &schema,
          .shape = standard_shape,
          .traits = kPortable,
          .quantized = form};
}

constexpr const char* kBytes = "T=int8,uint8";

constexpr VendorSchema of_one_input(const char* attributes) {
  return {"x:T x_scale:float x_zero_point:T? y_scale:float y_zero_point:T?", "y:T", attributes,
          kBytes};
}

constexpr VendorSchema kSigmoid = of_one_input("");
constexpr VendorSchema kLeakyRelu = of_one_input("alpha:float=0.01");
constexpr VendorSchema kSoftmax = of_one_input("axis:int=-1 opset:int");
constexpr VendorSchema kGlobalPool = of_one_input("channels_last:int=0");
constexpr VendorSchema kPool = of_one_input(
    "auto_pad:string=NOTSET pads:ints? strides:ints? ceil_mode:int=0 channels_last:int=0 "
    "count_include_pad:int=0 kernel_shape:ints");

constexpr VendorSchema kBinary{
    .inputs =
        "a:T a_scale:float a_zero_point:T? b:T b_scale:float b_zero_point:T? y_scale:float "
        "y_zero_point:T?",
    .outputs = "y:T",
    .types = kBytes,
};

constexpr VendorSchema kWhere{
    .inputs =
        "condition:bool a:T a_scale:float a_zero_point:T? b:T b_scale:float b_zero_point:T? "
        "y_scale:float y_zero_point:T?",
    .outputs = "y:T",
    .types = kBytes,
};

constexpr VendorSchema kConcat{
    .inputs = "y_scale:float y_zero_point:T inputs:Any+",
    .outputs = "y:T",
    .attributes = "axis:int",
    .types = "T=int8,uint8 Any=float,int8,uint8",
};

constexpr OperatorDef kOperators[] = {
    qlinear("QLinearAdd", kBinary),
    qlinear("QLinearAveragePool", kPool),
    qlinear("QLinearConcat", kConcat, concat_form),
    qlinear("QLinearGlobalAveragePool", kGlobalPool),
    qlinear("QLinearLeakyRelu", kLeakyRelu),
    qlinear("QLinearMul", kBinary),
    qlinear("QLinearSigmoid", kSigmoid),
    qlinear("QLinearSoftmax", kSoftmax),
    qlinear("QLinearWhere", kWhere, where_form),
};

}  // namespace

OperatorTable qlinear_operators() { return kOperators; }

}  // namespace isonnx
