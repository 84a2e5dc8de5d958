#include "ops/elementwise/formulas.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "math/formats.h"
#include "ops/arguments.h"

namespace isonnx {
namespace {

using enum Opcode;
using enum Formula::Kind;
using Inputs = Formula::Inputs;

double real(const Node& node, std::string_view attribute) {
  return node.attribute<float>(attribute);
}

template <Opcode kOpcode>
Expression unary(const Node&, Inputs x) {
  return x[0].apply(kOpcode);
}

// From left to right, over any number of inputs.
template <Opcode kOpcode>
Expression folded(const Node&, Inputs x) {
  Expression result = x[0];
  for (const Expression& next : x.subspan(1)) result = result.apply(kOpcode, next);
  return result;
}

template <Opcode kOpcode>
Expression swapped(const Node&, Inputs x) {
  return x[1].apply(kOpcode, x[0]);
}

Expression mean(const Node& node, Inputs x) {
  return folded<kAdd>(node, x) / static_cast<double>(x.size());
}

Expression mod(const Node& node, Inputs x) {
  return x[0].apply(node.flag("fmod") ? kFmod : kMod, x[1]);
}

Expression bit_shift(const Node& node, Inputs x) {
  const bool left = choice_index(node, "direction", {"LEFT", "RIGHT"}) == 0;
  return x[0].apply(left ? kShiftLeft : kShiftRight, x[1]);
}

Expression power(const Node& node, Inputs x) {
  if (x[0].type() != ElementType::kInt64 || node.input_type(1) != ElementType::kUint64) {
    return x[0].apply(kPow, x[1]);
  }
  // The exponent's top bit must not read as a sign. Modulo 2^64, x^(2^63) is x^(2^62).
  const Expression low_bits = x[1].apply(kBitwiseAnd, x[1].integer(INT64_MAX));
  const Expression lowered = low_bits.apply(kBitwiseOr, x[1].integer(int64_t{1} << 62));
  return x[0].apply(kPow, (x[1] < 0.0).select(lowered, x[1]));
}

Expression reciprocal(const Node&, Inputs x) { return x[0].constant(1) / x[0]; }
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

Expression cast(const Node& node, Inputs x) {
  const bool tests = node.output_type(0) == ElementType::kBool;
  return tests && node.input_type(0) != ElementType::kBool ? !!x[0] : x[0];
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

Expression where_negative(Expression x, Expression replacement) {
  return (x < 0.0).select(replacement, x);
}

Expression clamped_line(Expression x, double slope, double offset) {
  return (x * slope + offset).apply(kMax, 0.0).apply(kMin, 1.0);
}

Expression relu(const Node&, Inputs x) { return x[0].apply(kMax, 0.0); }
Expression prelu(const Node&, Inputs x) { return where_negative(x[0], x[0] * x[1]); }
Expression hard_swish(const Node&, Inputs x) { return clamped_line(x[0], 1.0 / 6, 0.5) * x[0]; }
Expression softsign(const Node&, Inputs x) { return x[0] / (x[0].apply(kAbs) + 1.0); }
Expression mish(const Node&, Inputs x) { return x[0].apply(kSoftplus).apply(kTanh) * x[0]; }

Expression leaky_relu(const Node& node, Inputs x) {
  return where_negative(x[0], x[0] * real(node, "alpha"));
}

Expression elu(const Node& node, Inputs x) {
  return where_negative(x[0], x[0].apply(kExpm1) * real(node, "alpha"));
}

Expression selu(const Node& node, Inputs x) { return elu(node, x) * real(node, "gamma"); }

Expression celu(const Node& node, Inputs x) {
  const double alpha = real(node, "alpha");
  return where_negative(x[0], (x[0] / alpha).apply(kExpm1) * alpha);
}

Expression thresholded_relu(const Node& node, Inputs x) {
  const Expression zero = x[0].constant(0);
  return (x[0].constant(real(node, "alpha")) < x[0]).select(x[0], zero);
}

Expression hard_sigmoid(const Node& node, Inputs x) {
  return clamped_line(x[0], real(node, "alpha"), real(node, "beta"));
}

Expression swish(const Node& node, Inputs x) {
  const double alpha = real(node, "alpha");
  return (alpha == 1 ? x[0] : x[0] * alpha).apply(kSigmoid) * x[0];
}

Expression gelu(const Node& node, Inputs x) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  const bool exact = choice_index(node, "approximate", {"none", "tanh"}) == 0;
  const Expression step =
      exact ? (x[0] * (sqrt2 / 2)).apply(kErf)
            : ((x[0] * x[0] * x[0] * 0.044715 + x[0]) * (sqrt2 * inv_sqrtpi)).apply(kTanh);
  return (step + 1.0) * 0.5 * x[0];
}

// x + offset, which for integers is exact and then truncated.
Expression shifted(Expression x, double offset) {
  if (is_float(x.type())) return x + offset;
  const Expression floor = x + x.integer(math::convert<int64_t>(std::floor(offset)));
  return std::floor(offset) == offset ? floor : floor + (floor < 0.0);
}

// x < bound, also for an integer x and a fractional or negative bound.
Expression is_below(Expression x, double bound) {
  if (is_float(x.type())) return x < bound;
  const auto whole = math::convert<int64_t>(std::ceil(bound));
  return x < x.integer(x.type() == ElementType::kUint64 ? std::max<int64_t>(whole, 0) : whole);
}

Expression shrink(const Node& node, Inputs x) {
  const double bias = real(node, "bias");
  const double limit = real(node, "lambd");
  const Expression zero = x[0].constant(0);
  const Expression lowered = shifted(x[0], -bias);
  const Expression is_above =
      is_float(x[0].type()) ? x[0].constant(limit) < x[0] : !is_below(x[0], std::floor(limit) + 1);
  const Expression upper = is_above.select(lowered, zero);
  const Expression raised = shifted(x[0], bias);
  return is_below(x[0], -limit).select(raised, upper);
}

constexpr Formula kFormulas[] = {
    {"Abs", kArithmetic, unary<kAbs>},
    {"Acos", kReal, unary<kAcos>},
    {"Acosh", kReal, unary<kAcosh>},
    {"Add", kArithmetic, folded<kAdd>},
    {"And", kChoice, folded<kMul>},
    {"Asin", kReal, unary<kAsin>},
    {"Asinh", kReal, unary<kAsinh>},
    {"Atan", kReal, unary<kAtan>},
    {"Atanh", kReal, unary<kAtanh>},
    {"BitShift", kArithmetic, bit_shift},
    {"BitwiseAnd", kArithmetic, folded<kBitwiseAnd>},
    {"BitwiseNot", kArithmetic, unary<kBitwiseNot>},
    {"BitwiseOr", kArithmetic, folded<kBitwiseOr>},
    {"BitwiseXor", kArithmetic, folded<kBitwiseXor>},
    {"Cast", kCast, cast},
    {"Ceil", kArithmetic, unary<kCeil>},
    {"Celu", kReal, celu},
    {"Clip", kChoice, clip},
    {"Cos", kReal, unary<kCos>},
    {"Cosh", kReal, unary<kCosh>},
    {"Div", kArithmetic, folded<kDiv>},
    {"Elu", kReal, elu},
    {"Equal", kChoice, folded<kEqual>},
    {"Erf", kReal, unary<kErf>},
    {"Exp", kReal, unary<kExp>},
    {"Floor", kArithmetic, unary<kFloor>},
    {"Gelu", kReal, gelu},
    {"Greater", kChoice, swapped<kLess>},
    {"GreaterOrEqual", kChoice, swapped<kLessOrEqual>},
    {"HardSigmoid", kReal, hard_sigmoid},
    {"HardSwish", kReal, hard_swish},
    {"IsInf", kChoice, is_inf},
    {"IsNaN", kChoice, is_nan},
    {"LeakyRelu", kReal, leaky_relu},
    {"Less", kChoice, folded<kLess>},
    {"LessOrEqual", kChoice, folded<kLessOrEqual>},
    {"Log", kReal, unary<kLog>},
    {"Max", kChoice, folded<kMax>},
    {"Mean", kReal, mean},
    {"Min", kChoice, folded<kMin>},
    {"Mish", kReal, mish},
    {"Mod", kArithmetic, mod},
    {"Mul", kArithmetic, folded<kMul>},
    {"Neg", kArithmetic, unary<kNeg>},
    {"Not", kChoice, logical_not},
    {"Or", kChoice, folded<kMax>},
    {"PRelu", kArithmetic, prelu},
    {"Pow", kPower, power},
    {"Reciprocal", kReal, reciprocal},
    {"Relu", kChoice, relu},
    {"Round", kArithmetic, unary<kRound>},
    {"Selu", kReal, selu},
    {"Shrink", kArithmetic, shrink},
    {"Sigmoid", kReal, unary<kSigmoid>},
    {"Sign", kArithmetic, unary<kSign>},
    {"Sin", kReal, unary<kSin>},
    {"Sinh", kReal, unary<kSinh>},
    {"Softplus", kReal, unary<kSoftplus>},
    {"Softsign", kReal, softsign},
    {"Sqrt", kReal, unary<kSqrt>},
    {"Sub", kArithmetic, folded<kSub>},
    {"Sum", kArithmetic, folded<kAdd>},
    {"Swish", kReal, swish},
    {"Tan", kReal, unary<kTan>},
    {"Tanh", kReal, unary<kTanh>},
    {"ThresholdedRelu", kReal, thresholded_relu},
    {"Where", kChoice, where},
    {"Xor", kChoice, logical_xor},
};
static_assert(std::ranges::is_sorted(kFormulas, {}, &Formula::op_type));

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

std::span<const Formula> all_formulas() { return kFormulas; }

const Formula* find_formula(std::string_view op_type) {
  const auto* formula = std::ranges::lower_bound(kFormulas, op_type, {}, &Formula::op_type);
  return formula != std::end(kFormulas) && formula->op_type == op_type ? formula : nullptr;
}

bool aligns_by_axis(const Node& node) {
  return node.version < 7 && (node.is("PRelu") || (node.flag("broadcast") && node.find("axis")));
}

ElementType holding_type_of(ElementType type) {
  return size_of(type) <= 2 ? ElementType::kFloat32 : compute_type_of(type);
}

ElementType program_type_of(const Formula& formula, const Node& node) {
  const ElementType type = node.input_type(node.is("Where") ? 1 : 0);
  switch (formula.kind) {
    case kArithmetic: return compute_type_of(type);
    case kReal: return real_type_of(type);
    case kChoice: return holding_type_of(type);
    case kPower: return power_type(type, node.input_type(1));
    default: return cast_type(type, node.output_type(0));
  }
}

}  // namespace isonnx
