#include "ops/elementwise/formulas.h"

#include <optional>

#include "ops/registry.h"

namespace isonnx {
namespace {

ElementType real_type_of(ElementType type) {
  const bool fits_float32 = holding_type_of(type) == ElementType::kFloat32;
  return fits_float32 ? ElementType::kFloat32 : ElementType::kFloat64;
}

ElementType power_type(ElementType base, ElementType exponent) {
  if (is_integer(base) && is_integer(exponent)) return compute_type_of(base);
  return real_type_of(base) == ElementType::kFloat32 ? real_type_of(exponent)
                                                     : ElementType::kFloat64;
}

// Converting the input to the program's type is either exact or the cast itself.
ElementType cast_type(ElementType from, ElementType to) {
  if (to == ElementType::kFloat32 || to == ElementType::kFloat64) return to;
  return is_integer(to) && !is_float(from) ? compute_type_of(to) : holding_type_of(from);
}

}  // namespace

bool aligns_by_axis(const Node& node) {
  return node.version < 7 && (node.is("PRelu") || (node.flag("broadcast") && node.find("axis")));
}

MaybeSizes elementwise_shape(Inference& at) {
  return aligns_by_axis(at.node) ? same_shape_as<0>(at) : broadcast_shape(at);
}

std::optional<Axes> unless_aligned(const Node& node, size_t /*rank*/, Analysis& /*analysis*/) {
  return aligns_by_axis(node) ? std::nullopt : std::optional(Axes());
}

ElementType holding_type_of(ElementType type) {
  return size_of(type) <= 2 ? ElementType::kFloat32 : compute_type_of(type);
}

ElementType program_type_of(const Node& node) {
  using enum Formula::Kind;
  const Formula& formula = operator_of(node).formula;
  const ElementType type = node.input_type(formula.typed_input);
  switch (formula.kind) {
    case kArithmetic: return compute_type_of(type);
    case kReal: return real_type_of(type);
    case kChoice: return holding_type_of(type);
    case kPower: return power_type(type, node.input_type(1));
    default: return cast_type(type, node.output_type(0));
  }
}

}  // namespace isonnx
