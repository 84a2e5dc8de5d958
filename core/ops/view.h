#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "ops/context.h"

// The kernels, called on strided parts of tensors. Portable operators may use all of these.
namespace isonnx {

// Some elements of a tensor, which must outlive the view.
struct View {
  View() = default;
  View(const Tensor& tensor);
  View(Tensor&& temporary) = delete;
  // The tensor's first elements, under another shape.
  View(const Tensor& tensor, const Shape& dense_shape);

  // `count` positions of an axis, from `first` on.
  View range(size_t axis, int64_t first, int64_t count) const;
  // One position of an axis, without that axis.
  View at(size_t axis, int64_t index) const;
  // With two axes in the place of one, whose size is their product.
  View split(size_t axis, int64_t outer, int64_t inner) const;
  // With a new axis, along which the elements repeat.
  View repeated(size_t axis, int64_t count) const;
  View swapped(size_t first_axis, size_t second_axis) const;
  // By NumPy's rule. Throws if that is not possible.
  View broadcast(const Shape& target) const;

  bool is_dense() const;

  ElementType type = ElementType::kUndefined;
  std::byte* data = nullptr;
  Shape shape;
  Strides strides;
};

// Broadcasts the inputs to the output, which must be dense.
void compute(Kernels& kernels, const Program& program, std::span<const View> inputs,
             const View& output);
void compute(Kernels& kernels, const Program& program, std::initializer_list<View> inputs,
             const View& output);

// Between views of one shape and type.
void copy(Kernels& kernels, const View& source, const View& target);
// Between views of one shape. Converts the numbers if the types differ.
void assign(Context& context, const View& source, const View& target);
// A dense scratch tensor.
Tensor copied(Context& context, const View& source, ElementType type);
void clear(Context& context, const View& target);

// output = a * b, for [..., rows, depth] and [..., depth, columns] with equal leading axes.
// The output must be dense. Only the host takes a reading that is not plain.
void multiply(Kernels& kernels, const View& a, const View& b, const View& output,
              const Reading& reading = {});
Matrices matrices_of(const View& view);

}  // namespace isonnx
