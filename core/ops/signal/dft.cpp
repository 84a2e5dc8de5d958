// DFT and STFT.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/registry.h"
#include "ops/signal/fft.h"
#include "ops/view.h"

namespace isonnx {
namespace {

// The inverse is the forward transform with real and imaginary parts swapped before and after.
struct Transform {
  int64_t length;
  bool is_inverse = false;
  bool is_onesided = false;
  bool computes_in_float64 = false;

  int64_t output_length() const { return is_onesided && !is_inverse ? length / 2 + 1 : length; }
  int64_t output_parts() const { return is_onesided && is_inverse ? 1 : 2; }
};

// The first sample of one signal in [outer, inner, samples, parts].
void* line_at(const View& lines, int64_t index) {
  return lines.at(0, index / lines.shape[1]).at(0, index % lines.shape[1]).data;
}

template <typename Stored, typename Real>
void load(const Transform& transform, const View& lines, int64_t index, const Stored* window,
          Complex<Real>* x) {
  const auto* sample = static_cast<const Stored*>(line_at(lines, index));
  const auto length = static_cast<size_t>(transform.length);
  const bool is_half = transform.is_inverse && transform.is_onesided;
  const size_t count =
      std::min(static_cast<size_t>(lines.shape[2]), is_half ? length / 2 + 1 : length);
  std::fill(x + count, x + length, Complex<Real>{});
  for (size_t k = 0; k < count; ++k, sample += lines.strides[2]) {
    Complex<Real> value = {sample[0], lines.shape[3] == 2 ? sample[1] : 0};
    if (window != nullptr) value = {value.real * window[k], value.imaginary * window[k]};
    if (is_half && (k == 0 || 2 * k == length)) value.imaginary = 0;
    if (is_half && k > 0) x[length - k] = {-value.imaginary, value.real};
    x[k] = transform.is_inverse ? Complex<Real>{value.imaginary, value.real} : value;
  }
}

template <typename Stored, typename Real>
void store(const Transform& transform, const Complex<Real>* y, bool was_real, const View& lines,
           int64_t index) {
  auto* sample = static_cast<Stored*>(line_at(lines, index));
  const auto divisor = static_cast<Real>(transform.length);
  for (int64_t k = 0; k < lines.shape[2]; ++k, sample += lines.strides[2]) {
    Complex<Real> value = y[k];
    if (transform.is_inverse) value = {value.imaginary / divisor, value.real / divisor};
    // These bins of a real signal are real, whatever the rounding errors say.
    if (was_real && (k == 0 || 2 * k == transform.length)) value.imaginary = 0;
    // Adding 0 hides the signs that zeros take from the order of the steps.
    sample[0] = static_cast<Stored>(value.real) + 0;
    if (lines.shape[3] == 2) sample[1] = static_cast<Stored>(value.imaginary) + 0;
  }
}

template <typename Stored, typename Real>
void transform_lines_of(Context& context, const Transform& transform, const View& input,
                        const void* window, const View& output) {
  const Fft<Real> fft(context, transform.length);
  const int64_t lines = output.shape[0] * output.shape[1];
  const size_t work_bytes = checked_byte_size(element_type_of<Real>(), {fft.work_size(), 2});
  context.threads().for_ranges(
      lines, 100 + fft.cost(), [&](int64_t begin, int64_t end, int worker) {
        auto* work = static_cast<Complex<Real>*>(context.threads().scratch(worker, work_bytes));
        for (int64_t i = begin; i < end; ++i) {
          load(transform, input, i, static_cast<const Stored*>(window), work);
          store<Stored>(transform, fft.transform(work), input.shape[3] == 1, output, i);
        }
      });
}

// Both views are [outer, inner, samples, parts]. The window may be null.
void transform_lines(Context& context, const Transform& transform, const View& input,
                     const void* window, const View& output) {
  if (element_count(output.shape) == 0) return;
  auto run = transform_lines_of<float, float>;
  if (transform.computes_in_float64) run = transform_lines_of<float, double>;
  if (input.type == ElementType::kFloat64) run = transform_lines_of<double, double>;
  run(context, transform, input, window, output);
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
    const int64_t whole = is_inverse && is_onesided ? checked_multiply(2, samples - 1) : samples;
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
    const int64_t count = (shape[1] - length) / step + 1;
    View frames = View(context.input(0), shape).range(1, 0, length).repeated(1, count);
    frames.strides[1] = std::min(step, shape[1]) * shape[2];
    transform_lines(context, transform, frames, window.data(),
                    context.output(0, {shape[0], count, transform.output_length(), 2}));
  };
}

constexpr OperatorRow kRows[] = {
    {"DFT", make_dft, kWidensHalves},
    {"STFT", make_stft, kWidensHalves},
};

}  // namespace

OperatorTable dft_operators() { return kRows; }

}  // namespace isonnx
