#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isonnx/receipt.h"

namespace isonnx {

struct NonFinite {
  std::string op_type;  // Empty for an input of the model.
  std::string node;
  std::string name;
  Shape shape;
  int64_t index;  // Of the first such element.
  double element;
  int64_t count;
};

// Runs a model as it is written, and finds the first value that holds an infinity and the first
// that holds a NaN, among the inputs and then among the nodes' outputs. Masks hold infinities on
// purpose, so the search goes on after one.
std::vector<NonFinite> find_non_finite(const ModelSource& model, SessionOptions options,
                                       const NamedValues& inputs);

}  // namespace isonnx
