#include "ops/definition.h"
#include "ops/ml/lists.h"
#include "ops/ml/scores.h"

namespace isonnx {
namespace {

class LinearModel {
 public:
  explicit LinearModel(const Node& node)
      : type_(node.input_type(0) == ElementType::kFloat32 ? ElementType::kFloat32
                                                          : ElementType::kFloat64),
        weights_(tensor_of_reals(real_attribute(node, "coefficients"), type_)),
        intercepts_(tensor_of_reals(real_attribute(node, "intercepts"), type_)) {}

  int64_t weight_count() const { return weights_.size(); }

  Tensor scores(Context& context, int64_t columns) const {
    const bool has_intercepts = intercepts_.size() > 0;
    if (columns < 1 || (has_intercepts && intercepts_.size() != columns)) {
      fail(ErrorCode::kInvalidModel, intercepts_.size(), " intercepts do not fit ", columns,
           " scores");
    }
    return linear_scores(context, feature_rows(context, type_), weights_, columns,
                         has_intercepts ? intercepts_.data() : nullptr);
  }

 private:
  ElementType type_;
  Tensor weights_;
  Tensor intercepts_;
};

Operator make_linear_regressor(const Node& node) {
  return [model = LinearModel(node), targets = node.attribute<int64_t>("targets"),
          transform = post_transform_of(node)](Context& context) {
    Tensor scores = model.scores(context, targets);
    set_scores(context, 0, scores, transform);
  };
}

Operator make_linear_classifier(const Node& node) {
  return [model = LinearModel(node), labels = ClassLabels(node, "classlabels_ints"),
          transform = post_transform_of(node)](Context& context) {
    const Shape& shape = context.input_shape(0);
    const bool has_one_score =
        labels.size() == 2 && !shape.empty() && shape.back() == model.weight_count();
    Tensor scores = model.scores(context, has_one_score ? 1 : labels.size());
    if (has_one_score) scores = with_other_class(context, scores, 0, 0);
    labels.set_best(context, scores);
    set_scores(context, 1, scores, transform);
  };
}

MaybeSizes linear_classifier_shapes(Inference& at) {
  return classifier_shapes(at, ClassLabels(at.node, "classlabels_ints").size());
}

MaybeSizes linear_regressor_shape(Inference& at) {
  return Sizes{row_count(at), {at.node.attribute<int64_t>("targets")}};
}

constexpr OperatorDef kOperators[] = {
    {.name = "LinearClassifier",
     .domain = kMlDomain,
     .shape = linear_classifier_shapes,
     .make = make_linear_classifier},
    {.name = "LinearRegressor",
     .domain = kMlDomain,
     .shape = linear_regressor_shape,
     .make = make_linear_regressor},
};

}  // namespace

OperatorTable linear_operators() { return kOperators; }

}  // namespace isonnx
