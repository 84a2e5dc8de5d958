#include <algorithm>
#include <cmath>
#include <string_view>

#include "math/formats.h"
#include "ops/elementwise/formulas.h"

namespace isonnx {
namespace {

using enum Opcode;
using enum Formula::Kind;
using Inputs = Formula::Inputs;

double real(const Node& node, std::string_view attribute) {
  return node.attribute<float>(attribute);
}

Expression where_negative(Expression x, Expression replacement) {
  return replacement.apply(kIfNegative, x);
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

constexpr VendorSchema kQuickGelu{.inputs = "X:T",
                                  .outputs = "Y:T",
                                  .attributes = "alpha:float=1.702",
                                  .types = "T=float,float16,bfloat16,double"};

constexpr OperatorDef kOperators[] = {
    elementwise("Celu", kReal, celu),
    elementwise("Elu", kReal, elu),
    elementwise("HardSigmoid", kReal, hard_sigmoid),
    elementwise("HardSwish", kReal, hard_swish),
    elementwise("LeakyRelu", kReal, leaky_relu),
    elementwise("Mish", kReal, mish),
    elementwise("PRelu", kArithmetic, prelu),
    elementwise("Relu", kChoice, relu),
    elementwise("Selu", kReal, selu),
    elementwise("Shrink", kArithmetic, shrink),
    elementwise("Sigmoid", kReal, unary<kSigmoid>),
    elementwise("Softplus", kReal, unary<kSoftplus>),
    elementwise("Softsign", kReal, softsign),
    elementwise("Swish", kReal, swish),
    elementwise("Tanh", kReal, unary<kTanh>),
    elementwise("ThresholdedRelu", kReal, thresholded_relu),
    elementwise({.name = "QuickGelu",
                 .domain = kMicrosoftDomain,
                 .schema = &kQuickGelu,
                 .formula = {kReal, swish}}),
};

}  // namespace

OperatorTable activation_operators() { return kOperators; }

}  // namespace isonnx
