#include "kernels/canonical_nan.h"
#include "ops/arguments.h"
#include "ops/elementwise/formulas.h"
#include "ops/elementwise/number_text.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

bool is_complex(ElementType type) {
  return type == ElementType::kComplex64 || type == ElementType::kComplex128;
}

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
  program.type = program_type_of(*find_formula("Cast"), node);
  program.narrowing = narrowing_of(node);
  return [program](Context& context) {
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

constexpr OperatorRow kRows[] = {
    {"BitCast", make_bit_cast, kNoArithmetic},
    {.op_type = "Cast", .make = make_cast, .traits = kPortable, .first_version = 6},
    {"CastLike", make_cast, kPortable},
};

}  // namespace

OperatorTable cast_operators() { return kRows; }

}  // namespace isonnx
