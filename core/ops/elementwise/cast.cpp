#include "backend/canonical_nan.h"
#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/definition.h"
#include "ops/elementwise/formulas.h"
#include "ops/elementwise/number_text.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

NarrowingRule narrowing_of(const Node& node) {
  NarrowingRule rule;
  rule.saturate = node.attribute_or<int64_t>("saturate", 1) != 0;
  rule.saturate_fnuz_infinity = node.version >= 24;
  if (node.find("round_mode") != nullptr) {
    rule.rounding = choice<NarrowingRule::Rounding>(node, "round_mode", {"up", "down", "nearest"});
  }
  return rule;
}

Operator make_cast(const Node& node) {
  const ElementType from = node.input_type(0);
  const ElementType to = node.output_type(0);
  if (from == to) return [](Context& context) { context.set_output(0, context.input(0)); };
  if (is_complex(from) || is_complex(to)) {
    fail(ErrorCode::kInvalidModel, "cannot cast ", from, " to ", to);
  }
  if (from == ElementType::kString) {
    return [rule = narrowing_of(node)](Context& context) {
      const Tensor& x = context.input(0);
      parse_numbers(context, x, rule, context.output(0, x.shape()));
    };
  }
  if (to == ElementType::kString) {
    return [](Context& context) {
      const Tensor& x = context.input(0);
      print_numbers(context, x, context.output(0, x.shape()));
    };
  }
  Program program;
  program.type = program_type_of(node);
  program.narrowing = narrowing_of(node);
  return [program, to](Context& context) {
    if (pass_cache_on(context, to)) return;
    const Tensor& x = context.input(0);
    run_program(context.kernels(), program, {&x}, context.output(0, x.shape()));
  };
}

// A byte in memory holds only values of its type: a bool is 0 or 1, and narrow integers are
// extended to the whole byte.
uint8_t reinterpreted_byte(uint8_t byte, ElementType type) {
  if (type == ElementType::kBool) return byte != 0;
  const int spare_bits = 8 - bits_of(type);
  const auto raised = static_cast<uint8_t>(byte << spare_bits);
  return is_signed_integer(type) ? static_cast<int8_t>(raised) >> spare_bits : raised >> spare_bits;
}

Operator make_bit_cast(const Node& node) {
  const ElementType from = node.input_type(0);
  const ElementType to = node.output_type(0);
  if (bits_of(from) != bits_of(to) || to == ElementType::kString) {
    fail(ErrorCode::kInvalidModel, "cannot take the ", bits_of(from), " bits of ", from, " for ",
         to);
  }
  return [to](Context& context) {
    const Tensor x = with_canonical_nans(context.input(0));
    if (bits_of(to) >= 8 && to != ElementType::kBool) {
      // A copy, as the new type may need more alignment than the input has.
      context.kernels().copy({ElementType::kUint8,
                              {static_cast<int64_t>(x.byte_size())},
                              x.data(),
                              {1},
                              context.output(0, x.shape()).data(),
                              {1}});
      return;
    }
    auto* y = context.output(0, x.shape()).data<uint8_t>();
    for (int64_t i = 0; i < x.size(); ++i) y[i] = reinterpreted_byte(x.data<uint8_t>()[i], to);
  };
}

Expression cast(const Node& node, Formula::Inputs x) {
  const bool tests = node.output_type(0) == ElementType::kBool;
  return tests && node.input_type(0) != ElementType::kBool ? !!x[0] : x[0];
}

MaybeSizes converted_values(Inference& at) {
  MaybeSizes values = same_values(at);
  const ElementType type = at.node.output_type(0);
  if (!values || type == ElementType::kInt64) return values;
  for (Size& size : *values) {
    if (!size.known()) {
      size = at.analysis.new_integer();
    } else if (type == ElementType::kBool) {
      size.value = size.value != 0 ? 1 : 0;
    } else {
      size.value = static_cast<int32_t>(size.value);
    }
  }
  return values;
}

constexpr OperatorDef kOperators[] = {
    {.name = "BitCast", .shape = same_shape_as<0>, .traits = kNoArithmetic, .make = make_bit_cast},
    elementwise({.name = "Cast",
                 .first_version = 6,
                 .values = converted_values,
                 .formula = {Formula::Kind::kCast, cast},
                 .make = make_cast}),
    {.name = "CastLike",
     .shape = same_shape_as<0>,
     .traits = kPortable,
     .formula = {.kind = Formula::Kind::kCast},
     .make = make_cast},
};

}  // namespace

OperatorTable cast_operators() { return kOperators; }

}  // namespace isonnx
