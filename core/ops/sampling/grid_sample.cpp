// GridSample, and AffineGrid, which makes its grids.
#include <algorithm>
#include <cmath>

#include "ops/arguments.h"
#include "ops/registry.h"
#include "ops/sampling/interpolated.h"
#include "ops/sampling/resize_axis.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

enum class Outside : uint8_t { kZeros, kBorder, kReflection };

struct Tap {
  int64_t pixel;  // Negative where zeros pad the image.
  double weight;
};

class Sampler {
 public:
  explicit Sampler(const Node& node)
      : outside_(choice<Outside>(node, "padding_mode", {"zeros", "border", "reflection"})),
        align_corners_(node.flag("align_corners")),
        narrow_(node.input_type(1) != ElementType::kFloat64),
        width_(
            1 << (choice_index(node, "mode",
                               {"nearest", "linear", "cubic", "nearest", "bilinear", "bicubic"}) %
                  3)) {}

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

Shape sampled_shape(const Shape& input, const Shape& grid) {
  expect_least_rank(input, 3, "the input");
  if (grid.size() != input.size() || grid[0] != input[0] ||
      std::cmp_not_equal(grid.back(), input.size() - 2)) {
    fail(ErrorCode::kShapeMismatch, "a grid of shape ", grid, " cannot sample ", input);
  }
  Shape shape = input.slice(0, 2);
  shape.append(grid.slice(1, grid.size() - 1));
  return shape;
}

void sample_grid(Context& context, const Sampler& sampler) {
  const Tensor& input = context.input(0);
  const Tensor grid = converted(context, context.input(1), ElementType::kFloat64);
  const Shape shape = sampled_shape(input.shape(), grid.shape());
  Tensor result = context.scratch(input.type(), shape);
  fill_region(context.kernels(), {result.size()}, element_of(context, input.type(), 0), result,
              {0, {1}});
  const Tensor x = sampler.is_nearest() ? input : as_reals(context, input);
  Tensor y = sampler.is_nearest() ? result : as_reals(context, result);
  const auto apply = sampler.is_nearest()                ? pick_run
                     : x.type() == ElementType::kFloat32 ? interpolate_run<float>
                                                         : interpolate_run<double>;

  const Shape extent = input.shape().slice(2, input.rank());
  const int64_t area = element_count(extent);
  const int64_t points = split_at_axis(shape, 1).inner;
  const int64_t taps_per_point = sampler.tap_count(extent);
  const int64_t run_length = divide_up(1024, taps_per_point);
  const int64_t runs = result.size() == 0 ? 0 : divide_up(points, run_length);
  const auto sample_runs = [&](int64_t begin, int64_t end, int worker) {
    auto* taps = static_cast<Tap*>(context.threads().scratch(
        worker, static_cast<size_t>(run_length * taps_per_point) * sizeof(Tap)));
    for (int64_t index = begin; index < end; ++index) {
      const int64_t image = index / runs;
      const int64_t first = index % runs * run_length;
      const int64_t count = std::min(run_length, points - first);
      for (int64_t i = 0; i < count; ++i) {
        sampler.find_taps(grid.data<double>() + (image * points + first + i) * grid.shape().back(),
                          extent, taps + i * taps_per_point);
      }
      for (int64_t plane = image * shape[1]; plane < (image + 1) * shape[1]; ++plane) {
        apply({taps, taps_per_point, count, is_complex(input.type()) ? 2 : 1, plane * area,
               plane * points + first},
              x, y);
      }
    }
  };
  context.threads().for_ranges(shape[0] * runs, 1024 * (static_cast<double>(shape[1]) + 8),
                               sample_runs);
  context.set_output(0, sampler.is_nearest() ? y : rounded_to(context, y, input.type()));
}

Operator make_grid_sample(const Node& node) {
  return [sampler = Sampler(node)](Context& context) { sample_grid(context, sampler); };
}

Operator make_affine_grid(const Node& node) {
  return [align_corners = node.flag("align_corners")](Context& context) {
    const Shape size = integer_list(context.input(1));
    if (size.size() != 4 && size.size() != 5) {
      fail(ErrorCode::kInvalidArgument, "size ", size, " must have 4 or 5 entries");
    }
    const Shape extent = size.slice(2, size.size());
    const auto axes = static_cast<int64_t>(extent.size());
    expect_shape(context.input_shape(0), {size[0], axes, axes + 1}, "theta");
    const Tensor theta = converted(context, context.input(0), ElementType::kFloat64);
    Shape shape = size;
    shape.erase(1);
    shape.push_back(axes);
    Tensor grid = context.scratch(ElementType::kFloat64, shape);
    auto* next = grid.data<double>();
    for (int64_t point = 0; point < grid.size() / axes; ++point) {
      double coordinates[3] = {};
      int64_t rest = point;
      for (int64_t i = 0; i < axes; ++i) {
        const int64_t length = extent[axes - 1 - i];
        const int64_t span = align_corners ? length - 1 : length;
        const auto centered = static_cast<double>(2 * (rest % length) + 1 - length);
        coordinates[i] = span == 0 ? -1 : centered / static_cast<double>(span);
        rest /= length;
      }
      const double* factor = theta.data<double>() + rest * axes * (axes + 1);
      for (int64_t row = 0; row < axes; ++row) {
        double sum = 0;
        for (int64_t i = 0; i < axes; ++i) sum += *factor++ * coordinates[i];
        *next++ = sum + *factor++;
      }
    }
    context.set_output(0, converted(context, grid, context.input(0).type()));
  };
}

constexpr OperatorRow kRows[] = {
    {"AffineGrid", make_affine_grid},
    {"GridSample", make_grid_sample},
};

}  // namespace

OperatorTable grid_sample_operators() { return kRows; }

}  // namespace isonnx
