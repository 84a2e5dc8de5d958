// Arithmetic, and the elementary functions.
#include <cmath>
#include <optional>

#include "ops/arguments.h"
#include "ops/elementwise/formulas.h"

namespace isonnx {
namespace {

using enum Opcode;
using enum Formula::Kind;
using Inputs = Formula::Inputs;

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

// Whether the input at `index` is a neutral element that does not broadcast the other. For floats
// x + 0 is not x, since it turns -0 into +0. x + -0 is.
bool is_neutral(Opcode opcode, const Node& node, size_t index, Analysis& analysis) {
  const Tensor* operand = node.constant_input(index);
  if (operand == nullptr || operand->size() != 1) return false;
  const Sizes* other = analysis.input_shape(node, 1 - index);
  if (operand->rank() > (other != nullptr ? other->size() : 0)) return false;
  const double value = real_at(*operand, 0);
  if (opcode == kMul || opcode == kDiv) return value == 1;
  return value == 0 && (!is_float(operand->type()) || std::signbit(value) == (opcode == kAdd));
}

template <Opcode kOpcode>
std::optional<size_t> beside_neutral(const Node& node, Analysis& analysis) {
  if (aligns_by_axis(node)) return std::nullopt;
  if (is_neutral(kOpcode, node, 1, analysis)) return 0;
  const bool commutes = kOpcode == kAdd || kOpcode == kMul;
  if (commutes && is_neutral(kOpcode, node, 0, analysis)) return 1;
  return std::nullopt;
}

constexpr OperatorDef kOperators[] = {
    elementwise("Abs", kArithmetic, unary<kAbs>),
    elementwise("Acos", kReal, unary<kAcos>),
    elementwise("Acosh", kReal, unary<kAcosh>),
    elementwise({.name = "Add",
                 .formula = {kArithmetic, folded<kAdd>},
                 .unchanged_input = beside_neutral<kAdd>}),
    elementwise("Asin", kReal, unary<kAsin>),
    elementwise("Asinh", kReal, unary<kAsinh>),
    elementwise("Atan", kReal, unary<kAtan>),
    elementwise("Atanh", kReal, unary<kAtanh>),
    elementwise("BitShift", kArithmetic, bit_shift),
    elementwise("BitwiseAnd", kArithmetic, folded<kBitwiseAnd>),
    elementwise("BitwiseNot", kArithmetic, unary<kBitwiseNot>),
    elementwise("BitwiseOr", kArithmetic, folded<kBitwiseOr>),
    elementwise("BitwiseXor", kArithmetic, folded<kBitwiseXor>),
    elementwise("Ceil", kArithmetic, unary<kCeil>),
    elementwise("Cos", kReal, unary<kCos>),
    elementwise("Cosh", kReal, unary<kCosh>),
    elementwise({.name = "Div",
                 .formula = {kArithmetic, folded<kDiv>},
                 .unchanged_input = beside_neutral<kDiv>}),
    elementwise("Erf", kReal, unary<kErf>),
    elementwise("Exp", kReal, unary<kExp>),
    elementwise("Floor", kArithmetic, unary<kFloor>),
    elementwise("Log", kReal, unary<kLog>),
    elementwise("Mean", kReal, mean),
    elementwise("Mod", kArithmetic, mod),
    elementwise({.name = "Mul",
                 .formula = {kArithmetic, folded<kMul>},
                 .unchanged_input = beside_neutral<kMul>}),
    elementwise("Neg", kArithmetic, unary<kNeg>),
    elementwise("Pow", kPower, power),
    elementwise("Reciprocal", kReal, reciprocal),
    elementwise("Round", kArithmetic, unary<kRound>),
    elementwise("Sign", kArithmetic, unary<kSign>),
    elementwise("Sin", kReal, unary<kSin>),
    elementwise("Sinh", kReal, unary<kSinh>),
    elementwise("Sqrt", kReal, unary<kSqrt>),
    elementwise({.name = "Sub",
                 .formula = {kArithmetic, folded<kSub>},
                 .unchanged_input = beside_neutral<kSub>}),
    elementwise("Sum", kArithmetic, folded<kAdd>),
    elementwise("Tan", kReal, unary<kTan>),
};

}  // namespace

OperatorTable arithmetic_operators() { return kOperators; }

}  // namespace isonnx
