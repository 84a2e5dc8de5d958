#include "ops/tensor_work.h"

#include <cmath>

namespace isonnx {
namespace {

// Whether the axes that are longer than 1 stay in their order.
bool keeps_order(const Shape& shape, std::span<const int64_t> permutation) {
  int64_t last = -1;
  for (const int64_t axis : permutation) {
    if (shape[axis] == 1) continue;
    if (axis < last) return false;
    last = axis;
  }
  return true;
}

}  // namespace

void run_program(Kernels& kernels, const Program& program, std::span<const Tensor* const> inputs,
                 Tensor& output) {
  ElementwiseProblem problem;
  problem.program = &program;
  problem.shape = output.shape();
  for (const Tensor* input : inputs) {
    problem.inputs.push_back(
        {input->data(), input->type(), broadcast_strides(input->shape(), output.shape())});
  }
  problem.output = output.data();
  problem.output_type = output.type();
  kernels.elementwise(problem);
}

void run_program(Kernels& kernels, const Program& program,
                 std::initializer_list<const Tensor*> inputs, Tensor& output) {
  run_program(kernels, program, std::span(inputs), output);
}

void convert_into(Kernels& kernels, const Tensor& source, Tensor& target) {
  Program cast;
  const bool widens_exactly =
      bits_of(source.type()) <= 16 && target.type() == ElementType::kFloat32;
  cast.type = widens_exactly ? ElementType::kFloat32 : compute_type_of(source.type());
  run_program(kernels, cast, {&source}, target);
}

Tensor converted(Context& context, const Tensor& source, ElementType type) {
  if (source.type() == type) return source;
  Tensor target = context.scratch(type, source.shape());
  convert_into(context.kernels(), source, target);
  return target;
}

void fill(Kernels& kernels, Tensor& target, double value) {
  // The conversion to the target's type then rounds once.
  Program constant;
  const bool fits_float32 = static_cast<float>(value) == value;
  constant.type = fits_float32 ? ElementType::kFloat32 : ElementType::kFloat64;
  constant.constants.push_back({.real = value});
  constant.result = {Operand::Kind::kConstant, 0};
  run_program(kernels, constant, {}, target);
}

bool has_finite_sum(Kernels& host, const Tensor& tensor) {
  const auto is_finite = [&](auto sum) {
    host.reduce({Reduction::kSum, tensor.type(), {1, tensor.size(), 1}, tensor.data(), &sum});
    return std::isfinite(sum);
  };
  if (tensor.type() == ElementType::kFloat64) return is_finite(0.0);
  return tensor.type() == ElementType::kFloat32 && is_finite(0.0f);
}

void copy_into(Kernels& kernels, const Tensor& source, Tensor& target) {
  kernels.copy({source.type(), {source.size()}, source.data(), {1}, target.data(), {1}});
}

void transpose_into(Kernels& kernels, const Tensor& source, std::span<const int64_t> permutation,
                    Tensor& target) {
  const Shape shape = permuted(source.shape(), permutation);
  kernels.copy({source.type(), shape, source.data(),
                permuted(dense_strides(source.shape()), permutation), target.data(),
                dense_strides(shape)});
}

Tensor transposed(Context& context, const Tensor& source, std::span<const int64_t> permutation) {
  const Shape shape = permuted(source.shape(), permutation);
  if (keeps_order(source.shape(), permutation)) return source.reshaped(shape);
  Tensor target = context.scratch(source.type(), shape);
  transpose_into(context.kernels(), source, permutation, target);
  return target;
}

Axes to_channels_last(size_t rank) {
  Axes permutation{0};
  for (size_t axis = 2; axis < rank; ++axis) permutation.push_back(static_cast<int64_t>(axis));
  permutation.push_back(1);
  return permutation;
}

Axes to_channels_first(size_t rank) {
  Axes permutation{0, static_cast<int64_t>(rank) - 1};
  for (size_t axis = 1; axis + 1 < rank; ++axis) permutation.push_back(static_cast<int64_t>(axis));
  return permutation;
}

}  // namespace isonnx
