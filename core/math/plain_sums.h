#pragma once

#include <cstdint>

namespace isonnx {

// In ascending order, with each product and each sum rounded.
inline double sum_of_products(const double* left, const double* right, int64_t count,
                              double sum = 0) {
  for (int64_t i = 0; i < count; ++i) sum += left[i] * right[i];
  return sum;
}

}  // namespace isonnx
