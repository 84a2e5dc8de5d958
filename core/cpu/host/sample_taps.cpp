#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "cpu/host/cpu_host_kernels.h"

namespace isonnx {
namespace {

constexpr size_t kMaxAxes = 3;

// The inputs around a point, in row-major order, without those in the padding.
template <typename Real>
class Corners {
 public:
  Corners() = default;
  // `offsets` has one for each axis, `stride` apart.
  Corners(std::span<const WindowAxis> axes, int64_t pixel, int64_t tap, const Real* offsets,
          int64_t stride) {
    Real points[kMaxAxes];
    for (size_t i = axes.size(); i-- > 0; pixel /= axes[i].output, tap /= axes[i].taps) {
      const WindowAxis& axis = axes[i];
      const int64_t regular =
          pixel % axis.output * axis.stride + tap % axis.taps * axis.dilation - axis.pad_begin;
      points[i] = static_cast<Real>(regular) + offsets[static_cast<int64_t>(i) * stride];
    }
    corners_.push_back({0, 1});
    for (size_t i = 0; i < axes.size(); ++i) split(points[i], axes[i].input);
  }

  Real sample(const Real* channel) const {
    Real sum = 0;
    for (const Corner& corner : corners_) sum += corner.weight * channel[corner.position];
    return sum;
  }

 private:
  struct Corner {
    int64_t position;
    Real weight;
  };
  using List = InlineVector<Corner, 1 << kMaxAxes>;

  void split(Real point, int64_t length) {
    const List outer = std::exchange(corners_, {});
    if (!(point > -1 && point < static_cast<Real>(length))) return;
    const Real below = std::floor(point);
    const auto index = static_cast<int64_t>(below);
    const Real fraction = point - below;
    for (const auto& [position, weight] : outer) {
      const int64_t first = position * length + index;
      if (index >= 0 && index < length) corners_.push_back({first, weight * (1 - fraction)});
      if (index + 1 < length) corners_.push_back({first + 1, weight * fraction});
    }
  }

  List corners_;
};

template <typename Real>
void sample_tap(const DeformProblem& problem, int64_t offset_group, int64_t tap) {
  const int64_t taps = problem.taps;
  const int64_t pixels = problem.pixels;
  const int64_t group_channels = problem.group_channels;
  const int64_t channels = problem.channels / problem.offset_groups;
  int64_t area = 1;
  for (const WindowAxis& axis : problem.axes) area *= axis.input;
  const int64_t plane = offset_group * taps + tap;
  const auto* input = static_cast<const Real*>(problem.input);
  const Real* offsets =
      static_cast<const Real*>(problem.offsets) + plane * std::ssize(problem.axes) * pixels;
  const auto* mask = static_cast<const Real*>(problem.mask);
  auto* samples = static_cast<Real*>(problem.samples);
  // A channel takes several pixels before the next one does, which keeps its lines in cache.
  constexpr int64_t kRun = 64;
  Corners<Real> corners[kRun];
  for (int64_t first = 0; first < pixels; first += kRun) {
    const int64_t count = std::min(kRun, pixels - first);
    for (int64_t i = 0; i < count; ++i)
      corners[i] = {problem.axes, first + i, tap, offsets + first + i, pixels};
    for (int64_t c = offset_group * channels; c < (offset_group + 1) * channels; ++c) {
      const int64_t row = (c / group_channels * taps + tap) * group_channels + c % group_channels;
      for (int64_t i = 0; i < count; ++i) {
        const Real factor = mask == nullptr ? 1 : mask[plane * pixels + first + i];
        samples[row * pixels + first + i] = corners[i].sample(input + c * area) * factor;
      }
    }
  }
}

}  // namespace

void CpuHostKernels::sample_taps(const DeformProblem& problem) {
  auto* sample = problem.type == ElementType::kFloat32 ? sample_tap<float> : sample_tap<double>;
  const int64_t samples = problem.pixels * (problem.channels / problem.offset_groups);
  threads_.for_ranges(problem.offset_groups * problem.taps, 5.0 * static_cast<double>(samples),
                      [&](int64_t begin, int64_t end, int) {
                        for (int64_t i = begin; i < end; ++i)
                          sample(problem, i / problem.taps, i % problem.taps);
                      });
}

}  // namespace isonnx
