#include "ops/sampling/interpolated.h"

#include "ops/tensor_work.h"

namespace isonnx {

ElementType interpolation_type(ElementType type) {
  if (is_float(type)) return compute_type_of(type);
  if (is_integer(type) || type == ElementType::kBool) return ElementType::kFloat64;
  fail(ErrorCode::kUnsupported, "cannot interpolate ", type, " elements; use the nearest mode");
}

Tensor rounded_to(Context& context, const Tensor& reals, ElementType type) {
  if (is_float(type)) return converted(context, reals, type);
  Program round;
  round.type = reals.type();
  round.instructions.push_back({Opcode::kRound, 0, {round.result, round.result, round.result}});
  round.result = {Operand::Kind::kRegister, 0};
  Tensor result = context.scratch(type, reals.shape());
  run_program(context.kernels(), round, {&reals}, result);
  return result;
}

}  // namespace isonnx
