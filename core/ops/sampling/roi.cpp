// Pooling over regions of interest: RoiAlign and MaxRoiPool.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "ops/arguments.h"
#include "ops/registry.h"
#include "simd/simd.h"

namespace isonnx {
namespace {

constexpr double kMaxSamplesAlongAxis = 1 << 24;
// A bin's work is the square of it, whatever the size of the image.
constexpr int64_t kMaxSamplingRatio = 256;

// The corners of a region are listed as x1, y1, x2, y2.
enum Direction : uint8_t { kAcross, kDown };

struct Pooled {
  int64_t bins[2];
  float scale;
};

// One region, and the planes that it reads and writes.
template <typename T>
struct Roi {
  const T* corners;
  const T* input;
  T* output;
  int64_t channels;
  int64_t size[2];
};

template <typename T, typename ImageOf, typename Pool>
void pool_regions(Context& context, const Pooled& pooled, int64_t row_length,
                  const ImageOf& image_of, const Pool& pool) {
  const Tensor& x = context.input(0);
  const Tensor& rois = context.input(1);
  const Shape& in = x.shape();
  Tensor& y = context.output(0, {rois.shape()[0], in[1], pooled.bins[kDown], pooled.bins[kAcross]});
  if (y.size() == 0) return;
  const int64_t per_region = y.size() / y.shape()[0];
  const auto pool_range = [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      const double image = image_of(i);
      if (!(image >= 0 && image < static_cast<double>(in[0]))) {
        fail(ErrorCode::kIndexOutOfRange, "region ", i, " is in image ", image, " of ", in[0]);
      }
      const T* corners = rois.data<T>() + (i + 1) * row_length - 4;
      if (!std::all_of(corners, corners + 4, [](T value) { return std::isfinite(value); })) {
        fail(ErrorCode::kInvalidArgument, "a corner of region ", i, " is not finite");
      }
      pool(Roi<T>{corners,
                  x.data<T>() + static_cast<int64_t>(image) * (x.size() / in[0]),
                  y.data<T>() + i * per_region,
                  in[1],
                  {in[3], in[2]}});
    }
  };
  context.threads().for_ranges(y.shape()[0], 16 * static_cast<double>(per_region), pool_range);
}

void check_operands(Context& context, int64_t row_length) {
  expect_rank(context.input_shape(0), 4, "the input");
  expect_rank(context.input_shape(1), 2, "rois");
  expect_shape(context.input_shape(1), {context.input_shape(1)[0], row_length}, "rois");
}

Pooled pooled_of(const Node& node, int64_t rows, int64_t columns) {
  if (rows < 1 || columns < 1) {
    fail(ErrorCode::kInvalidModel, "cannot pool to ", rows, " by ", columns, " bins");
  }
  return {{columns, rows}, node.attribute<float>("spatial_scale")};
}

struct Alignment {
  Pooled pooled;
  int64_t sampling_ratio;
  bool half_pixel;
  bool takes_max;
};

// The samples along one axis that fall on the image. Those outside it count as zeros.
template <typename T>
struct Samples {
  struct Sample {
    int64_t low;
    int64_t high;
    T fraction;
  };
  std::vector<Sample> inside;
  std::vector<size_t> bin_starts;
  int64_t per_bin;

  Samples(const Alignment& rules, const Roi<T>& region, Direction direction) {
    const T shift = rules.half_pixel ? 0.5 : 0;
    const T start = region.corners[direction] * rules.pooled.scale - shift;
    T length = (region.corners[direction + 2] * rules.pooled.scale - shift) - start;
    if (!rules.half_pixel) length = std::max<T>(length, 1);
    const int64_t bins = rules.pooled.bins[direction];
    const T bin_size = length / static_cast<T>(bins);
    const double wanted = rules.sampling_ratio > 0 ? static_cast<double>(rules.sampling_ratio)
                                                   : std::max<T>(std::ceil(bin_size), 0);
    if (!(wanted * static_cast<double>(bins) <= kMaxSamplesAlongAxis)) {
      fail(ErrorCode::kInvalidArgument, "a region needs ", wanted, " samples along each bin");
    }
    per_bin = static_cast<int64_t>(wanted);
    const int64_t size = region.size[direction];
    for (int64_t bin = 0; bin < bins; ++bin) {
      bin_starts.push_back(inside.size());
      for (int64_t i = 0; i < per_bin && size > 0; ++i) {
        const T at = start + static_cast<T>(bin) * bin_size +
                     (static_cast<T>(i) + T(0.5)) * bin_size / static_cast<T>(per_bin);
        if (!(at >= -1 && at <= static_cast<T>(size))) continue;
        const T clamped = std::max<T>(at, 0);
        const int64_t low = std::min(static_cast<int64_t>(clamped), size - 1);
        const int64_t high = std::min(low + 1, size - 1);
        inside.push_back({low, high, high == low ? 0 : clamped - static_cast<T>(low)});
      }
    }
    bin_starts.push_back(inside.size());
  }

  std::span<const Sample> of_bin(int64_t bin) const {
    return {inside.data() + bin_starts[bin], inside.data() + bin_starts[bin + 1]};
  }
};

template <typename T>
void align_region(const Alignment& rules, const Roi<T>& region) {
  const Samples<T> rows(rules, region, kDown);
  const Samples<T> columns(rules, region, kAcross);
  const int64_t count = std::max<int64_t>(rows.per_bin * columns.per_bin, 1);
  const int64_t width = region.size[kAcross];
  T* output = region.output;
  for (int64_t channel = 0; channel < region.channels; ++channel) {
    const T* plane = region.input + channel * region.size[kDown] * width;
    for (int64_t row = 0; row < rules.pooled.bins[kDown]; ++row) {
      for (int64_t column = 0; column < rules.pooled.bins[kAcross]; ++column) {
        const auto ys = rows.of_bin(row);
        const auto xs = columns.of_bin(column);
        const bool all_inside = static_cast<int64_t>(ys.size()) * std::ssize(xs) == count;
        T total = rules.takes_max && all_inside ? -std::numeric_limits<T>::infinity() : 0;
        for (const auto& y : ys) {
          for (const auto& x : xs) {
            const T a = (1 - y.fraction) * (1 - x.fraction) * plane[y.low * width + x.low];
            const T b = (1 - y.fraction) * x.fraction * plane[y.low * width + x.high];
            const T c = y.fraction * (1 - x.fraction) * plane[y.high * width + x.low];
            const T d = y.fraction * x.fraction * plane[y.high * width + x.high];
            if (rules.takes_max) {
              for (const T term : {a, b, c, d}) total = simd::maximum(total, term);
            } else {
              total += a + b + c + d;
            }
          }
        }
        *output++ = rules.takes_max ? total : total / static_cast<T>(count);
      }
    }
  }
}

template <typename T>
Operator align_operator(const Alignment& rules) {
  return [rules](Context& context) {
    check_operands(context, 4);
    const Tensor& images = context.input(2);
    expect_shape(images.shape(), {context.input_shape(1)[0]}, "batch_indices");
    pool_regions<T>(
        context, rules.pooled, 4, [&](int64_t i) { return real_at(images, i); },
        [&](const Roi<T>& region) { align_region(rules, region); });
  };
}

Operator make_roi_align(const Node& node) {
  const Alignment rules{
      pooled_of(node, node.attribute<int64_t>("output_height"),
                node.attribute<int64_t>("output_width")),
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
  return node.input_type(0) == ElementType::kFloat64 ? align_operator<double>(rules)
                                                     : align_operator<float>(rules);
}

// The pixels from `first` up to, but without, `second`.
template <typename T>
std::pair<int64_t, int64_t> bin_pixels(const Pooled& pooled, const Roi<T>& region,
                                       Direction direction, int64_t bin) {
  const double start = std::round(region.corners[direction] * pooled.scale);
  const double end = std::round(region.corners[direction + 2] * pooled.scale);
  const double length = std::max(end - start + 1, 1.0);
  const auto edge = [&](int64_t index) {
    return static_cast<double>(index) * length / static_cast<double>(pooled.bins[direction]);
  };
  const auto clamped = [&](double at) {
    const auto size = static_cast<double>(region.size[direction]);
    return static_cast<int64_t>(at > 0 ? std::min(at, size) : 0);
  };
  return {clamped(start + std::floor(edge(bin))), clamped(start + std::ceil(edge(bin + 1)))};
}

template <typename T>
void max_pool_region(const Pooled& pooled, const Roi<T>& region) {
  const int64_t bins = pooled.bins[kDown] * pooled.bins[kAcross];
  for (int64_t bin = 0; bin < bins; ++bin) {
    const auto [top, bottom] = bin_pixels(pooled, region, kDown, bin / pooled.bins[kAcross]);
    const auto [left, right] = bin_pixels(pooled, region, kAcross, bin % pooled.bins[kAcross]);
    for (int64_t channel = 0; channel < region.channels; ++channel) {
      T best = top < bottom && left < right ? -std::numeric_limits<T>::infinity() : 0;
      for (int64_t y = top; y < bottom; ++y) {
        const T* row = region.input + (channel * region.size[kDown] + y) * region.size[kAcross];
        for (int64_t x = left; x < right; ++x) best = simd::maximum(best, row[x]);
      }
      region.output[channel * bins + bin] = best;
    }
  }
}

template <typename T>
Operator max_pool_operator(const Pooled& pooled) {
  return [pooled](Context& context) {
    check_operands(context, 5);
    const Tensor& rois = context.input(1);
    pool_regions<T>(
        context, pooled, 5, [&](int64_t i) { return real_at(rois, 5 * i); },
        [&](const Roi<T>& region) { max_pool_region(pooled, region); });
  };
}

Operator make_max_roi_pool(const Node& node) {
  const auto& shape = node.attribute<std::vector<int64_t>>("pooled_shape");
  if (shape.size() != 2) fail(ErrorCode::kInvalidModel, "pooled_shape is ", shape);
  const Pooled pooled = pooled_of(node, shape[0], shape[1]);
  return node.input_type(0) == ElementType::kFloat64 ? max_pool_operator<double>(pooled)
                                                     : max_pool_operator<float>(pooled);
}

constexpr OperatorRow kRows[] = {
    {"MaxRoiPool", make_max_roi_pool, kWidensHalves},
    {"RoiAlign", make_roi_align, kWidensHalves},
};

}  // namespace

OperatorTable roi_operators() { return kRows; }

}  // namespace isonnx
