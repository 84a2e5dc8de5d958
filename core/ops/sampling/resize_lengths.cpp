#include "ops/sampling/resize_lengths.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "ops/arguments.h"
#include "ops/shape/axes.h"
#include "ops/shape/tensor_argument.h"

namespace isonnx {
namespace {

void expect_count(const Tensor& list, size_t count, std::string_view what) {
  expect_shape(list.shape(), {static_cast<int64_t>(count)}, what);
}

}  // namespace

AspectPolicy aspect_policy_of(const Node& node) {
  if (node.version < 18) return AspectPolicy::kStretch;
  return choice<AspectPolicy>(node, "keep_aspect_ratio_policy",
                              {"stretch", "not_larger", "not_smaller"});
}

int64_t checked_length(double length) {
  if (!(length <= INT32_MAX)) fail(ErrorCode::kOutOfMemory, "cannot resize to length ", length);
  return static_cast<int64_t>(length);
}

void apply_scales(ResizeAxes& axes, const Tensor& scales) {
  expect_count(scales, axes.size(), "scales");
  const auto* scale = scales.data<float>();
  for (ResizeAxis& axis : axes) {
    if (!(*scale > 0)) fail(ErrorCode::kInvalidArgument, "the scale ", *scale, " is not positive");
    axis.numerator = *scale++;
    axis.has_float32_scale = true;
    // The product rounds to float32, so that 0.7 times 10 is 7.
    const double length = static_cast<double>(axis.input) * axis.numerator;
    axis.output = checked_length(length < 0x1p24 ? static_cast<float>(length) : length);
  }
}

void apply_sizes(ResizeAxes& axes, const Tensor& sizes, AspectPolicy policy) {
  expect_count(sizes, axes.size(), "sizes");
  const auto* size = sizes.data<int64_t>();
  for (ResizeAxis& axis : axes) {
    if (*size < 0 || (*size > 0 && axis.input == 0)) {
      fail(ErrorCode::kInvalidArgument, "cannot resize length ", axis.input, " to ", *size);
    }
    axis.numerator = static_cast<double>(*size++);
    axis.denominator = static_cast<double>(std::max<int64_t>(axis.input, 1));
    axis.output = checked_length(axis.numerator);
  }
  if (policy == AspectPolicy::kStretch) return;
  const double sign = policy == AspectPolicy::kNotLarger ? 1 : -1;
  const ResizeAxis chosen = std::ranges::min(axes, {}, [sign](const ResizeAxis& axis) {
    return sign * axis.numerator / axis.denominator;
  });
  for (ResizeAxis& axis : axes) {
    axis.numerator = chosen.numerator;
    axis.denominator = chosen.denominator;
    axis.output =
        checked_length(static_cast<double>(axis.input) * axis.numerator / axis.denominator + 0.5);
  }
}

void apply_roi(ResizeAxes& axes, const Tensor& roi) {
  expect_count(roi, 2 * axes.size(), "roi");
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].roi_start = real_at(roi, static_cast<int64_t>(i));
    axes[i].roi_end = real_at(roi, static_cast<int64_t>(i + axes.size()));
  }
}

MaybeSizes resized_shape(Inference& at) {
  const Node& node = at.node;
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  Sizes result = *x;
  ResizeAxes axes;
  bool are_known = true;
  for (const int64_t axis :
       stored_axes(fixed_list(node, "axes"), x->size(), node.flag("channels_last"))) {
    const Size input = std::exchange(result[axis], at.unknown());
    are_known = are_known && input.known();
    axes.push_back({static_cast<size_t>(axis), input.value, input.value});
  }
  if (axes.empty()) return result;

  std::optional<Tensor> scales = attribute_tensor(node, "scales");
  if (const Tensor* given = node.constant_input(scales_input(node))) scales = *given;
  if (scales && scales->size() > 0) {
    apply_scales(axes, *scales);
    for (const ResizeAxis& axis : axes) {
      const Size input = (*x)[axis.axis];
      if (input.known() || axis.numerator == 1)
        result[axis.axis] = input.known() ? Size{axis.output} : input;
    }
    return result;
  }

  const MaybeSizes sizes = at.items(3);
  if (!sizes || sizes->size() != axes.size()) return result;
  const AspectPolicy policy = aspect_policy_of(node);
  if (policy == AspectPolicy::kStretch) {
    for (size_t i = 0; i < axes.size(); ++i) result[axes[i].axis] = (*sizes)[i];
  } else if (are_known && node.constant_input(3) != nullptr) {
    apply_sizes(axes, *node.constant_input(3), policy);
    for (const ResizeAxis& axis : axes) result[axis.axis] = {axis.output};
  }
  return result;
}

}  // namespace isonnx
