#pragma once

#include <cstddef>
#include <optional>

#include "base/shapes.h"
#include "graph/facts.h"
#include "ops/context.h"

// The axes that nodes name.
namespace isonnx {

// The listed axes of [N, C, ...], or else all of them, numbered as the tensor stores them.
Axes stored_axes(const std::optional<Axes>& listed, size_t rank, bool channels_last);

// The axes whose sizes a Shape node gives.
class ReportedAxes {
 public:
  explicit ReportedAxes(const Node& node)
      : start_(node.attribute_or<int64_t>("start", 0)),
        end_(node.attribute_or<int64_t>("end", kMaxRank)) {}

  Axes of_rank(size_t rank) const;
  // Makes output 0 of these sizes of the shape.
  void write_output(Context& context, const Shape& shape) const;

 private:
  int64_t start_;
  int64_t end_;
};

// A Transpose node's permutation, if it is valid and fits the input.
std::optional<Axes> permutation_of(const Node& transpose, Analysis& analysis);

}  // namespace isonnx
