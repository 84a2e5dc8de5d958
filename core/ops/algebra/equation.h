#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/shapes.h"

namespace isonnx {

// One for each axis. A letter is its character code, and the axes that an ellipsis covers count
// down from kMaxRank - 1 for the last one. Labels are thus below kLabelCount.
using Labels = Shape;
inline constexpr size_t kLabelCount = 128;

// Einsum's equation, such as "...ij,jk->...ik".
class Equation {
 public:
  Equation(std::string_view text, size_t inputs);

  // Throws if the term does not fit the shape.
  Labels input_labels(size_t input, const Shape& shape) const;
  // For the largest number of axes that an input's ellipsis covers.
  Labels output_labels(size_t ellipsis_rank) const;

 private:
  // An ellipsis is one '.' in these.
  std::vector<std::string> inputs_;
  std::string output_;
};

}  // namespace isonnx
