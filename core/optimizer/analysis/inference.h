#pragma once

#include <optional>
#include <span>
#include <vector>

#include "optimizer/analysis/facts.h"

// The rules of the analysis. They may throw for a node that cannot succeed.
// Where they do not know, they give nothing, or a new symbol.
namespace isonnx::optimizer {

// `outputs` has an entry for each output, and at least one.
void infer_shapes(const Node& node, Analysis& analysis, std::span<Facts> outputs);
// For the operators that only move elements.
void infer_moved_shapes(const Node& node, Analysis& analysis, std::span<Facts> outputs);
// Those of the first output.
std::optional<Sizes> infer_values(const Node& node, Analysis& analysis);

Sizes broadcast(const Sizes& left, const Sizes& right, Analysis& analysis);
// The items of a short list, with symbols for those that are not known.
std::optional<Sizes> symbolic_list(const Variable* list, Analysis& analysis);

// The positions from `first` up to, but without, `last`.
struct Range {
  int64_t first;
  int64_t last;
};
// The axes that a Shape node reports.
Range reported_axes(const Node& shape_node, size_t rank);

struct SliceAxis {
  int64_t axis;
  int64_t start;
  int64_t end;
  int64_t step;

  // For a positive step.
  Range within(int64_t length) const;
};
// Nothing unless all of a Slice node's arguments are known and fit together.
std::optional<std::vector<SliceAxis>> slice_axes(const Node& node, size_t rank, Analysis& analysis);

// Nothing unless they are known and valid. A node that reduces nothing gives an empty list.
std::optional<Axes> reduced_axes(const Node& node, size_t rank, Analysis& analysis);
// A Transpose node's permutation, if it is valid and fits the input.
std::optional<Axes> permutation_of(const Node& transpose, Analysis& analysis);

}  // namespace isonnx::optimizer
