#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "cpu/host/cpu_host_kernels.h"
#include "math/cubic.h"

namespace isonnx {
namespace {

using Outside = GridProblem::Outside;

struct Tap {
  int64_t pixel;  // Negative where zeros pad the image.
  double weight;
};

class Sampler {
 public:
  explicit Sampler(const GridProblem& problem)
      : outside_(problem.outside),
        align_corners_(problem.align_corners),
        narrow_(problem.rounds_to_float32),
        width_(problem.taps) {}

  bool is_nearest() const { return width_ == 1; }
  int64_t tap_count(const Shape& extent) const {
    return element_count(Shape(extent.size(), width_));
  }

  // Writes the taps of one point in row-major order. A point lists its last axis first.
  void find_taps(const double* point, const Shape& extent, Tap* taps) const {
    taps[0] = {0, 1};
    int64_t count = 1;
    for (size_t axis = 0; axis < extent.size(); ++axis, count *= width_) {
      Tap along[4];
      find_along(point[extent.size() - 1 - axis], extent[axis], along);
      for (int64_t i = count; i-- > 0;) {
        const Tap so_far = taps[i];
        for (int t = 0; t < width_; ++t) {
          const bool pads = so_far.pixel < 0 || along[t].pixel < 0;
          taps[i * width_ + t] = {pads ? -1 : so_far.pixel * extent[axis] + along[t].pixel,
                                  so_far.weight * along[t].weight};
        }
      }
    }
  }

 private:
  double rounded(double value) const { return narrow_ ? static_cast<float>(value) : value; }

  int64_t pixel_at(int64_t position, int64_t size) const {
    if (position >= 0 && position < size) return position;
    if (outside_ == Outside::kZeros || size == 0) return -1;
    if (outside_ == Outside::kBorder || size == 1) return position < 0 ? 0 : size - 1;
    const int64_t period = 2 * (align_corners_ ? size - 1 : size);
    const int64_t phase = normalize_index(position % period, period);
    return phase < size ? phase : period - phase - (align_corners_ ? 0 : 1);
  }

  void find_along(double normalized, int64_t size, Tap* taps) const {
    const auto length = static_cast<double>(size);
    const double shifted = rounded(normalized + 1);
    double x = align_corners_ ? rounded(shifted / 2 * (length - 1))
                              : rounded(rounded(shifted * length) - 1) / 2;
    x = x > -0x1p52 ? std::min(x, 0x1p52) : -0x1p52;
    const double first = is_nearest() ? std::nearbyint(x) : std::floor(x) - (width_ == 4 ? 1 : 0);
    for (int t = 0; t < width_; ++t) {
      const double distance = first + t - x;
      const double weight = width_ == 4 ? cubic_weight(distance, -0.75) : 1 - std::abs(distance);
      taps[t] = {pixel_at(static_cast<int64_t>(first) + t, size), weight};
    }
  }

  Outside outside_;
  bool align_corners_;
  bool narrow_;
  int width_;  // Taps along each axis.
};

// A run of points in one channel. Complex numbers have two parts.
struct Run {
  const Tap* taps;
  int64_t taps_per_point;
  int64_t points;
  int64_t parts;
  int64_t plane;
  int64_t target;
};

template <typename T>
void interpolate_run(const Run& run, const Tensor& x, Tensor& y) {
  for (int64_t part = 0; part < run.parts; ++part) {
    const T* plane = x.data<T>() + run.plane * run.parts + part;
    T* target = y.data<T>() + run.target * run.parts + part;
    const Tap* tap = run.taps;
    for (int64_t point = 0; point < run.points; ++point) {
      T sum = 0;
      for (const Tap* end = tap + run.taps_per_point; tap < end; ++tap) {
        if (tap->pixel >= 0) sum += static_cast<T>(tap->weight) * plane[tap->pixel * run.parts];
      }
      target[point * run.parts] = sum;
    }
  }
}

void pick_run(const Run& run, const Tensor& x, Tensor& y) {
  for (int64_t point = 0; point < run.points; ++point) {
    const int64_t pixel = run.taps[point].pixel;
    if (pixel >= 0) copy_elements(x, run.plane + pixel, y, run.target + point, 1);
  }
}

}  // namespace

void CpuHostKernels::sample_grid(const GridProblem& problem) {
  const Sampler sampler(problem);
  const auto apply = sampler.is_nearest()                             ? pick_run
                     : problem.input->type() == ElementType::kFloat32 ? interpolate_run<float>
                                                                      : interpolate_run<double>;
  const Shape& extent = problem.extent;
  const int64_t area = element_count(extent);
  const int64_t channels = problem.channels;
  const int64_t points = problem.points;
  const int64_t taps_per_point = sampler.tap_count(extent);
  const int64_t run_length = divide_up(1024, taps_per_point);
  const int64_t runs = problem.output->size() == 0 ? 0 : divide_up(points, run_length);
  const auto sample_runs = [&](int64_t begin, int64_t end, int worker) {
    auto* taps = static_cast<Tap*>(
        threads_.scratch(worker, static_cast<size_t>(run_length * taps_per_point) * sizeof(Tap)));
    for (int64_t index = begin; index < end; ++index) {
      const int64_t image = index / runs;
      const int64_t first = index % runs * run_length;
      const int64_t count = std::min(run_length, points - first);
      for (int64_t i = 0; i < count; ++i) {
        sampler.find_taps(problem.grid + (image * points + first + i) * std::ssize(extent), extent,
                          taps + i * taps_per_point);
      }
      for (int64_t plane = image * channels; plane < (image + 1) * channels; ++plane) {
        apply({taps, taps_per_point, count, problem.parts, plane * area, plane * points + first},
              *problem.input, *problem.output);
      }
    }
  };
  threads_.for_ranges(problem.images * runs, 1024 * (static_cast<double>(channels) + 8),
                      sample_runs);
}

}  // namespace isonnx
