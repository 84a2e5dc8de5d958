#include <algorithm>
#include <cmath>
#include <span>

#include "base/elements.h"
#include "base/job.h"
#include "cpu/host/cpu_host_kernels.h"
#include "math/cubic.h"

namespace isonnx {
namespace {

using Outside = GridProblem::Outside;

struct Tap {
  int64_t pixel;  // Negative where zeros pad the image.
  double weight;
};

// Exact for magnitudes up to 2^52, without a call.
double floor_of(double x) {
  const auto whole = static_cast<double>(static_cast<int64_t>(x));
  return whole > x ? whole - 1 : whole;
}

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
  [[gnu::always_inline]] void find_taps(const double* point, std::span<const int64_t> extent,
                                        int width, Tap* taps) const {
    taps[0] = {0, 1};
    int64_t count = 1;
#pragma GCC unroll 2
    for (size_t axis = 0; axis < extent.size(); ++axis, count *= width) {
      Tap along[4];
      find_along(point[extent.size() - 1 - axis], extent[axis], width, along);
      for (int64_t i = count; i-- > 0;) {
        const Tap so_far = taps[i];
        for (int t = 0; t < width; ++t) {
          const bool pads = so_far.pixel < 0 || along[t].pixel < 0;
          taps[i * width + t] = {pads ? -1 : so_far.pixel * extent[axis] + along[t].pixel,
                                 so_far.weight * along[t].weight};
        }
      }
    }
  }

  // The usual case has constants in the place of its loops' bounds.
  void find_all(const double* points, int64_t count, const Shape& extent, Tap* taps) const {
    if (width_ == 2 && extent.size() == 2) {
      const int64_t sizes[] = {extent[0], extent[1]};
      for (int64_t i = 0; i < count; ++i) find_taps(points + 2 * i, sizes, 2, taps + 4 * i);
      return;
    }
    const int64_t each = tap_count(extent);
    for (int64_t i = 0; i < count; ++i)
      find_taps(points + i * std::ssize(extent), extent, width_, taps + i * each);
  }

 private:
  double rounded(double value) const { return narrow_ ? static_cast<float>(value) : value; }

  int64_t pixel_at(int64_t position, int64_t size) const {
    return position >= 0 && position < size ? position : pixel_outside(position, size);
  }

  [[gnu::noinline]] int64_t pixel_outside(int64_t position, int64_t size) const {
    if (outside_ == Outside::kZeros || size == 0) return -1;
    if (outside_ == Outside::kBorder || size == 1) return position < 0 ? 0 : size - 1;
    const int64_t period = 2 * (align_corners_ ? size - 1 : size);
    const int64_t phase = normalize_index(position % period, period);
    return phase < size ? phase : period - phase - (align_corners_ ? 0 : 1);
  }

  [[gnu::always_inline]] void find_along(double normalized, int64_t size, int width,
                                         Tap* taps) const {
    const auto length = static_cast<double>(size);
    const double shifted = rounded(normalized + 1);
    double x = align_corners_ ? rounded(shifted / 2 * (length - 1))
                              : rounded(rounded(shifted * length) - 1) / 2;
    x = x > -0x1p52 ? std::min(x, 0x1p52) : -0x1p52;
    const double first = width == 1 ? std::rint(x) : floor_of(x) - (width == 4 ? 1 : 0);
    for (int t = 0; t < width; ++t) {
      const double distance = first + t - x;
      const double weight = width == 4 ? cubic_weight(distance, -0.75) : 1 - std::abs(distance);
      taps[t] = {pixel_at(static_cast<int64_t>(first) + t, size), weight};
    }
  }

  Outside outside_;
  bool align_corners_;
  bool narrow_;
  int width_;  // Taps along each axis.
};

// A run of points in all planes of one image. Complex numbers have two parts.
struct Run {
  const Tap* taps;
  int64_t taps_per_point;
  int64_t points;
  int64_t parts;
  int64_t planes;
  int64_t area;        // Of an input plane.
  int64_t all_points;  // Of an output plane.
  int64_t source;
  int64_t target;
};

// Several planes at once share the work on each tap.
template <typename T, int kPlanes>
void interpolate_planes(const Run& run, const T* input, T* output) {
  const Tap* tap = run.taps;
  for (int64_t point = 0; point < run.points; ++point) {
    T sums[kPlanes] = {};
    for (const Tap* end = tap + run.taps_per_point; tap < end; ++tap) {
      if (tap->pixel < 0) continue;
      const auto weight = static_cast<T>(tap->weight);
      const T* pixel = input + tap->pixel * run.parts;
#pragma GCC unroll 4
      for (int i = 0; i < kPlanes; ++i) sums[i] += weight * pixel[i * run.area * run.parts];
    }
#pragma GCC unroll 4
    for (int i = 0; i < kPlanes; ++i) output[(i * run.all_points + point) * run.parts] = sums[i];
  }
}

template <typename T>
void interpolate_run(const Run& run, const Tensor& x, Tensor& y) {
  for (int64_t part = 0; part < run.parts; ++part) {
    for (int64_t plane = 0; plane < run.planes;) {
      const int64_t count = run.planes - plane >= 4 ? 4 : (run.planes - plane == 3 ? 3 : 1);
      const auto interpolate =
          count == 4 ? interpolate_planes<T, 4>
                     : (count == 3 ? interpolate_planes<T, 3> : interpolate_planes<T, 1>);
      interpolate(run, x.data<T>() + (run.source + plane * run.area) * run.parts + part,
                  y.data<T>() + (run.target + plane * run.all_points) * run.parts + part);
      plane += count;
    }
  }
}

void pick_run(const Run& run, const Tensor& x, Tensor& y) {
  const bool are_words = size_of(x.type()) == 4;
  for (int64_t plane = 0; plane < run.planes; ++plane) {
    const int64_t source = run.source + plane * run.area;
    const int64_t target = run.target + plane * run.all_points;
    for (int64_t point = 0; point < run.points; ++point) {
      const int64_t pixel = run.taps[point].pixel;
      if (pixel >= 0 && are_words)
        y.data<uint32_t>()[target + point] = x.data<uint32_t>()[source + pixel];
      if (pixel >= 0 && !are_words) copy_elements(x, source + pixel, y, target + point, 1);
    }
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
      sampler.find_all(problem.grid + (image * points + first) * std::ssize(extent), count, extent,
                       taps);
      apply({taps, taps_per_point, count, problem.parts, channels, area, points,
             image * channels * area, image * channels * points + first},
            *problem.input, *problem.output);
    }
  };
  spend_work(static_cast<double>(problem.output->size()) * static_cast<double>(taps_per_point));
  threads_.for_ranges(problem.images * runs, 1024 * (static_cast<double>(channels) + 8),
                      sample_runs);
}

}  // namespace isonnx
