// Operators that compare or pick elements, and logic.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <vector>

#include "ops/elementwise/formulas.h"

namespace isonnx {
namespace {

using enum Opcode;
using enum Formula::Kind;
using Inputs = Formula::Inputs;

template <Opcode kOpcode>
Expression swapped(const Node&, Inputs x) {
  return x[1].apply(kOpcode, x[0]);
}

Expression logical_not(const Node&, Inputs x) { return !x[0]; }
Expression logical_xor(const Node&, Inputs x) { return !x[0].apply(kEqual, x[1]); }
Expression where(const Node&, Inputs x) { return x[0].select(x[1], x[2]); }
Expression is_nan(const Node&, Inputs x) { return !x[0].apply(kEqual, x[0]); }

Expression is_inf(const Node& node, Inputs x) {
  const bool negative = node.flag("detect_negative");
  const bool positive = node.flag("detect_positive");
  if (negative && positive) return x[0].apply(kAbs).apply(kEqual, INFINITY);
  if (!negative && !positive) return x[0].constant(0);
  return x[0].apply(kEqual, positive ? INFINITY : -INFINITY);
}

Expression clip(const Node& node, Inputs x) {
  Expression result = x[0];
  if (node.has_input(1)) result = result.apply(kMax, x[1]);
  if (node.has_input(2)) result = result.apply(kMin, x[2]);
  // Before opset 11 the bounds are attributes, and the extreme floats stand for none.
  const float low = node.attribute_or("min", -FLT_MAX);
  const float high = node.attribute_or("max", FLT_MAX);
  if (low != -FLT_MAX) result = result.apply(kMax, low);
  if (high != FLT_MAX) result = result.apply(kMin, high);
  return result;
}

// Exporters use Equal and Where to replace a -1 in a shape.
MaybeSizes combine_values(Inference& at, FunctionRef<Size(const Sizes& operands)> combine) {
  if (aligns_by_axis(at.node)) return std::nullopt;
  std::vector<const Sizes*> lists;
  size_t count = 1;
  for (const Variable* input : at.node.inputs) {
    const Sizes* values = at.analysis.values(input);
    if (values == nullptr || values->empty()) return std::nullopt;
    if (count > 1 && values->size() > 1 && values->size() != count) return std::nullopt;
    count = std::max(count, values->size());
    lists.push_back(values);
  }
  Sizes result;
  for (size_t i = 0; i < count; ++i) {
    Sizes operands;
    for (const Sizes* list : lists) operands.push_back((*list)[i % list->size()]);
    result.push_back(combine(operands));
  }
  return result;
}

MaybeSizes compared_values(Inference& at) {
  const auto differ_in_sign = [](const Size& number, const Size& size) {
    return number.known() && number.value < 0 && !size.may_be_negative;
  };
  return combine_values(at, [&](const Sizes& x) {
    if (x[0] == x[1]) return Size{1};
    const bool differ =
        (x[0].known() && x[1].known()) || differ_in_sign(x[0], x[1]) || differ_in_sign(x[1], x[0]);
    return differ ? Size{0} : at.analysis.new_integer();
  });
}

MaybeSizes selected_values(Inference& at) {
  return combine_values(at, [&](const Sizes& x) {
    return x[0].known() ? x[x[0].is(0) ? 2 : 1] : at.analysis.new_integer();
  });
}

constexpr OperatorDef kOperators[] = {
    elementwise("And", kChoice, folded<kMul>),
    elementwise("Clip", kChoice, clip),
    elementwise({.name = "Equal", .values = compared_values, .formula = {kChoice, folded<kEqual>}}),
    elementwise("Greater", kChoice, swapped<kLess>),
    elementwise("GreaterOrEqual", kChoice, swapped<kLessOrEqual>),
    elementwise("IsInf", kChoice, is_inf),
    elementwise("IsNaN", kChoice, is_nan),
    elementwise("Less", kChoice, folded<kLess>),
    elementwise("LessOrEqual", kChoice, folded<kLessOrEqual>),
    elementwise("Max", kChoice, folded<kMax>),
    elementwise("Min", kChoice, folded<kMin>),
    elementwise("Not", kChoice, logical_not),
    elementwise("Or", kChoice, folded<kMax>),
    elementwise({.name = "Where",
                 .values = selected_values,
                 .traits = kNoArithmetic,
                 .formula = {.kind = kChoice, .emit = where, .typed_input = 1}}),
    elementwise("Xor", kChoice, logical_xor),
};

}  // namespace

OperatorTable comparison_operators() { return kOperators; }

}  // namespace isonnx
