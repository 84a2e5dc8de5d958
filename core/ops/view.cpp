#include "ops/view.h"

#include <utility>

#include "ops/tensor_work.h"

namespace isonnx {

View::View(const Tensor& tensor) : View(tensor, tensor.shape()) {}

View::View(const Tensor& tensor, const Shape& dense_shape)
    : type(tensor.type()),
      data(static_cast<std::byte*>(tensor.storage().get())),
      shape(dense_shape),
      strides(dense_strides(dense_shape)) {}

View View::range(size_t axis, int64_t first, int64_t count) const {
  View part = *this;
  part.data += static_cast<size_t>(first * strides[axis]) * size_of(type);
  part.shape[axis] = count;
  return part;
}

View View::at(size_t axis, int64_t index) const {
  View part = range(axis, index, 1);
  part.shape.erase(axis);
  part.strides.erase(axis);
  return part;
}

View View::split(size_t axis, int64_t outer, int64_t inner) const {
  View parts = repeated(axis, outer);
  parts.strides[axis] = inner * strides[axis];
  parts.shape[axis + 1] = inner;
  return parts;
}

View View::repeated(size_t axis, int64_t count) const {
  View copies = *this;
  copies.shape.insert(axis, count);
  copies.strides.insert(axis, 0);
  return copies;
}

View View::swapped(size_t first_axis, size_t second_axis) const {
  View turned = *this;
  std::swap(turned.shape[first_axis], turned.shape[second_axis]);
  std::swap(turned.strides[first_axis], turned.strides[second_axis]);
  return turned;
}

View View::broadcast(const Shape& target) const {
  View wide = *this;
  wide.shape = target;
  wide.strides = broadcast_strides(shape, target);
  for (size_t back = 1; back <= shape.size(); ++back) {
    const size_t axis = shape.size() - back;
    wide.strides[target.size() - back] = shape[axis] == 1 ? 0 : strides[axis];
  }
  return wide;
}

bool View::is_dense() const {
  Shape merged = shape;
  Strides steps = strides;
  Strides* const lists[] = {&steps};
  merge_axes(merged, lists);
  return steps == Strides{1};
}

void compute(Kernels& kernels, const Program& program, std::span<const View> inputs,
             const View& output) {
  ElementwiseProblem problem;
  problem.program = &program;
  problem.shape = output.shape;
  for (const View& input : inputs) {
    const bool fits = input.shape == output.shape;
    problem.inputs.push_back(
        {input.data, input.type, fits ? input.strides : input.broadcast(output.shape).strides});
  }
  problem.output = output.data;
  problem.output_type = output.type;
  kernels.elementwise(problem);
}

void compute(Kernels& kernels, const Program& program, std::initializer_list<View> inputs,
             const View& output) {
  compute(kernels, program, std::span(inputs), output);
}

void copy(Kernels& kernels, const View& source, const View& target) {
  kernels.copy(
      {source.type, target.shape, source.data, source.strides, target.data, target.strides});
}

void assign(Context& context, const View& source, const View& target) {
  if (element_count(target.shape) == 0) return;
  if (source.type == target.type) {
    copy(context.kernels(), source, target);
  } else if (target.is_dense()) {
    Program cast;
    cast.type = compute_type_of(source.type);
    compute(context.kernels(), cast, {source}, target);
  } else {
    const Tensor numbers = copied(context, source, target.type);
    assign(context, numbers, target);
  }
}

Tensor copied(Context& context, const View& source, ElementType type) {
  Tensor target = context.scratch(type, source.shape);
  assign(context, source, target);
  return target;
}

void clear(Context& context, const View& target) {
  if (element_count(target.shape) == 0) return;
  Tensor zero = context.scratch(target.type, {});
  fill(context.kernels(), zero, 0);
  assign(context, View(zero).broadcast(target.shape), target);
}

Matrices matrices_of(const View& view) {
  const size_t rank = view.shape.size() - 2;
  return {view.data, view.strides[rank], view.strides[rank + 1], view.strides.slice(0, rank)};
}

void multiply(Kernels& kernels, const View& a, const View& b, const View& output,
              const Reading& reading) {
  size_t rank = a.shape.size() - 2;
  GemmProblem problem{a.type,         a.shape.slice(0, rank), a.shape[rank], b.shape.back(),
                      a.shape.back(), matrices_of(a),         matrices_of(b)};
  problem.b_reading = reading;
  problem.output = output.data;
  // Matrices that share their b become more rows of one matrix, so that b is read once.
  while (rank-- > 0 && (b.strides[rank] == 0 || a.shape[rank] == 1)) {
    if (problem.rows == 1) problem.a.row_stride = a.strides[rank];
    if (a.shape[rank] != 1 && a.strides[rank] != problem.rows * problem.a.row_stride) break;
    problem.rows *= a.shape[rank];
    problem.batch.pop_back();
    problem.a.batch_strides.pop_back();
    problem.b.batch_strides.pop_back();
  }
  kernels.gemm(problem);
}

}  // namespace isonnx
