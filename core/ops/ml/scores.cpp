#include "ops/ml/scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "math/functions.h"
#include "ops/arguments.h"
#include "ops/ml/lists.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// Winitzki's approximation of the inverse error function, by which onnx's reference defines PROBIT.
double probit(double probability) {
  constexpr double kShape = 0.147;
  const double x = 2 * probability - 1;
  const double logarithm = math::log((1 - x) * (1 + x));
  const double middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  const double size = std::sqrt(2 * (std::sqrt(middle * middle - logarithm / kShape) - middle));
  return x < 0 ? -size : size;
}

// With `skips_zeros`, scores that are as good as 0 stay out of it.
void softmax(std::span<double> row, bool skips_zeros) {
  const auto is_zero = [=](double score) { return skips_zeros && std::abs(score) <= 1e-7; };
  double highest = -std::numeric_limits<double>::infinity();
  for (const double score : row) {
    if (!is_zero(score)) highest = std::max(highest, score);
  }
  double total = 0;
  for (double& score : row) {
    score = is_zero(score) ? 0 : math::exp(score - highest);
    total += score;
  }
  if (total == 0) return;
  for (double& score : row) score /= total;
}

}  // namespace

PostTransform post_transform_of(const Node& node) {
  return choice<PostTransform>(node, "post_transform",
                               {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Tensor feature_rows(Context& context, ElementType type) {
  const Tensor x = converted(context, context.input(0), type);
  if (x.rank() == 1) return x.reshaped({1, x.size()});
  expect_rank(x.shape(), 2, "the input");
  return x;
}

Size row_count(Inference& at) {
  const Sizes* x = at.shape(0);
  return x != nullptr && x->size() == 1 ? Size{1} : at.size(0, 0);
}

Sizes classifier_shapes(Inference& at, int64_t scores) {
  const Size rows = row_count(at);
  at.set_shape(1, Sizes{rows, {scores}});
  return {rows};
}

Tensor linear_scores(Context& context, const Tensor& features, const Tensor& weights,
                     int64_t columns, const void* bias) {
  const int64_t rows = features.shape()[0];
  const int64_t depth = features.shape()[1];
  if (checked_multiply(depth, columns) != weights.size()) {
    fail(ErrorCode::kShapeMismatch, "the input has ", depth, " features, but the model has ",
         weights.size(), " weights in ", columns, " rows");
  }
  Tensor scores = context.scratch(features.type(), {rows, columns});
  context.kernels().gemm({.type = features.type(),
                          .rows = rows,
                          .columns = columns,
                          .depth = depth,
                          .a = {features.data(), depth, 1},
                          .b = {weights.data(), 1, depth},
                          .bias = bias,
                          .output = scores.data()});
  return converted(context, scores, ElementType::kFloat64);
}

Tensor with_other_class(Context& context, const Tensor& scores, int64_t column, double total) {
  const int64_t rows = scores.shape()[0];
  Tensor pairs = context.scratch(ElementType::kFloat64, {rows, 2});
  for (const int64_t row : Paced(rows)) {
    // Rounding first keeps an even vote even, though its weights were rounded to float32.
    const double score =
        static_cast<float>(scores.data<double>()[row * scores.shape()[1] + column]);
    pairs.data<double>()[2 * row] = total - score;
    pairs.data<double>()[2 * row + 1] = score;
  }
  return pairs;
}

void set_scores(Context& context, size_t output, Tensor& scores, PostTransform transform) {
  if (!context.has_output(output)) return;
  const std::span<double> all = scores.values<double>();
  const auto length = static_cast<size_t>(scores.shape()[1]);
  switch (transform) {
    case PostTransform::kNone: break;
    case PostTransform::kLogistic:
      for (const size_t i : Paced(scores.size(), 16)) all[i] = math::sigmoid(all[i]);
      break;
    case PostTransform::kSoftmax:
    case PostTransform::kSoftmaxZero:
      for (const size_t row : Paced(scores.shape()[0], 16 * scores.shape()[1])) {
        softmax(all.subspan(row * length, length), transform == PostTransform::kSoftmaxZero);
      }
      break;
    case PostTransform::kProbit:
      for (const size_t i : Paced(scores.size(), 16)) all[i] = probit(all[i]);
  }
  convert_into(context.kernels(), scores, context.output(output, scores.shape()));
}

ClassLabels::ClassLabels(const Node& node, std::string_view integer_attribute)
    : labels_(first_list(node, {"classlabels_strings", integer_attribute})) {
  if (size() == 0) fail(ErrorCode::kInvalidModel, "there are no class labels");
}

void ClassLabels::set_best(Context& context, const Tensor& scores) const {
  Tensor best = context.scratch(labels_.type(), {scores.shape()[0]});
  for (const int64_t row : Paced(best.size(), 8 + size())) {
    const double* first = scores.data<double>() + row * size();
    const double* highest = std::ranges::max_element(
        first, first + size(), {}, [](double score) { return static_cast<float>(score); });
    copy_elements(labels_, highest - first, best, row, 1);
  }
  context.set_output(0, std::move(best));
}

}  // namespace isonnx
