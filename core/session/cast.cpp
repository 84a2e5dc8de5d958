#include "session/cast.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/os/float_environment.h"
#include "cpu/convert.h"
#include "cpu/instruction_set.h"

namespace isonnx {

Tensor cast_tensor(const Tensor& tensor, ElementType to) {
  using enum ElementType;
  const ElementType from = tensor.type();
  const auto is_real = [](ElementType type) {
    return is_float(type) || is_integer(type) || type == kBool;
  };
  if (!is_real(from) || !is_real(to)) {
    fail(ErrorCode::kInvalidArgument, "cannot convert ", from, " to ", to);
  }
  const StandardFloatEnvironment environment;
  const LaneKernels& lanes = find_instruction_set("").lanes();
  const ElementType integers = from == kUint64 ? kUint64 : kInt64;
  Tensor exact = allocate_tensor(is_float(from) ? kFloat64 : integers, tensor.shape());
  const auto count = static_cast<size_t>(tensor.size());
  convert_to_program_type(lanes, from, tensor.data(), exact.type(), exact.data(), count);
  if (to == exact.type()) return exact;
  Tensor result = allocate_tensor(to, tensor.shape());
  convert_from_program_type(lanes, exact.type(), exact.data(), to, result.data(), count, {});
  return result;
}

}  // namespace isonnx
