#include "ops/sampling/interpolated.h"

#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {

Tensor as_reals(Context& context, const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (type == ElementType::kString) {
    fail(ErrorCode::kInvalidArgument, "strings cannot be interpolated; use the nearest mode");
  }
  if (is_complex(type)) return with_parts_apart(tensor);
  return converted(context, tensor, is_float(type) ? compute_type_of(type) : ElementType::kFloat64);
}

Tensor rounded_to(Context& context, const Tensor& reals, ElementType type) {
  if (is_complex(type)) return with_parts_joined(reals, type);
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
