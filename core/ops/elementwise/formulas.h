#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "ops/definition.h"
#include "ops/elementwise/expression.h"

// What the definitions of elementwise operators are written with.
namespace isonnx {

// Runs one node that has a formula.
Operator make_elementwise(const Node& node);

// Whether the node broadcasts as opsets before 7 did, rather than by NumPy's rule.
bool aligns_by_axis(const Node& node);
MaybeSizes elementwise_shape(Inference& at);
std::optional<Axes> unless_aligned(const Node& node, size_t rank, Analysis& analysis);

// Fills in what all operators with a formula have in common.
constexpr OperatorDef elementwise(OperatorDef def) {
  def.shape = elementwise_shape;
  def.axes = {.kind = AxisMap::Kind::kElementwise, .find = unless_aligned};
  def.traits |= kPortable;
  if (def.make == nullptr) def.make = make_elementwise;
  return def;
}

constexpr OperatorDef elementwise(std::string_view name, Formula::Kind kind,
                                  Expression (*emit)(const Node&, Formula::Inputs)) {
  return elementwise({.name = name, .formula = {kind, emit}});
}

template <Opcode kOpcode>
Expression unary(const Node&, Formula::Inputs x) {
  return x[0].apply(kOpcode);
}

// From left to right, over any number of inputs.
template <Opcode kOpcode>
Expression folded(const Node&, Formula::Inputs x) {
  Expression result = x[0];
  for (const Expression& next : x.subspan(1)) result = result.apply(kOpcode, next);
  return result;
}

// The type of the program that computes the node.
ElementType program_type_of(const Node& node);

// The fastest program type that holds every value of `type`.
ElementType holding_type_of(ElementType type);

}  // namespace isonnx
