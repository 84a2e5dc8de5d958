#include <algorithm>
#include <functional>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/ranking.h"

namespace isonnx {
namespace {

struct Box {
  float low[2];
  float high[2];

  Box(const float* numbers, bool centered) {
    for (int axis = 0; axis < 2; ++axis) {
      const float first = numbers[axis];
      const float second = numbers[axis + 2];
      low[axis] = centered ? first - second / 2 : std::min(first, second);
      high[axis] = centered ? first + second / 2 : std::max(first, second);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  bool overlaps(const Box& other, float threshold) const {
    float shared = 1;
    for (int axis = 0; axis < 2; ++axis) {
      const float side =
          std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]);
      if (!(side > 0)) return false;
      shared *= side;
    }
    return shared / (area() + other.area() - shared) > threshold;
  }
};

// An input that is left out, or is empty, takes its default.
const Tensor* optional_scalar(Context& context, size_t index) {
  return context.has_input(index) && context.input(index).size() > 0 ? &context.input(index)
                                                                     : nullptr;
}

void suppress(Context& context, bool centered) {
  const Tensor& boxes = context.input(0);
  const Tensor& scores = context.input(1);
  expect_rank(scores.shape(), 3, "scores");
  const auto [images, classes, count] = split_at_axis(scores.shape(), 1);
  expect_shape(boxes.shape(), {images, count, 4}, "boxes");
  const Tensor* given = optional_scalar(context, 2);
  const int64_t limit = given != nullptr ? scalar_integer(*given, "max_output_boxes_per_class") : 0;
  given = optional_scalar(context, 3);
  const auto overlap =
      given != nullptr ? static_cast<float>(scalar_real(*given, "iou_threshold")) : 0;
  given = optional_scalar(context, 4);
  const double least_score = given != nullptr ? scalar_real(*given, "score_threshold") : 0;

  Table<int64_t> selected;
  Table<Ranked> candidates;
  Table<Box> kept;
  Pace pace;
  for (int64_t row = 0; row < images * classes && count > 0 && limit > 0; ++row) {
    const float* score = scores.data<float>() + row * count;
    candidates.clear();
    for (int64_t i = 0; i < count; ++i) {
      pace(4);
      if (given != nullptr && !(score[i] > least_score)) continue;
      // The limit is often reached long before the last candidate, so they are not all sorted.
      candidates.push_back({~order_key(score[i]), i});
      std::ranges::push_heap(candidates, std::greater());
    }
    kept.clear();
    const int64_t image = row / classes;
    for (; !candidates.empty(); candidates.pop_back()) {
      pace(64 + 4 * std::ssize(kept));
      std::ranges::pop_heap(candidates, std::greater());
      const Ranked& candidate = candidates.back();
      const Box box(boxes.data<float>() + (image * count + candidate.index) * 4, centered);
      if (std::ranges::any_of(kept,
                              [&](const Box& other) { return box.overlaps(other, overlap); })) {
        continue;
      }
      kept.push_back(box);
      for (const int64_t index : {image, row % classes, candidate.index}) selected.push_back(index);
      if (std::ssize(kept) == limit) break;
    }
  }
  std::ranges::copy(selected, context.output(0, {std::ssize(selected) / 3, 3}).data<int64_t>());
}

Operator make_non_max_suppression(const Node& node) {
  const auto format = node.attribute<int64_t>("center_point_box");
  if (format != 0 && format != 1) fail(ErrorCode::kInvalidModel, "center_point_box is ", format);
  return [centered = format == 1](Context& context) { suppress(context, centered); };
}

MaybeSizes selected_boxes_shape(Inference& at) { return Sizes{at.unknown(), {3}}; }

constexpr OperatorDef kOperators[] = {
    {.name = "NonMaxSuppression",
     .shape = selected_boxes_shape,
     .traits = kSizedByValues,
     .make = make_non_max_suppression},
};

}  // namespace

OperatorTable non_max_suppression_operators() { return kOperators; }

}  // namespace isonnx
