#pragma once

#include <cstdint>
#include <string_view>

#include "ops/context.h"
#include "ops/inference.h"

// What the classifiers and regressors share. Scores are float64 matrices, with a row for each
// input.
namespace isonnx {

enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

PostTransform post_transform_of(const Node& node);

// Input 0 as a matrix of that type. A tensor of one axis is one row.
Tensor feature_rows(Context& context, ElementType type);

// How many rows that has.
Size row_count(Inference& at);
// Of a label for each row, and its scores as output 1.
Sizes classifier_shapes(Inference& at, int64_t scores);

// features * transposed(weights) + bias, for weights of [columns, features] and the features' type.
Tensor linear_scores(Context& context, const Tensor& features, const Tensor& weights,
                     int64_t columns, const void* bias);

// Makes [total - s, s] of the score s in one column: a total of 1 suits probabilities, and 0
// margins.
Tensor with_other_class(Context& context, const Tensor& scores, int64_t column, double total);

// Transforms the scores in place, and rounds them into the output.
void set_scores(Context& context, size_t output, Tensor& scores, PostTransform transform);

class ClassLabels {
 public:
  ClassLabels(const Node& node, std::string_view integer_attribute);

  int64_t size() const { return labels_.size(); }
  // Sets output 0 to the label of each row's highest score in float32, the first among equals.
  void set_best(Context& context, const Tensor& scores) const;

 private:
  Tensor labels_;
};

}  // namespace isonnx
