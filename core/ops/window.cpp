#include "ops/window.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/arguments.h"

namespace isonnx {
namespace {

std::span<const int64_t> list_attribute(const Node& node, std::string_view name, int64_t least) {
  const auto* list = node.find_attribute<std::vector<int64_t>>(name);
  if (list == nullptr) return {};
  if (std::ranges::any_of(*list, [least](int64_t item) { return item < least; })) {
    fail(ErrorCode::kInvalidModel, name, " must be at least ", least, ", but is ", *list);
  }
  return *list;
}

// An empty list stands for `fallback` on every axis.
int64_t item_for_axis(const Shape& list, size_t axis, size_t rank, int64_t fallback,
                      std::string_view name) {
  if (list.empty()) return fallback;
  if (list.size() != rank) {
    fail(ErrorCode::kShapeMismatch, name, " is for ", list.size(),
         " spatial axes, but the input has ", rank);
  }
  return list[axis];
}

// The distance from the first tap to just past the last.
int64_t reach_of(const WindowAxis& axis) {
  return checked_add(checked_multiply(axis.taps - 1, axis.dilation), 1);
}

}  // namespace

ImageShape ImageShape::of(const Shape& shape, bool channels_last) {
  expect_least_rank(shape, 3, "the input");
  if (channels_last) return {shape[0], shape.back(), shape.slice(1, shape.size() - 1)};
  return {shape[0], shape[1], shape.slice(2, shape.size())};
}

Shape ImageShape::to_shape(bool channels_last) const {
  Shape shape{images};
  shape.append(extent);
  shape.insert(channels_last ? shape.size() : 1, channels);
  return shape;
}

WindowAttributes::WindowAttributes(const Node& node)
    : kernel_shape_(list_attribute(node, "kernel_shape", 1)),
      strides_(list_attribute(node, "strides", 1)),
      dilations_(list_attribute(node, "dilations", 1)),
      output_padding_(list_attribute(node, "output_padding", 0)),
      output_shape_(list_attribute(node, "output_shape", 0)),
      ceil_mode_(node.flag("ceil_mode")) {
  // Some exporters write an empty string for NOTSET.
  if (!node.attribute_or<std::string>("auto_pad", "").empty()) {
    auto_pad_ = choice<AutoPad>(node, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  }
  const std::span<const int64_t> pads = list_attribute(node, "pads", 0);
  if (pads.size() % 2 != 0) {
    fail(ErrorCode::kInvalidModel, "pads must have two values for each axis, but is ", pads);
  }
  if (auto_pad_ != AutoPad::kNotSet && std::ranges::any_of(pads, [](int64_t pad) { return pad; })) {
    fail(ErrorCode::kInvalidModel, "pads ", pads, " cannot be combined with auto_pad");
  }
  pads_begin_ = Shape(pads.first(pads.size() / 2));
  pads_end_ = Shape(pads.last(pads.size() / 2));
}

WindowAxes WindowAttributes::axes_without_output(const Shape& extent, const Shape& kernel) const {
  const size_t rank = extent.size();
  if (kernel.size() != rank || std::ranges::count(kernel, 0) > 0) {
    fail(ErrorCode::kShapeMismatch, "a kernel of ", kernel, " does not fit an extent of ", extent);
  }
  if (!kernel_shape_.empty() && kernel_shape_ != kernel) {
    fail(ErrorCode::kShapeMismatch, "kernel_shape is ", kernel_shape_, ", but the weights have ",
         kernel);
  }
  WindowAxes axes;
  for (size_t i = 0; i < rank; ++i) {
    axes.push_back({.input = extent[i],
                    .taps = kernel[i],
                    .stride = item_for_axis(strides_, i, rank, 1, "strides"),
                    .dilation = item_for_axis(dilations_, i, rank, 1, "dilations"),
                    .pad_begin = item_for_axis(pads_begin_, i, rank, 0, "pads"),
                    .pad_end = item_for_axis(pads_end_, i, rank, 0, "pads")});
  }
  return axes;
}

void WindowAttributes::split_padding(int64_t total, WindowAxis& axis) const {
  const int64_t half = total >> 1;
  axis.pad_begin = auto_pad_ == AutoPad::kSameUpper ? half : total - half;
  axis.pad_end = total - axis.pad_begin;
}

WindowAxes WindowAttributes::slide(const Shape& extent, const Shape& kernel,
                                   Oversized oversized) const {
  WindowAxes axes = axes_without_output(extent, kernel);
  for (WindowAxis& axis : axes) {
    const int64_t reach = reach_of(axis);
    const int64_t padded = checked_add(axis.input, checked_add(axis.pad_begin, axis.pad_end));
    checked_add(checked_add(padded, reach), checked_multiply(axis.stride, 2));
    if (pads_to_same()) {
      axis.output = divide_up(axis.input, axis.stride);
      split_padding(std::max<int64_t>((axis.output - 1) * axis.stride + reach - axis.input, 0),
                    axis);
      continue;
    }
    const bool overhangs = oversized == Oversized::kKept && padded < reach && axis.input > 0;
    const bool rounds_up = overhangs || (ceil_mode_ && auto_pad_ == AutoPad::kNotSet);
    const int64_t room = padded - reach + axis.stride + (rounds_up ? axis.stride - 1 : 0);
    if (room < 0 && axis.input > 0) {
      fail(ErrorCode::kShapeMismatch, "a window of ", reach, " does not fit a padded length of ",
           padded, "; the input's extent is ", extent);
    }
    axis.output = std::max<int64_t>(room, 0) / axis.stride;
    // A window may not start in the padding at the end.
    if (rounds_up && (axis.output - 1) * axis.stride >= axis.input + axis.pad_begin) --axis.output;
  }
  return axes;
}

WindowAxes WindowAttributes::spread(const Shape& extent, const Shape& kernel) const {
  WindowAxes axes = axes_without_output(extent, kernel);
  const size_t rank = axes.size();
  // Old exporters put the batch and the channels first.
  const Shape wanted =
      output_shape_.size() == rank + 2 ? output_shape_.slice(2, rank + 2) : output_shape_;
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = axes[i];
    const int64_t extra = item_for_axis(output_padding_, i, rank, 0, "output_padding");
    const int64_t stretched = checked_multiply(axis.input, axis.stride);
    const int64_t full = checked_add(stretched, checked_add(reach_of(axis), extra)) - axis.stride;
    if (!wanted.empty() || pads_to_same()) {
      axis.output = item_for_axis(wanted, i, rank, stretched, "output_shape");
      checked_add(checked_add(axis.output, axis.stride), std::max<int64_t>(full, 0));
      // What the input cannot reach is added at the end.
      split_padding(std::max<int64_t>(full - axis.output, 0), axis);
      continue;
    }
    axis.output = checked_add(full, -checked_add(axis.pad_begin, axis.pad_end));
    if (axis.output < 0) {
      fail(ErrorCode::kShapeMismatch, "pads of ", axis.pad_begin, " and ", axis.pad_end,
           " are more than the output's length of ", full);
    }
  }
  return axes;
}

Sizes WindowAttributes::output_sizes(Inference& at, const Sizes& kernel,
                                     std::optional<Size> channels, Walk walk) const {
  // Stands for a size that is not known. Along a stride of 1, the output grows as the input does.
  constexpr int64_t kAnyLength = int64_t{1} << 24;
  const size_t first = at.node.flag("channels_last") ? 1 : 2;
  Sizes result = at.shape(0, kernel.size() + 2);
  if (channels) result[first == 1 ? result.size() - 1 : 1] = *channels;
  const std::span<Size> extent = std::span(result).subspan(first, kernel.size());
  Shape lengths;
  for (const Size& size : extent) lengths.push_back(size.known() ? size.value : kAnyLength);
  const std::optional<std::vector<int64_t>> taps = numbers_of(kernel);
  const WindowAxes axes = taps ? walk(lengths, Shape(*taps)) : WindowAxes();
  for (size_t i = 0; i < extent.size(); ++i) {
    if (taps && extent[i].known()) {
      extent[i] = {axes[i].output};
    } else if (!taps || axes[i].stride != 1 || axes[i].output != kAnyLength ||
               !output_shape_.empty()) {
      extent[i] = at.unknown();
    }
  }
  return result;
}

Shape output_extent(const WindowAxes& axes) {
  Shape extent;
  for (const WindowAxis& axis : axes) extent.push_back(axis.output);
  return extent;
}

Window to_window(const WindowAxes& axes) {
  if (axes.size() > 3) {
    fail(ErrorCode::kUnsupported, "the input has ", axes.size(), " spatial axes; the limit is 3");
  }
  const auto from_end = [&](size_t back) {
    return back <= axes.size() ? axes[axes.size() - back] : WindowAxis{};
  };
  return {from_end(3), from_end(2), from_end(1)};
}

}  // namespace isonnx
