// Pooling over regions of interest: RoiAlign and MaxRoiPool.
#include <optional>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

// A bin's work is the square of it, whatever the size of the image.
constexpr int64_t kMaxSamplingRatio = 256;

struct Bins {
  int64_t rows;
  int64_t columns;
};

Bins checked_bins(int64_t rows, int64_t columns) {
  if (rows < 1 || columns < 1) {
    fail(ErrorCode::kInvalidModel, "cannot pool to ", rows, " by ", columns, " bins");
  }
  return {rows, columns};
}

Bins aligned_bins(const Node& node) {
  return checked_bins(node.attribute<int64_t>("output_height"),
                      node.attribute<int64_t>("output_width"));
}

Bins max_pooled_bins(const Node& node) {
  const auto& shape = node.attribute<std::vector<int64_t>>("pooled_shape");
  if (shape.size() != 2) fail(ErrorCode::kInvalidModel, "pooled_shape is ", shape);
  return checked_bins(shape[0], shape[1]);
}

// With an alignment, input 2 names each region's image. Otherwise that comes before its corners.
Operator region_pooler(const Node& node, Bins bins,
                       std::optional<RegionProblem::Alignment> alignment) {
  return [bins, alignment, scale = node.attribute<float>("spatial_scale")](Context& context) {
    const Tensor& x = context.input(0);
    const Tensor& rois = context.input(1);
    const int64_t row_length = alignment ? 4 : 5;
    expect_rank(x.shape(), 4, "the input");
    expect_rank(rois.shape(), 2, "rois");
    const int64_t regions = rois.shape()[0];
    expect_shape(rois.shape(), {regions, row_length}, "rois");
    const Tensor& images = alignment ? context.input(2) : rois;
    if (alignment) expect_shape(images.shape(), {regions}, "batch_indices");
    Tensor& y = context.output(0, {regions, x.shape()[1], bins.rows, bins.columns});
    if (y.size() == 0) return;
    const auto image_of = [&](int64_t i) {
      return real_at(images, alignment ? i : i * row_length);
    };
    context.host_kernels().pool_regions({.type = x.type(),
                                         .shape = x.shape(),
                                         .regions = regions,
                                         .bins = {bins.columns, bins.rows},
                                         .scale = scale,
                                         .alignment = alignment,
                                         .image_of = image_of,
                                         .row_length = row_length,
                                         .rows = rois.data(),
                                         .input = x.data(),
                                         .output = y.data()});
  };
}

Operator make_roi_align(const Node& node) {
  const Bins bins = aligned_bins(node);
  const RegionProblem::Alignment rules{
      node.attribute<int64_t>("sampling_ratio"),
      node.version >= 16 && choice_index(node, "coordinate_transformation_mode",
                                         {"half_pixel", "output_half_pixel"}) == 0,
      choice_index(node, "mode", {"avg", "max"}) == 1};
  if (rules.sampling_ratio < 0) {
    fail(ErrorCode::kInvalidModel, "sampling_ratio is ", rules.sampling_ratio);
  }
  if (rules.sampling_ratio > kMaxSamplingRatio) {
    fail(ErrorCode::kUnsupported, "sampling_ratio is ", rules.sampling_ratio, "; the limit is ",
         kMaxSamplingRatio);
  }
  return region_pooler(node, bins, rules);
}

Operator make_max_roi_pool(const Node& node) {
  return region_pooler(node, max_pooled_bins(node), std::nullopt);
}

template <Bins (*kBinsOf)(const Node&)>
MaybeSizes pooled_shape(Inference& at) {
  const Bins bins = kBinsOf(at.node);
  return Sizes{at.size(1, 0), at.size(0, 1), {bins.rows}, {bins.columns}};
}

constexpr OperatorDef kOperators[] = {
    {.name = "MaxRoiPool",
     .shape = pooled_shape<max_pooled_bins>,
     .traits = kWidensHalves,
     .make = make_max_roi_pool},
    {.name = "RoiAlign",
     .shape = pooled_shape<aligned_bins>,
     .traits = kWidensHalves,
     .make = make_roi_align},
};

}  // namespace

OperatorTable roi_operators() { return kOperators; }

}  // namespace isonnx
