// GridSample, and AffineGrid, which makes its grids.

#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/sampling/interpolated.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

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

// The problem has what the attributes say.
void sample_grid(Context& context, GridProblem problem) {
  const Tensor& input = context.input(0);
  const Tensor grid = converted(context, context.input(1), ElementType::kFloat64);
  const Shape shape = sampled_shape(input.shape(), grid.shape());
  Tensor result = context.scratch(input.type(), shape);
  fill_region(context.kernels(), {result.size()}, element_of(context, input.type(), 0), result,
              {0, {1}});
  const bool picks = problem.taps == 1;
  const Tensor x = picks ? input : as_reals(context, input);
  Tensor y = picks ? result : as_reals(context, result);
  problem.images = shape[0];
  problem.channels = shape[1];
  problem.extent = input.shape().slice(2, input.rank());
  problem.points = split_at_axis(shape, 1).inner;
  problem.grid = grid.data<double>();
  problem.parts = is_complex(input.type()) ? 2 : 1;
  problem.input = &x;
  problem.output = &y;
  context.host_kernels().sample_grid(problem);
  context.set_output(0, picks ? y : rounded_to(context, y, input.type()));
}

Operator make_grid_sample(const Node& node) {
  const auto outside =
      choice<GridProblem::Outside>(node, "padding_mode", {"zeros", "border", "reflection"});
  const size_t mode =
      choice_index(node, "mode", {"nearest", "linear", "cubic", "nearest", "bilinear", "bicubic"});
  const GridProblem problem{.taps = 1 << (mode % 3),
                            .outside = outside,
                            .align_corners = node.flag("align_corners"),
                            .rounds_to_float32 = node.input_type(1) != ElementType::kFloat64};
  return [problem](Context& context) { sample_grid(context, problem); };
}

void map_points(const Tensor& theta, const Shape& extent, bool align_corners, Tensor& grid) {
  const auto coordinate = [&](int64_t position, int64_t length) {
    const int64_t span = align_corners ? length - 1 : length;
    return span == 0 ? -1
                     : static_cast<double>(2 * position + 1 - length) / static_cast<double>(span);
  };
  const auto axes = static_cast<int64_t>(extent.size());
  const int64_t width = extent.back();
  Table<double> across(static_cast<size_t>(width));
  for (int64_t x = 0; x < width; ++x) across[x] = coordinate(x, width);
  auto* next = grid.data<double>();
  for (const int64_t line : Paced(grid.size() / axes / width, 4 * width)) {
    double coordinates[3] = {};
    int64_t rest = line;
    for (int64_t i = 1; i < axes; rest /= extent[axes - ++i]) {
      coordinates[i] = coordinate(rest % extent[axes - 1 - i], extent[axes - 1 - i]);
    }
    const double* factors = theta.data<double>() + rest * axes * (axes + 1);
    for (int64_t row = 0; row < axes; ++row, factors += axes + 1) {
      const double slope = factors[0];
      const double second = factors[1] * coordinates[1];
      const double third = axes == 3 ? factors[2] * coordinates[2] : -0.0;
      const double shift = factors[axes];
      for (int64_t x = 0; x < width; ++x) {
        next[x * axes + row] = 0.0 + slope * across[x] + second + third + shift;
      }
    }
    next += width * axes;
  }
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
    if (grid.size() > 0) map_points(theta, extent, align_corners, grid);
    context.set_output(0, converted(context, grid, context.input(0).type()));
  };
}

MaybeSizes grid_sample_shape(Inference& at) {
  const Sizes* either = at.shape(1) != nullptr ? at.shape(1) : at.shape(0);
  if (either == nullptr || either->size() < 3) return std::nullopt;
  const Sizes grid = at.shape(1, either->size());
  Sizes shape{at.size(0, 0), at.size(0, 1)};
  shape.insert(shape.end(), grid.begin() + 1, grid.end() - 1);
  return shape;
}

MaybeSizes affine_grid_shape(Inference& at) {
  const MaybeSizes size = at.items(1);
  if (!size) return std::nullopt;
  Sizes shape = with_axis_replaced(*size, 1, {});
  shape.push_back({std::ssize(*size) - 2});
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "AffineGrid", .shape = affine_grid_shape, .make = make_affine_grid},
    {.name = "GridSample", .shape = grid_sample_shape, .make = make_grid_sample},
};

}  // namespace

OperatorTable grid_sample_operators() { return kOperators; }

}  // namespace isonnx
