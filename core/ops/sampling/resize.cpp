// Resize and Upsample, one axis at a time.
#include <algorithm>
#include <cmath>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/sampling/interpolated.h"
#include "ops/sampling/resize_lengths.h"
#include "ops/shape/axes.h"
#include "ops/shape/regions.h"
#include "ops/shape/tensor_argument.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// Shrinking axes go first to last, and then the others last to first. So no step is larger than
// both ends, and the largest steps work on long contiguous runs. If no length changes, there is
// no step.
ResizeAxes in_working_order(const ResizeAxes& axes, const Axes& all, const ResizeRules& rules) {
  ResizeAxes ordered;
  const auto keeps_length = [&](const ResizeAxis& axis) { return axis.keeps_length(rules); };
  if (std::ranges::all_of(axes, keeps_length)) return ordered;
  size_t shrinking = 0;
  for (const int64_t stored : all) {
    for (const ResizeAxis& axis : axes) {
      if (std::cmp_not_equal(axis.axis, stored) || axis.is_identity(rules)) continue;
      checked_length(static_cast<double>(axis.input));
      ordered.insert(shrinking, axis);
      if (axis.output < axis.input) ++shrinking;
    }
  }
  return ordered;
}

bool repeats_evenly(const Tensor& positions, const ResizeAxis& axis) {
  if (axis.output % axis.input != 0) return false;
  const auto* position = positions.data<int32_t>();
  const int64_t count = axis.output / axis.input;
  for (int64_t source = 0; source < axis.input; ++source) {
    for (int64_t i = 0; i < count; ++i) {
      if (*position++ != source) return false;
    }
  }
  return true;
}

Tensor pick_nearest(Context& context, Tensor x, const ResizeAxes& axes, const ResizeRules& rules) {
  // Whole factors are left for one copy at the end, unless its runs would be single elements.
  Shape counts(x.rank(), 1);
  for (const ResizeAxis& axis : axes) {
    const Tensor positions = nearest_positions(context, rules, axis);
    const AxisSplit split = split_at_axes(x.shape(), axis.axis, axis.axis + 1);
    if (split.inner > 1 && repeats_evenly(positions, axis)) {
      counts[axis.axis] = axis.output / axis.input;
      continue;
    }
    Shape shape = x.shape();
    shape[axis.axis] = axis.output;
    x = gathered(context, x, split, positions, shape);
  }
  return repeated(context, x, counts, Repeat::kEach);
}

Tensor interpolate(Context& context, const Tensor& input, const ResizeAxes& axes,
                   const ResizeRules& rules) {
  Tensor x = as_reals(context, input);
  for (const ResizeAxis& axis : axes) {
    const ResizeTaps taps = interpolation_taps(context, rules, axis, x.type());
    const Tensor positions = context.for_kernels(taps.positions);
    const Tensor weights = context.for_kernels(taps.weights);
    Shape shape = x.shape();
    shape[axis.axis] = axis.output;
    Tensor y = context.scratch(x.type(), shape);
    context.kernels().resample({x.type(), split_at_axes(x.shape(), axis.axis, axis.axis + 1),
                                axis.output, positions.shape()[1], positions.data<int32_t>(),
                                weights.data(), x.data(), y.data()});
    x = std::move(y);
  }
  return rounded_to(context, x, input.type());
}

// Overwrites the positions whose coordinate lies outside the input.
void extrapolate(Context& context, Tensor& y, const ResizeAxis& axis, const ResizeRules& rules,
                 const Tensor& value) {
  int64_t first = 0;
  for (int64_t i = 0; i <= axis.output; ++i) {
    const double x = i < axis.output ? axis.coordinate(rules, i) : 0;
    if (!(x >= 0 && x <= static_cast<double>(axis.input - 1))) continue;
    Shape shape = y.shape();
    shape[axis.axis] = i - first;
    fill_region(context.kernels(), shape, value, y,
                Region::dense(y.shape()).advanced(axis.axis, first));
    first = i + 1;
  }
}

ResizeRules rules_of(const Node& node) {
  ResizeRules rules;
  rules.mode = choice<ResizeRules::Mode>(node, "mode", {"nearest", "linear", "cubic"});
  if (node.version < 11) return rules;
  rules.coordinates = choice<ResizeRules::Coordinates>(
      node, "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
       "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  rules.rounding = choice<ResizeRules::Rounding>(
      node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  rules.cubic_a = node.attribute<float>("cubic_coeff_a");
  rules.exclude_outside = node.flag("exclude_outside");
  rules.antialias = node.flag("antialias");
  return rules;
}

class Resize {
 public:
  explicit Resize(const Node& node)
      : rules_(rules_of(node)),
        scales_(node, "scales", scales_input(node)),
        axes_(node, "axes", SIZE_MAX),
        policy_(aspect_policy_of(node)),
        outside_(node.attribute_or("extrapolation_value", 0.0F)),
        channels_last_(node.flag("channels_last")) {}

  void operator()(Context& context) const {
    const Tensor& x = context.input(0);
    const ResizeAxes listed = read_axes(context, x.shape());
    Shape shape = x.shape();
    for (const ResizeAxis& axis : listed) shape[axis.axis] = axis.output;
    if (element_count(shape) == 0) {
      context.output(0, shape);
      return;
    }
    const ResizeAxes axes =
        in_working_order(listed, stored_axes({}, x.rank(), channels_last_), rules_);
    const bool picks = rules_.mode == ResizeRules::Mode::kNearest || axes.empty();
    Tensor y =
        picks ? pick_nearest(context, x, axes, rules_) : interpolate(context, x, axes, rules_);
    if (crops() && !axes.empty()) {
      if (y.data() == x.data()) {
        y = context.scratch(x.type(), shape);
        copy_into(context.kernels(), x, y);
      }
      const Tensor value = element_of(context, x.type(), outside_);
      for (const ResizeAxis& axis : axes) extrapolate(context, y, axis, rules_, value);
    }
    context.set_output(0, std::move(y));
  }

 private:
  bool crops() const { return rules_.coordinates == ResizeRules::Coordinates::kTfCropAndResize; }

  ResizeAxes read_axes(Context& context, const Shape& shape) const {
    ResizeAxes axes;
    for (const int64_t axis : stored_axes(axes_.get(context), shape.size(), channels_last_)) {
      axes.push_back({static_cast<size_t>(axis), shape[axis], shape[axis]});
    }
    if (axes.empty()) return axes;
    // Opset 11 leaves an input out by making it empty.
    const auto has = [&](size_t input) {
      return context.has_input(input) && element_count(context.input_shape(input)) > 0;
    };
    const Tensor* scales = scales_.get(context);
    if ((scales != nullptr && scales->size() > 0) == has(3)) {
      fail(ErrorCode::kInvalidArgument, "exactly one of scales and sizes must be given");
    }
    if (has(3)) {
      apply_sizes(axes, context.host_input(3), policy_);
    } else {
      apply_scales(axes, *scales);
    }
    if (crops() && has(1)) apply_roi(axes, context.host_input(1));
    return axes;
  }

  ResizeRules rules_;
  TensorArgument scales_;
  ListArgument axes_;
  AspectPolicy policy_;
  float outside_;
  bool channels_last_;
};

Operator make_resize(const Node& node) { return Resize(node); }

constexpr OperatorDef kOperators[] = {
    {.name = "Resize",
     .shape = resized_shape,
     .axes = {AxisMap::Kind::kImage},
     .traits = kPortable,
     .make = make_resize},
    {.name = "Upsample",
     .first_version = 7,
     .shape = resized_shape,
     .axes = {AxisMap::Kind::kImage},
     .traits = kPortable,
     .make = make_resize},
};

}  // namespace

OperatorTable resize_operators() { return kOperators; }

}  // namespace isonnx
