#include "ops/products/conv_plan.h"

#include <algorithm>
#include <limits>

#include "ops/tensor_work.h"

namespace isonnx {

ConvBand::ConvBand(const ConvPlan& whole, int64_t image, int64_t first, int64_t count)
    : plan(whole) {
  WindowAxis& axis = plan.axes[0];
  const int64_t start = first * axis.stride - axis.pad_begin;
  const int64_t reach = (count - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  const int64_t begin = std::clamp<int64_t>(start, 0, axis.input);
  const int64_t end = std::clamp(start + reach, begin, axis.input);
  const auto offset_of = [&](const ImageShape& shape, int64_t place) {
    const int64_t layer =
        element_count(shape.extent.slice(1, shape.extent.size())) * shape.channels;
    return (image * shape.extent[0] + place) * layer;
  };
  input_offset = offset_of(whole.input, begin);
  output_offset = offset_of(whole.output, first);
  axis.pad_begin = std::clamp<int64_t>(begin - start, 0, reach);
  axis.pad_end = reach - axis.pad_begin - (end - begin);
  plan.input.extent[0] = axis.input = end - begin;
  plan.output.extent[0] = axis.output = count;
  plan.input.images = plan.output.images = 1;
}

ConvAttributes::ConvAttributes(const Node& node)
    : window_(node),
      groups_(node.attribute_or<int64_t>("group", 1)),
      transposed_(node.is("ConvTranspose")),
      channels_last_(node.flag("channels_last")) {
  if (groups_ < 1) fail(ErrorCode::kInvalidModel, "group must be at least 1, but is ", groups_);
}

bool ConvAttributes::accepts(const Shape& weights) const {
  return weights.size() >= 3 && weights[0] % groups_ == 0;
}

bool ConvAttributes::is_depthwise(const Shape& weights) const {
  return groups_ > 1 && weights[0] == groups_ && weights[1] == 1;
}

ConvPlan ConvAttributes::plan(const Shape& input, const Shape& weights) const {
  const ImageShape image = ImageShape::of(input, channels_last_);
  const int64_t second = weights.size() > 1 ? checked_multiply(weights[1], groups_) : 0;
  if (!accepts(weights) || weights.size() != input.size() ||
      image.channels != (transposed_ ? weights[0] : second)) {
    fail(ErrorCode::kShapeMismatch, "cannot convolve ", image.to_shape(false), " with weights of ",
         weights, " in ", groups_, groups_ == 1 ? " group" : " groups");
  }
  const WindowAxes axes = walk(image.extent, weights.slice(2, weights.size()));
  return {
      image, {image.images, transposed_ ? second : weights[0], output_extent(axes)}, groups_, axes};
}

WindowAxes ConvAttributes::walk(const Shape& extent, const Shape& kernel) const {
  return transposed_ ? window_.spread(extent, kernel) : window_.slide(extent, kernel);
}

MaybeSizes ConvAttributes::output_sizes(Inference& at, size_t weights_input) const {
  const Sizes* weights = at.shape(weights_input);
  if (weights == nullptr || weights->size() < 3) return std::nullopt;
  const Size channels = transposed_ ? at.product((*weights)[1], {groups_}) : (*weights)[0];
  return window_.output_sizes(
      at, {weights->begin() + 2, weights->end()}, channels,
      [&](const Shape& extent, const Shape& kernel) { return walk(extent, kernel); });
}

ConvProblem ConvAttributes::problem(const ConvPlan& plan) const {
  const int64_t channels = std::max(plan.input.channels, plan.output.channels);
  if (channels > std::numeric_limits<int32_t>::max() / 2) {
    fail(ErrorCode::kUnsupported, "a convolution cannot have ", channels, " channels");
  }
  Window window = to_window(plan.axes);
  // The kernels count elements along a line, padding included.
  const WindowAxis& width = window.width;
  const int64_t padding = checked_add(width.pad_begin, width.pad_end);
  checked_multiply(checked_add(checked_add(width.input, width.stride), padding), 2 * channels);
  // Empty weights can claim any number of taps, none of which has a link.
  if (plan.input.channels == 0) window.depth.taps = window.height.taps = window.width.taps = 1;
  return {.transposed = transposed_,
          .images = plan.input.images,
          .groups = groups_,
          .input_channels = plan.input.channels,
          .output_channels = plan.output.channels,
          .window = window};
}

WeightView ConvAttributes::view_of(const Tensor& weights) const {
  const Shape& shape = weights.shape();
  const int64_t taps = element_count(shape.slice(2, shape.size()));
  WeightView view{.type = weights.type(), .data = weights.data()};
  if (is_depthwise(shape)) {
    view.depth = {taps};
    view.depth_strides = {1};
    view.columns = groups_;
    view.column_stride = taps;
    return view;
  }
  const int64_t first = shape[0] / groups_;
  const int64_t first_stride = shape[1] * taps;
  view.groups = groups_;
  view.group_stride = first * first_stride;
  view.depth = {taps, transposed_ ? first : shape[1]};
  view.depth_strides = {1, transposed_ ? first_stride : taps};
  view.columns = transposed_ ? shape[1] : first;
  view.column_stride = transposed_ ? taps : first_stride;
  return view;
}

int64_t ConvAttributes::width_for(const WeightLayout& layout, const Tensor& weights) const {
  const int64_t columns = view_of(weights).columns;
  const bool has_panels = weights.type() == ElementType::kFloat32 && !is_depthwise(weights.shape());
  return has_panels ? layout.panel_width(columns) : columns;
}

Tensor ConvAttributes::pack(Context& context, const Tensor& weights) const {
  return pack_panels(context, view_of(weights), width_for(context.kernels(), weights));
}

std::optional<Tensor> ConvAttributes::pack(Kernels& host, const WeightLayout& layout,
                                           const Tensor& weights) const {
  if (!accepts(weights.shape()) || weights.size() == 0) return std::nullopt;
  return pack_panels(host, view_of(weights), width_for(layout, weights));
}

Tensor ConvAttributes::input_for_kernels(Context& context, const Tensor& input) const {
  return channels_last_ ? input : transposed(context, input, to_channels_last(input.rank()));
}

void ConvAttributes::fill_output(Context& context, Tensor& output,
                                 FunctionRef<void(Tensor&)> fill) const {
  if (channels_last_) return fill(output);
  const size_t rank = output.rank();
  Tensor last = context.scratch(output.type(), permuted(output.shape(), to_channels_last(rank)));
  fill(last);
  transpose_into(context.kernels(), last, to_channels_first(rank), output);
}

}  // namespace isonnx
