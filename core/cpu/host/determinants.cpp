#include <algorithm>
#include <cmath>

#include "base/job.h"
#include "cpu/host/cpu_host_kernels.h"

namespace isonnx {
namespace {

double determinant(double* matrix, size_t size) {
  // The exponent is kept apart, so that only the result can overflow or underflow.
  double mantissa = 1;
  int exponent = 0;
  Pace pace;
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
      pace(static_cast<int64_t>(size - k));
      const double factor = top[k] == 0 ? 0 : row[k] / top[k];
      for (size_t column = k + 1; column < size; ++column) row[column] -= factor * top[column];
    }
  }
  return std::ldexp(mantissa + 0.0, exponent);
}

}  // namespace

void CpuHostKernels::determinants(const DeterminantProblem& problem) {
  const int64_t size = problem.size;
  const auto side = static_cast<double>(size);
  spend_work(static_cast<double>(problem.count) * side * side * side / 3);
  threads_.for_ranges(
      problem.count, 30 + side * side * side / 3, [&](int64_t begin, int64_t end, int) {
        for (int64_t i = begin; i < end; ++i) {
          problem.output[i] =
              determinant(problem.matrices + i * size * size, static_cast<size_t>(size));
        }
      });
}

}  // namespace isonnx
