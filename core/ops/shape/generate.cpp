// Operators that make tensors by a rule.
#include <algorithm>
#include <cmath>

#include "math/formats.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Tensor& filled_output(Context& context, const Shape& shape, const Tensor& element) {
  Tensor& y = context.output(0, shape);
  fill_region(context.kernels(), {y.size()}, element, y, {0, {1}});
  return y;
}

Operator make_constant_of_shape(const Node& node) {
  const Tensor value = node.attribute_or("value", Tensor(ElementType::kFloat32, {}));
  if (value.size() != 1 || value.type() != node.output_type(0)) {
    fail(ErrorCode::kInvalidModel, "value must be one ", node.output_type(0), ", but is ",
         value.type(), " of shape ", value.shape());
  }
  return [value](Context& context) {
    filled_output(context, integer_list(context.host_input(0)), context.for_kernels(value));
  };
}

int64_t integer_range_length(int64_t start, int64_t limit, int64_t delta) {
  if (delta == 0) fail(ErrorCode::kInvalidArgument, "delta is 0");
  // The distance may need all 64 bits.
  const auto step = static_cast<uint64_t>(delta);
  const uint64_t distance = static_cast<uint64_t>(limit) - static_cast<uint64_t>(start);
  uint64_t count = 0;
  if (delta > 0 && limit > start) count = (distance - 1) / step + 1;
  if (delta < 0 && limit < start) count = (-distance - 1) / -step + 1;
  return static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX));
}

int64_t real_range_length(double start, double limit, double delta) {
  const double count = std::ceil((limit - start) / delta);
  if (delta == 0 || !(count < 0x1p62)) {
    fail(ErrorCode::kInvalidArgument, "cannot count from ", start, " to ", limit, " by ", delta);
  }
  return static_cast<int64_t>(std::max(count, 0.0));
}

Tensor integer_range(Context& context) {
  const int64_t start = scalar_integer(context.host_input(0), "start");
  const int64_t limit = scalar_integer(context.host_input(1), "limit");
  const int64_t delta = scalar_integer(context.host_input(2), "delta");
  Tensor range = context.scratch(ElementType::kInt64, {integer_range_length(start, limit, delta)});
  const auto first = static_cast<uint64_t>(start);
  const auto step = static_cast<uint64_t>(delta);
  const auto count = static_cast<uint64_t>(range.size());
  auto* values = range.data<uint64_t>();
  for (const uint64_t i : Paced(static_cast<int64_t>(count))) values[i] = first + i * step;
  return range;
}

Tensor real_range(Context& context, bool narrow) {
  const double start = scalar_real(context.host_input(0), "start");
  const double limit = scalar_real(context.host_input(1), "limit");
  const double delta = scalar_real(context.host_input(2), "delta");
  Tensor range = context.scratch(ElementType::kFloat64, {real_range_length(start, limit, delta)});
  auto* values = range.data<double>();
  for (const int64_t i : Paced(range.size())) values[i] = start + static_cast<double>(i) * delta;
  return narrow ? converted(context, range, ElementType::kFloat32) : range;
}

Operator make_range(const Node& node) {
  const ElementType type = node.input_type(0);
  const auto stash = node.attribute_or<int64_t>("stash_type", 1);
  const auto wide = static_cast<int64_t>(ElementType::kFloat64);
  if (is_half(type) && stash != 1 && stash != wide) {
    fail(ErrorCode::kUnsupported, "stash_type ", stash, " is neither float32 nor float64");
  }
  const bool narrow = is_half(type) ? stash != wide : type == ElementType::kFloat32;
  return [type, narrow](Context& context) {
    const Tensor range = is_float(type) ? real_range(context, narrow) : integer_range(context);
    context.set_output(0, converted(context, range, type));
  };
}

Operator make_eye_like(const Node& node) {
  return [type = node.output_type(0), k = node.attribute<int64_t>("k")](Context& context) {
    const Shape& shape = context.input_shape(0);
    expect_rank(shape, 2, "the input");
    Tensor& y = filled_output(context, shape, element_of(context, type, 0));
    if (y.size() == 0 || k <= -shape[0] || k >= shape[1]) return;
    const int64_t row = std::max<int64_t>(-k, 0);
    const int64_t column = std::max<int64_t>(k, 0);
    fill_region(context.kernels(), {std::min(shape[0] - row, shape[1] - column)},
                element_of(context, type, 1), y, {row * shape[1] + column, {shape[1] + 1}});
  };
}

Operator make_one_hot(const Node& node) {
  return [axis = node.attribute<int64_t>("axis"), wraps = node.version >= 11](Context& context) {
    const Tensor& given = context.input(0);
    const Tensor indices = converted(context, given, ElementType::kInt64);
    const int64_t depth =
        scalar_integer(converted(context, context.input(1), indices.type()), "depth");
    if (depth < 0) fail(ErrorCode::kInvalidArgument, "depth is ", depth);
    const Tensor& values = context.input(2);
    expect_shape(values.shape(), {2}, "values");

    Shape shape = indices.shape();
    const size_t index = normalize_axis(axis, shape.size() + 1);
    shape.insert(index, depth);
    Tensor& y = filled_output(context, shape, values);
    const int64_t inner = split_at_axes(shape, index, index + 1).inner;
    const int64_t lowest = wraps && given.type() != ElementType::kUint64 ? -depth : 0;
    for (const int64_t i : Paced(indices.size(), 4)) {
      const int64_t hot = indices.data<int64_t>()[i];
      if (hot < lowest || hot >= depth) continue;
      const int64_t position = (i / inner * depth + normalize_index(hot, depth)) * inner;
      copy_elements(values, 1, y, position + i % inner, 1);
    }
  };
}

Operator make_trilu(const Node& node) {
  return [upper = node.flag("upper")](Context& context) {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 2, "the input");
    const auto [matrices, rows, columns] = split_at_axis(x.shape(), -2);
    const int64_t given = context.has_input(1) ? scalar_integer(context.host_input(1), "k") : 0;
    const int64_t k = std::clamp(given, -rows, columns);
    Tensor& y = filled_output(context, x.shape(), element_of(context, x.type(), 0));
    if (y.size() == 0) return;
    for (const int64_t row : Paced(matrices * rows, 4)) {
      const int64_t diagonal = row % rows + k;
      const int64_t first = upper ? std::clamp<int64_t>(diagonal, 0, columns) : 0;
      const int64_t last = upper ? columns : std::clamp<int64_t>(diagonal + 1, 0, columns);
      copy_elements(x, row * columns + first, y, row * columns + first, last - first);
    }
  };
}

MaybeSizes listed_shape(Inference& at) { return at.items(0); }

MaybeSizes range_shape(Inference& at) {
  if (is_float(at.node.input_type(0))) {
    double bounds[3];
    for (size_t i = 0; i < 3; ++i) {
      const Tensor* constant = at.node.constant_input(i);
      if (constant == nullptr) return at.unknown(1);
      bounds[i] = scalar_real(*constant, "a bound");
    }
    return Sizes{{real_range_length(bounds[0], bounds[1], bounds[2])}};
  }
  const Sizes bounds{at.integer(0), at.integer(1), at.integer(2)};
  if (const auto numbers = numbers_of(bounds)) {
    return Sizes{{integer_range_length((*numbers)[0], (*numbers)[1], (*numbers)[2])}};
  }
  const bool counts_to_size = bounds[0].is(0) && bounds[2].is(1) && !bounds[1].may_be_negative;
  return counts_to_size ? Sizes{bounds[1]} : at.unknown(1);
}

MaybeSizes one_hot_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape) return std::nullopt;
  Size depth = at.unknown();
  if (is_integer(at.node.input_type(1))) {
    depth = at.integer(1);
  } else if (const Tensor* given = at.node.constant_input(1)) {
    depth = {math::convert<int64_t>(scalar_real(*given, "depth"))};
  }
  const size_t axis = normalize_axis(at.node.attribute<int64_t>("axis"), shape->size() + 1);
  shape->insert(shape->begin() + static_cast<ptrdiff_t>(axis), depth);
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "ConstantOfShape",
     .shape = listed_shape,
     .traits = kMoves,
     .make = make_constant_of_shape},
    {.name = "EyeLike", .shape = same_shape_as<0>, .traits = kMoves, .make = make_eye_like},
    {.name = "OneHot", .shape = one_hot_shape, .traits = kNoArithmetic, .make = make_one_hot},
    {.name = "Range", .shape = range_shape, .make = make_range},
    {.name = "Trilu", .shape = same_shape_as<0>, .traits = kNoArithmetic, .make = make_trilu},
};

}  // namespace

OperatorTable generate_operators() { return kOperators; }

}  // namespace isonnx
