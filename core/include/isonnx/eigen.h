#pragma once

#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/Tensor>

#include <cstdint>
#include <string>
#include <type_traits>

#include "isonnx/error.h"
#include "isonnx/tensor.h"

// Eigen's matrices and tensors as inputs and outputs. A program that includes this links Eigen
// itself, in version 3.4 or later. A view or a borrowed tensor must not outlive what it is made of.
namespace isonnx::eigen {

// The order in which a Tensor holds its elements.
template <typename T>
using RowMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

template <typename T>
constexpr ElementType type_of() {
  static_assert(element_type_of<T>() != ElementType::kUndefined,
                "the elements must be float, double, bool or integers");
  return element_type_of<T>();
}

template <typename Derived>
Shape shape_of(const Eigen::DenseBase<Derived>& matrix) {
  if (Derived::IsVectorAtCompileTime) return {matrix.size()};
  return {matrix.rows(), matrix.cols()};
}

template <typename Array>
Tensor borrow_tensor(const Array& array) {
  static_assert(static_cast<int>(Array::Layout) == Eigen::RowMajor, "the tensor must be RowMajor");
  Shape shape;
  for (int axis = 0; axis < Array::NumIndices; ++axis) shape.push_back(array.dimension(axis));
  return Tensor::borrow(type_of<std::remove_const_t<typename Array::Scalar>>(), shape,
                        array.data());
}

}  // namespace detail

// A row-major matrix as a tensor of two axes, or a vector as one of one, without a copy.
// Throws if there are gaps between the elements, as in most blocks.
template <typename Derived>
Tensor borrow(const Eigen::DenseBase<Derived>& matrix) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "an expression has no memory; use copy_of");
  static_assert(Derived::IsRowMajor || Derived::IsVectorAtCompileTime,
                "a column-major matrix holds its transpose; borrow that, or use copy_of");
  const Derived& x = matrix.derived();
  if ((x.innerSize() > 1 && x.innerStride() != 1) ||
      (x.outerSize() > 1 && x.outerStride() != x.innerSize())) {
    throw Error(ErrorCode::kInvalidArgument,
                "the matrix has gaps between its elements; use copy_of");
  }
  return Tensor::borrow(detail::type_of<typename Derived::Scalar>(), detail::shape_of(matrix),
                        x.data());
}

template <typename T, int kRank, int kOptions, typename Index>
Tensor borrow(const Eigen::Tensor<T, kRank, kOptions, Index>& tensor) {
  return detail::borrow_tensor(tensor);
}

template <typename Plain, int kOptions>
Tensor borrow(const Eigen::TensorMap<Plain, kOptions>& tensor) {
  return detail::borrow_tensor(tensor);
}

// These would be gone before the tensor is read.
template <typename Derived>
Tensor borrow(const Eigen::PlainObjectBase<Derived>&& temporary) = delete;
template <typename T, int kRank, int kOptions, typename Index>
Tensor borrow(const Eigen::Tensor<T, kRank, kOptions, Index>&& temporary) = delete;

// Any matrix or expression, evaluated straight into a tensor that owns its memory.
template <typename Derived>
Tensor copy_of(const Eigen::DenseBase<Derived>& matrix) {
  using T = typename Derived::Scalar;
  Tensor tensor(detail::type_of<T>(), detail::shape_of(matrix));
  Eigen::Map<RowMatrix<T>>(tensor.data<T>(), matrix.rows(), matrix.cols()) =
      matrix.derived().matrix();
  return tensor;
}

// The views throw unless the tensor is on the host and holds elements of type T.

// All elements, in their order.
template <typename T>
Eigen::Map<const Eigen::VectorX<T>> as_vector(const Tensor& tensor) {
  return {tensor.values<T>().data(), static_cast<Eigen::Index>(tensor.size())};
}

// The last axis gives the columns, and all others together the rows.
template <typename T>
Eigen::Map<const RowMatrix<T>> as_matrix(const Tensor& tensor) {
  Shape leading = tensor.shape();
  const int64_t columns = leading.empty() ? 1 : leading.back();
  if (!leading.empty()) leading.pop_back();
  int64_t rows = 1;
  for (const int64_t size : leading) rows *= size;
  return {tensor.values<T>().data(), static_cast<Eigen::Index>(rows),
          static_cast<Eigen::Index>(columns)};
}

// Also throws if the tensor has another rank.
template <typename T, int kRank>
Eigen::TensorMap<const Eigen::Tensor<T, kRank, Eigen::RowMajor>> as_tensor(const Tensor& tensor) {
  if (tensor.rank() != kRank) {
    throw Error(ErrorCode::kShapeMismatch, "the tensor has rank " + std::to_string(tensor.rank()) +
                                               ", not " + std::to_string(kRank));
  }
  Eigen::DSizes<Eigen::Index, kRank> sizes;
  for (int axis = 0; axis < kRank; ++axis)
    sizes[axis] = static_cast<Eigen::Index>(tensor.shape()[axis]);
  return {tensor.values<T>().data(), sizes};
}

}  // namespace isonnx::eigen
