#include <numbers>
#include <optional>
#include <string_view>

#include "ops/arguments.h"
#include "ops/elementwise/formulas.h"

namespace isonnx {
namespace {

using enum Opcode;
using enum Formula::Kind;
using Inputs = Formula::Inputs;

Expression exact_gelu(Expression x) {
  return ((x * (std::numbers::sqrt2 / 2)).apply(kErf) + 1.0) * 0.5 * x;
}

Expression approximate_gelu(Expression x) {
  constexpr double kFactor = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return (((x * x * x * 0.044715 + x) * kFactor).apply(kTanh) + 1.0) * 0.5 * x;
}

Expression gelu(const Node& node, Inputs x) {
  const bool is_exact = choice_index(node, "approximate", {"none", "tanh"}) == 0;
  return is_exact ? exact_gelu(x[0]) : approximate_gelu(x[0]);
}

// ONNX Runtime's operators may first add a bias along the last axis.
template <Expression (*kGelu)(Expression)>
Expression after_bias(const Node& node, Inputs x) {
  return kGelu(node.has_input(1) ? x[0] + x[1] : x[0]);
}

Operator make_biased(const Node& node) {
  return [run = make_elementwise(node)](Context& context) {
    if (context.has_input(1)) {
      expect_least_rank(context.input_shape(0), 1, "the input");
      expect_shape(context.input_shape(1), {context.input_shape(0).back()}, "the bias");
    }
    run(context);
  };
}

bool bias_fits(const Node& node, Analysis& analysis) {
  if (!node.has_input(1)) return true;
  const Sizes* x = analysis.input_shape(node, 0);
  const Sizes* bias = analysis.input_shape(node, 1);
  return x != nullptr && bias != nullptr && !x->empty() && *bias == Sizes{x->back()};
}

std::optional<Axes> without_bias(const Node& node, size_t /*rank*/, Analysis& /*analysis*/) {
  return node.has_input(1) ? std::nullopt : std::optional(Axes());
}

constexpr OperatorDef vendor_gelu(std::string_view name, const VendorSchema& schema,
                                  Expression (*emit)(const Node&, Inputs)) {
  return {.name = name,
          .domain = kMicrosoftDomain,
          .schema = &schema,
          .shape = same_shape_as<0>,
          .axes = {.kind = AxisMap::Kind::kElementwise, .find = without_bias},
          .traits = kPortable,
          .formula = {.kind = kReal, .emit = emit, .applies = bias_fits},
          .make = make_biased};
}

constexpr const char* kTypes = "T=float,float16,bfloat16,double";
constexpr VendorSchema kGelu{.inputs = "X:T", .outputs = "Y:T", .types = kTypes};
constexpr VendorSchema kBiasGelu{.inputs = "A:T B:T", .outputs = "C:T", .types = kTypes};
constexpr VendorSchema kFastGelu{.inputs = "X:T bias:T?", .outputs = "Y:T", .types = kTypes};

constexpr OperatorDef kOperators[] = {
    elementwise("Gelu", kReal, gelu),
    vendor_gelu("Gelu", kGelu, after_bias<exact_gelu>),
    vendor_gelu("BiasGelu", kBiasGelu, after_bias<exact_gelu>),
    vendor_gelu("FastGelu", kFastGelu, after_bias<approximate_gelu>),
};

}  // namespace

OperatorTable gelu_operators() { return kOperators; }

}  // namespace isonnx
