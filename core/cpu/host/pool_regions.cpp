#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "base/charge.h"
#include "base/fail.h"
#include "base/job.h"
#include "cpu/host/cpu_host_kernels.h"
#include "simd/simd.h"

namespace isonnx {
namespace {

using Alignment = RegionProblem::Alignment;

constexpr double kMaxSamplesAlongAxis = 1 << 24;

// The corners of a region are listed as x1, y1, x2, y2.
enum Direction : uint8_t { kAcross, kDown };

// One region, and the planes that it reads and writes.
template <typename T>
struct Roi {
  const T* corners;
  const T* input;
  T* output;
  int64_t channels;
  int64_t size[2];
  Pace& pace;
};

// The samples along one axis that fall on the image. Those outside it count as zeros.
template <typename T>
struct Samples {
  struct Sample {
    int64_t low;
    int64_t high;
    T fraction;
  };
  Table<Sample> inside;
  Table<size_t> bin_starts;
  int64_t per_bin;

  Samples(const RegionProblem& problem, const Alignment& rules, const Roi<T>& region,
          Direction direction) {
    const T shift = rules.half_pixel ? 0.5 : 0;
    const T start = region.corners[direction] * problem.scale - shift;
    T length = (region.corners[direction + 2] * problem.scale - shift) - start;
    if (!rules.half_pixel) length = std::max<T>(length, 1);
    const int64_t bins = problem.bins[direction];
    const T bin_size = length / static_cast<T>(bins);
    const double wanted = rules.sampling_ratio > 0 ? static_cast<double>(rules.sampling_ratio)
                                                   : std::max<T>(std::ceil(bin_size), 0);
    if (!(wanted * static_cast<double>(bins) <= kMaxSamplesAlongAxis)) {
      fail(ErrorCode::kInvalidArgument, "a region needs ", wanted, " samples along each bin");
    }
    per_bin = static_cast<int64_t>(wanted);
    const int64_t size = region.size[direction];
    for (int64_t bin = 0; bin < bins; ++bin) {
      region.pace();
      bin_starts.push_back(inside.size());
      for (int64_t i = 0; i < per_bin && size > 0; ++i) {
        region.pace(4);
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
void align_region(const RegionProblem& problem, const Alignment& rules, const Roi<T>& region) {
  const Samples<T> rows(problem, rules, region, kDown);
  const Samples<T> columns(problem, rules, region, kAcross);
  const int64_t count = std::max<int64_t>(rows.per_bin * columns.per_bin, 1);
  const int64_t width = region.size[kAcross];
  T* output = region.output;
  for (int64_t channel = 0; channel < region.channels; ++channel) {
    const T* plane = region.input + channel * region.size[kDown] * width;
    for (int64_t row = 0; row < problem.bins[kDown]; ++row) {
      for (int64_t column = 0; column < problem.bins[kAcross]; ++column) {
        const auto ys = rows.of_bin(row);
        const auto xs = columns.of_bin(column);
        const bool all_inside = static_cast<int64_t>(ys.size()) * std::ssize(xs) == count;
        T total = rules.takes_max && all_inside ? -std::numeric_limits<T>::infinity() : 0;
        region.pace();
        for (const auto& y : ys) {
          region.pace(1 + 4 * std::ssize(xs));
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

// The pixels from `first` up to, but without, `second`.
template <typename T>
std::pair<int64_t, int64_t> bin_pixels(const RegionProblem& problem, const Roi<T>& region,
                                       Direction direction, int64_t bin) {
  const double start = std::round(region.corners[direction] * problem.scale);
  const double end = std::round(region.corners[direction + 2] * problem.scale);
  const double length = std::max(end - start + 1, 1.0);
  const auto edge = [&](int64_t index) {
    return static_cast<double>(index) * length / static_cast<double>(problem.bins[direction]);
  };
  const auto clamped = [&](double at) {
    const auto size = static_cast<double>(region.size[direction]);
    return static_cast<int64_t>(at > 0 ? std::min(at, size) : 0);
  };
  return {clamped(start + std::floor(edge(bin))), clamped(start + std::ceil(edge(bin + 1)))};
}

template <typename T>
void max_pool_region(const RegionProblem& problem, const Roi<T>& region) {
  const int64_t bins = problem.bins[kDown] * problem.bins[kAcross];
  for (int64_t bin = 0; bin < bins; ++bin) {
    const auto [top, bottom] = bin_pixels(problem, region, kDown, bin / problem.bins[kAcross]);
    const auto [left, right] = bin_pixels(problem, region, kAcross, bin % problem.bins[kAcross]);
    for (int64_t channel = 0; channel < region.channels; ++channel) {
      T best = top < bottom && left < right ? -std::numeric_limits<T>::infinity() : 0;
      T sum = 0;
      region.pace();
      for (int64_t y = top; y < bottom; ++y) {
        region.pace(1 + right - left);
        const T* row = region.input + (channel * region.size[kDown] + y) * region.size[kAcross];
        for (int64_t x = left; x < right; ++x) {
          best = simd::at_least(best, row[x]);
          sum += row[x];
        }
      }
      // That passes over NaN, which the sum does not, and may give either zero.
      for (int64_t y = top; y < bottom && (best == 0 || std::isnan(sum)); ++y) {
        region.pace(1 + right - left);
        const T* row = region.input + (channel * region.size[kDown] + y) * region.size[kAcross];
        for (int64_t x = left; x < right; ++x) best = simd::maximum(best, row[x]);
      }
      region.output[channel * bins + bin] = best;
    }
  }
}

template <typename T>
void pool_region(const RegionProblem& problem, int64_t index, int64_t outputs, Pace& pace) {
  const Shape& shape = problem.shape;
  const double image = problem.image_of(index);
  if (!(image >= 0 && image < static_cast<double>(shape[0]))) {
    fail(ErrorCode::kIndexOutOfRange, "region ", index, " is in image ", image, " of ", shape[0]);
  }
  const T* corners = static_cast<const T*>(problem.rows) + (index + 1) * problem.row_length - 4;
  if (!std::all_of(corners, corners + 4, [](T value) { return std::isfinite(value); })) {
    fail(ErrorCode::kInvalidArgument, "a corner of region ", index, " is not finite");
  }
  const Roi<T> region{corners,
                      static_cast<const T*>(problem.input) +
                          static_cast<int64_t>(image) * shape[1] * shape[2] * shape[3],
                      static_cast<T*>(problem.output) + index * outputs,
                      shape[1],
                      {shape[3], shape[2]},
                      pace};
  if (problem.alignment) return align_region(problem, *problem.alignment, region);
  max_pool_region(problem, region);
}

}  // namespace

void CpuHostKernels::pool_regions(const RegionProblem& problem) {
  auto* pool = problem.type == ElementType::kFloat32 ? pool_region<float> : pool_region<double>;
  const int64_t outputs = problem.shape[1] * problem.bins[kDown] * problem.bins[kAcross];
  threads_.for_ranges(problem.regions, 16 * static_cast<double>(outputs),
                      [&](int64_t begin, int64_t end, int) {
                        for (int64_t i = begin; i < end; ++i) {
                          // One for each region, so that the count does not depend on the ranges.
                          Pace pace;
                          pool(problem, i, outputs, pace);
                          spend_work(pace.rest());
                        }
                      });
}

}  // namespace isonnx
