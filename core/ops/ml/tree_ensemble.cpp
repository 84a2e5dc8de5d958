#include <algorithm>
#include <functional>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/ml/lists.h"
#include "ops/ml/scores.h"
#include "ops/ml/trees.h"

namespace isonnx {
namespace {

using Scorer = std::function<Tensor(Context&)>;

template <typename Real>
Scorer scorer_of(Forest<Real> forest, std::vector<double> bases) {
  const int64_t last_feature = std::ranges::max(forest.columns);
  return [forest = std::move(forest), bases = std::move(bases), last_feature](Context& context) {
    const Tensor x = feature_rows(context, element_type_of<Real>());
    const int64_t rows = x.shape()[0];
    if (x.shape()[1] <= last_feature) {
      fail(ErrorCode::kShapeMismatch, "the trees read feature ", last_feature,
           ", but the input has shape ", x.shape());
    }
    Tensor scores = context.scratch(ElementType::kFloat64, {rows, forest.targets});
    auto* score = scores.data<double>();
    context.host_kernels().predict(
        ForestProblem<Real>{forest, rows, x.shape()[1], x.data<Real>(), score});
    // There is a base for each target, or one for all.
    for (const double* end = score + scores.size(); score < end && !bases.empty();) {
      for (const double base : bases) *score++ += base;
    }
    return scores;
  };
}

Scorer scorer_of(const Node& node, const Trees& trees, int64_t targets, Aggregation aggregation) {
  std::vector<double> bases = real_attribute(node, "base_values");
  if (bases.size() > 1 && std::ssize(bases) != targets) {
    fail(ErrorCode::kInvalidModel, bases.size(), " base values do not fit ", targets, " targets");
  }
  if (node.input_type(0) == ElementType::kFloat32) {
    return scorer_of(compile_trees<float>(trees, targets, aggregation), std::move(bases));
  }
  return scorer_of(compile_trees<double>(trees, targets, aggregation), std::move(bases));
}

int64_t target_count(const Node& node, const Trees& trees) {
  int64_t highest = 0;
  for (const Trees::Vote& vote : trees.votes) highest = std::max(highest, vote.target);
  return node.attribute_or<int64_t>("n_targets", checked_add(highest, 1));
}

Trees read_regression_trees(const Node& node) { return read_listed_trees(node, "target"); }

Operator regressor(const Node& node, const Trees& trees, Aggregation aggregation,
                   PostTransform transform) {
  const int64_t targets = target_count(node, trees);
  return [scorer = scorer_of(node, trees, targets, aggregation), transform](Context& context) {
    Tensor scores = scorer(context);
    set_scores(context, 0, scores, transform);
  };
}

template <typename Enum>
Enum numbered_choice(const Node& node, std::string_view attribute, Enum last) {
  const auto number = node.attribute<int64_t>(attribute);
  if (number < 0 || number > static_cast<int64_t>(last)) {
    fail(ErrorCode::kInvalidModel, "attribute '", attribute, "' is ", number,
         ", but must be from 0 to ", static_cast<int>(last));
  }
  return static_cast<Enum>(number);
}

Operator make_tree_ensemble(const Node& node) {
  return regressor(node, read_linked_trees(node),
                   numbered_choice(node, "aggregate_function", Aggregation::kMax),
                   numbered_choice(node, "post_transform", PostTransform::kProbit));
}

Operator make_tree_regressor(const Node& node) {
  return regressor(
      node, read_regression_trees(node),
      choice<Aggregation>(node, "aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"}),
      post_transform_of(node));
}

Operator make_tree_classifier(const Node& node) {
  const Trees trees = read_listed_trees(node, "class");
  const ClassLabels labels(node, "classlabels_int64s");
  const PostTransform transform = post_transform_of(node);
  // Exporters give a model of two classes one score, which is the second's whatever its number.
  const int64_t voted = trees.votes.empty() ? 0 : trees.votes[0].target;
  const bool has_one_score =
      labels.size() == 2 &&
      std::ranges::all_of(trees.votes, [&](const auto& vote) { return vote.target == voted; });
  const bool is_probability =
      (transform == PostTransform::kNone || transform == PostTransform::kProbit) &&
      std::ranges::all_of(trees.votes, [](const auto& vote) { return vote.weight >= 0; });
  return [scorer = scorer_of(node, trees, labels.size(), Aggregation::kSum), labels, transform,
          voted, has_one_score, is_probability](Context& context) {
    Tensor scores = scorer(context);
    if (has_one_score) scores = with_other_class(context, scores, voted, is_probability ? 1 : 0);
    labels.set_best(context, scores);
    set_scores(context, 1, scores, transform);
  };
}

template <Trees (*kRead)(const Node&)>
MaybeSizes regressor_shape(Inference& at) {
  const auto* stated = at.node.find_attribute<int64_t>("n_targets");
  return Sizes{row_count(at),
               {stated != nullptr ? *stated : target_count(at.node, kRead(at.node))}};
}

MaybeSizes tree_classifier_shapes(Inference& at) {
  return classifier_shapes(at, ClassLabels(at.node, "classlabels_int64s").size());
}

constexpr OperatorDef kOperators[] = {
    {.name = "TreeEnsemble",
     .domain = kMlDomain,
     .shape = regressor_shape<read_linked_trees>,
     .traits = kWidensHalves,
     .make = make_tree_ensemble},
    {.name = "TreeEnsembleClassifier",
     .domain = kMlDomain,
     .shape = tree_classifier_shapes,
     .make = make_tree_classifier},
    {.name = "TreeEnsembleRegressor",
     .domain = kMlDomain,
     .shape = regressor_shape<read_regression_trees>,
     .make = make_tree_regressor},
};

}  // namespace

OperatorTable tree_ensemble_operators() { return kOperators; }

}  // namespace isonnx
