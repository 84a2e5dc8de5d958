#include <algorithm>
#include <cmath>

#include "ops/arguments.h"
#include "ops/registry.h"
#include "ops/view.h"

namespace isonnx {
namespace {

// Gaussian elimination with partial pivoting, which overwrites the matrix.
double determinant(double* matrix, size_t size) {
  // The exponent is kept apart, so that only the result can overflow or underflow.
  double mantissa = 1;
  int exponent = 0;
  for (size_t k = 0; k < size; ++k) {
    double* const top = matrix + k * size;
    double* const end = matrix + size * size;
    double* pivot = top;
    for (double* row = top + size; row != end; row += size) {
      if (std::abs(row[k]) > std::abs(pivot[k]) || std::isnan(row[k])) pivot = row;
    }
    if (pivot != top) {
      std::swap_ranges(top + k, top + size, pivot + k);
      mantissa = -mantissa;
    }
    int shifts[2] = {};
    mantissa = std::frexp(mantissa * std::frexp(top[k], &shifts[0]), &shifts[1]);
    if (std::isfinite(mantissa)) exponent += shifts[0] + shifts[1];
    for (double* row = top + size; row != end; row += size) {
      const double factor = top[k] == 0 ? 0 : row[k] / top[k];
      for (size_t column = k + 1; column < size; ++column) row[column] -= factor * top[column];
    }
  }
  return std::ldexp(mantissa + 0.0, exponent);
}

Operator make_det(const Node& /*node*/) {
  return [](Context& context) {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 2, "X");
    const int64_t size = x.shape().back();
    if (x.shape()[x.rank() - 2] != size) {
      fail(ErrorCode::kShapeMismatch, "X must hold square matrices, but has shape ", x.shape());
    }
    const Tensor& y = context.output(0, x.shape().slice(0, x.rank() - 2));
    Tensor matrices = copied(context, x, ElementType::kFloat64);
    Tensor results = context.scratch(ElementType::kFloat64, y.shape());
    const auto side = static_cast<double>(size);
    context.threads().for_ranges(
        y.size(), 30 + side * side * side / 3, [&](int64_t begin, int64_t end, int) {
          for (int64_t i = begin; i < end; ++i) {
            results.data<double>()[i] =
                determinant(matrices.data<double>() + i * size * size, static_cast<size_t>(size));
          }
        });
    assign(context, results, y);
  };
}

constexpr OperatorRow kRows[] = {{"Det", make_det, kWidensHalves}};

}  // namespace

OperatorTable det_operators() { return kRows; }

}  // namespace isonnx
