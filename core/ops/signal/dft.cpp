// DFT and STFT.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/view.h"

namespace isonnx {
namespace {

struct Transform {
  int64_t length;
  bool is_inverse = false;
  bool is_onesided = false;
  bool computes_in_float64 = false;

  int64_t output_length() const { return is_onesided && !is_inverse ? length / 2 + 1 : length; }
  int64_t output_parts() const { return is_onesided && is_inverse ? 1 : 2; }
};

// Both views are [outer, inner, samples, parts]. The window may be null.
void transform_lines(Context& context, const Transform& transform, const View& input,
                     const void* window, const View& output) {
  if (element_count(output.shape) == 0) return;
  context.host_kernels().fourier({.type = input.type,
                                  .computes_in_float64 = transform.computes_in_float64,
                                  .length = transform.length,
                                  .is_inverse = transform.is_inverse,
                                  .is_onesided = transform.is_onesided,
                                  .input = {input.data, input.shape, input.strides},
                                  .window = window,
                                  .output = {output.data, output.shape, output.strides}});
}

void expect_signal(const Shape& shape) {
  expect_least_rank(shape, 2, "the signal");
  if (shape.back() != 1 && shape.back() != 2) {
    fail(ErrorCode::kShapeMismatch,
         "the signal's last axis must have size 1 or 2, but its shape is ", shape);
  }
}

int64_t positive(int64_t value, const char* what) {
  if (value < 1) fail(ErrorCode::kInvalidArgument, what, " must be positive, not ", value);
  return value;
}

int64_t positive_input(Context& context, size_t index, const char* what) {
  return positive(scalar_integer(context.host_input(index), what), what);
}

View lines_along(const Tensor& tensor, size_t axis) {
  const Shape& shape = tensor.shape();
  const AxisSplit split = split_at_axes(shape.slice(0, shape.size() - 1), axis, axis + 1);
  return View(tensor, {split.outer, split.length, split.inner, shape.back()}).swapped(1, 2);
}

// Of the real signal that has this many bins on one side.
int64_t whole_length(int64_t bins) { return checked_multiply(2, bins - 1); }

int64_t frame_count(int64_t samples, int64_t length, int64_t step) {
  return (samples - length) / step + 1;
}

Operator make_dft(const Node& node) {
  return [is_inverse = node.flag("inverse"), is_onesided = node.flag("onesided"),
          fixed_axis = node.attribute_or<int64_t>("axis", -2)](Context& context) {
    const Tensor& x = context.input(0);
    expect_signal(x.shape());
    const int64_t given =
        context.has_input(2) ? scalar_integer(context.host_input(2), "axis") : fixed_axis;
    const size_t axis = normalize_axis(given, x.rank());
    if (axis + 1 == x.rank()) {
      fail(ErrorCode::kInvalidArgument, "axis ", given, " holds the real and imaginary parts");
    }
    const int64_t samples = x.shape()[axis];
    const int64_t whole = is_inverse && is_onesided ? whole_length(samples) : samples;
    const int64_t length = context.has_input(1) ? positive_input(context, 1, "dft_length")
                                                : positive(whole, "the length of the transform");
    const Transform transform = {length, is_inverse, is_onesided};
    Shape shape = x.shape();
    shape[axis] = transform.output_length();
    shape.back() = transform.output_parts();
    const Tensor& y = context.output(0, shape);
    transform_lines(context, transform, lines_along(x, axis), nullptr, lines_along(y, axis));
  };
}

Operator make_stft(const Node& node) {
  return [is_onesided = node.flag("onesided")](Context& context) {
    // Exporters also give real signals without their last axis.
    Shape shape = context.input_shape(0);
    if (shape.size() == 2) shape.push_back(1);
    expect_rank(shape, 3, "the signal");
    expect_signal(shape);
    const int64_t step = positive_input(context, 1, "frame_step");
    const Tensor window = context.has_input(2) ? context.input(2) : Tensor();
    int64_t length = context.has_input(2) ? window.size() : shape[1];
    if (context.has_input(3)) length = positive_input(context, 3, "frame_length");
    if (context.has_input(2)) expect_shape(window.shape(), {length}, "the window");
    if (positive(length, "the length of a frame") > shape[1]) {
      fail(ErrorCode::kShapeMismatch, "a frame of ", length,
           " samples does not fit a signal of shape ", shape);
    }
    // In float32 a faint bin often cancels to exactly 0. Vocoders take the phase as
    // Atan(imaginary / real), and one such bin would make all their audio NaN.
    const Transform transform = {
        .length = length, .is_onesided = is_onesided, .computes_in_float64 = true};
    const int64_t count = frame_count(shape[1], length, step);
    View frames = View(context.input(0), shape).range(1, 0, length).repeated(1, count);
    frames.strides[1] = std::min(step, shape[1]) * shape[2];
    transform_lines(context, transform, frames, window.data(),
                    context.output(0, {shape[0], count, transform.output_length(), 2}));
  };
}

MaybeSizes dft_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  const Size axis =
      at.node.has_input(2) ? at.integer(2) : Size{at.node.attribute_or<int64_t>("axis", -2)};
  if (!shape || shape->size() < 2) return std::nullopt;
  if (!axis.known()) return at.unknown(shape->size());
  Transform transform{0, at.node.flag("inverse"), at.node.flag("onesided")};
  Size& size = (*shape)[normalize_axis(axis.value, shape->size())];
  if (at.node.has_input(1)) {
    size = at.integer(1);
  } else if (transform.is_inverse && transform.is_onesided) {
    size = at.apply(size, [](int64_t bins) { return whole_length(bins); });
  }
  size = at.apply(size, [&](int64_t length) {
    transform.length = length;
    return transform.output_length();
  });
  shape->back() = {transform.output_parts()};
  return shape;
}

MaybeSizes stft_shape(Inference& at) {
  const Size samples = at.size(0, 1);
  const Size step = at.integer(1);
  Size length = at.node.has_input(2) ? at.size(2, 0) : samples;
  if (at.node.has_input(3)) length = at.integer(3);
  Size frames = at.unknown();
  if (samples.known() && length.known() && step.known()) {
    frames = {frame_count(samples.value, positive(length.value, "a frame"),
                          positive(step.value, "the step"))};
  }
  const Size bins = at.apply(length, [&](int64_t count) {
    return Transform{.length = count, .is_onesided = at.node.flag("onesided")}.output_length();
  });
  return Sizes{at.size(0, 0), frames, bins, {2}};
}

constexpr OperatorDef kOperators[] = {
    {.name = "DFT", .shape = dft_shape, .traits = kWidensHalves, .make = make_dft},
    {.name = "STFT", .shape = stft_shape, .traits = kWidensHalves, .make = make_stft},
};

}  // namespace

OperatorTable dft_operators() { return kOperators; }

}  // namespace isonnx
