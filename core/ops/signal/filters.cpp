// The windows and MelWeightMatrix. They are computed in float64, and converted once.
#include <algorithm>
#include <cmath>

#include "math/circle.h"
#include "math/logarithm.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

int64_t size_input(Context& context, size_t index, const char* what, int64_t least) {
  const int64_t size = scalar_integer(context.host_input(index), what);
  if (size < least) {
    fail(ErrorCode::kInvalidArgument, what, " must be at least ", least, ", not ", size);
  }
  return size;
}

// constant - first * cos(angle) + second * cos(2 angle)
Operator make_window(const Node& node, double constant, double first, double second) {
  return [=, is_periodic = node.flag("periodic")](Context& context) {
    const int64_t size = size_input(context, 0, "size", 0);
    Tensor& y = context.output(0, {size});
    Tensor weights = context.scratch(ElementType::kFloat64, {size});
    const int64_t period = is_periodic ? size : size - 1;
    for (const int64_t i : Paced(size, 16)) {
      const auto cosine = [&](int64_t steps) { return math::circle_point(steps, period).cosine; };
      // A symmetric window of one sample has only its middle.
      weights.data<double>()[i] =
          period == 0
              ? 1
              : (second == 0 ? constant : constant + second * cosine(2 * i)) - first * cosine(i);
    }
    convert_into(context.kernels(), weights, y);
  };
}

Operator make_hann(const Node& node) { return make_window(node, 0.5, 0.5, 0); }
Operator make_hamming(const Node& node) { return make_window(node, 25.0 / 46, 1 - 25.0 / 46, 0); }
Operator make_blackman(const Node& node) { return make_window(node, 0.42, 0.5, 0.08); }

void mel_weight_matrix(Context& context) {
  const int64_t bands = size_input(context, 0, "num_mel_bins", 0);
  const int64_t length = size_input(context, 1, "dft_length", 1);
  const auto rate = static_cast<double>(size_input(context, 2, "sample_rate", 1));
  const double lower = scalar_real(context.host_input(3), "lower_edge_hertz");
  const double upper = scalar_real(context.host_input(4), "upper_edge_hertz");
  const int64_t bins = length / 2 + 1;
  const auto bin_of = [&](double hertz) {
    return std::floor((static_cast<double>(length) + 1) * hertz / rate);
  };
  // The mel scale is linear in log(700 + hertz). ONNX stops one step short of the upper edge.
  const double step = math::log((700 + upper) / (700 + lower)) / (static_cast<double>(bands) + 2);
  const auto corner = [&](int64_t index) {
    return bin_of(lower + (700 + lower) * math::expm1(static_cast<double>(index) * step));
  };
  Tensor& y = context.output(0, {bins, bands});
  if (!(lower >= 0 && lower <= upper && corner(bands) < static_cast<double>(bins) &&
        corner(checked_add(bands, 1)) <= static_cast<double>(bins))) {
    fail(ErrorCode::kInvalidArgument, "the edges ", lower, " and ", upper,
         " must be in order, and between 0 and half the sample rate of ", rate);
  }
  Tensor weights = context.scratch(ElementType::kFloat64, y.shape());
  fill(context.kernels(), weights, 0);
  for (const int64_t band : Paced(bands, 64)) {
    const double left = corner(band);
    const double peak = corner(band + 1);
    const double right = corner(band + 2);
    const auto last = std::min(static_cast<int64_t>(right), bins - 1);
    for (auto bin = static_cast<int64_t>(left); bin <= last; ++bin) {
      const auto x = static_cast<double>(bin);
      double weight = x == peak ? 1 : 0;
      if (x > left && x < peak) weight = (x - left) / (peak - left);
      if (x > peak && x < right) weight = (right - x) / (right - peak);
      weights.data<double>()[bin * bands + band] = weight;
    }
  }
  convert_into(context.kernels(), weights, y);
}

Operator make_mel_weight_matrix(const Node& /*node*/) { return mel_weight_matrix; }

MaybeSizes window_shape(Inference& at) { return Sizes{at.integer(0)}; }

MaybeSizes mel_shape(Inference& at) {
  return Sizes{at.sum(at.quotient(at.integer(1), {2}), {1}), at.integer(0)};
}

constexpr OperatorDef kOperators[] = {
    {.name = "BlackmanWindow", .shape = window_shape, .make = make_blackman},
    {.name = "HammingWindow", .shape = window_shape, .make = make_hamming},
    {.name = "HannWindow", .shape = window_shape, .make = make_hann},
    {.name = "MelWeightMatrix", .shape = mel_shape, .make = make_mel_weight_matrix},
};

}  // namespace

OperatorTable filters_operators() { return kOperators; }

}  // namespace isonnx
