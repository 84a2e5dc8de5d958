#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/inference.h"
#include "ops/sampling/resize_axis.h"

// What the inputs of a Resize say about the output's lengths.
namespace isonnx {

using ResizeAxes = InlineVector<ResizeAxis, kMaxRank>;

enum class AspectPolicy : uint8_t { kStretch, kNotLarger, kNotSmaller };

AspectPolicy aspect_policy_of(const Node& node);

inline size_t scales_input(const Node& node) { return node.version < 11 ? 1 : 2; }

// Throws if it is too long for a table of positions.
int64_t checked_length(double length);

// Each takes a host tensor with one entry for each axis, or two for the region.
void apply_scales(ResizeAxes& axes, const Tensor& scales);
void apply_sizes(ResizeAxes& axes, const Tensor& sizes, AspectPolicy policy);
void apply_roi(ResizeAxes& axes, const Tensor& roi);

MaybeSizes resized_shape(Inference& at);

}  // namespace isonnx
