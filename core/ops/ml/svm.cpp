// Support vector machines, as libsvm defines them.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "math/plain_sums.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/ml/lists.h"
#include "ops/ml/scores.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

constexpr ElementType kReal = ElementType::kFloat64;

class SupportVectors {
 public:
  SupportVectors(const Node& node, int64_t count)
      : kernel_(choice<Kernel>(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"})),
        count_(count),
        vectors_(tensor_of_reals(real_attribute(node, "support_vectors"), kReal)) {
    std::vector<double> parameters = real_attribute(node, "kernel_params");
    if (parameters.empty()) parameters.resize(3);
    expect_length("kernel_params", parameters.size(), 3);
    gamma_ = parameters[0];
    offset_ = parameters[1];
    const bool narrows =
        node.input_type(0) == ElementType::kFloat32 && kernel_ != Kernel::kPolynomial;
    function_ = make_program<1>(narrows ? ElementType::kFloat32 : kReal, [&](Expression x) {
      if (kernel_ == Kernel::kPolynomial) return x.apply(Opcode::kPow, parameters[2]);
      return x.apply(kernel_ == Kernel::kRadial ? Opcode::kExp : Opcode::kTanh);
    });
    if (count < 1 || vectors_.size() < count || vectors_.size() % count != 0) {
      fail(ErrorCode::kInvalidModel, vectors_.size(), " numbers do not make ", count,
           " support vectors");
    }
    const int64_t length = vectors_.size() / count;
    for (int64_t i = 0; i < count; ++i) {
      const double* vector = vectors_.data<double>() + i * length;
      squares_.push_back(sum_of_products(vector, vector, length));
    }
  }

  // Passes on the kernel's values between all vectors and each block of rows, as [rows, vectors].
  void for_each_block(Context& context, const Tensor& x,
                      FunctionRef<void(int64_t first_row, const Tensor& values)> use) const {
    const int64_t length = x.shape()[1];
    const int64_t block = std::max<int64_t>((1 << 17) / count_, 32);
    for (int64_t first = 0; first < x.shape()[0]; first += block) {
      const int64_t rows = std::min(block, x.shape()[0] - first);
      Tensor values =
          linear_scores(context, x.part(first * length, {rows, length}), vectors_, count_, nullptr);
      if (kernel_ != Kernel::kLinear) {
        for (const int64_t row : Paced(rows, 16 * count_)) {
          make_arguments(x.data<double>() + (first + row) * length, length,
                         values.data<double>() + row * count_);
        }
        run_program(context.kernels(), function_, {&values}, values);
      }
      use(first, values);
    }
  }

 private:
  enum class Kernel : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

  // Turns a row's dot products into what the kernel's function takes.
  void make_arguments(const double* features, int64_t length, double* values) const {
    if (kernel_ != Kernel::kRadial) {
      for (int64_t i = 0; i < count_; ++i) values[i] = gamma_ * values[i] + offset_;
      return;
    }
    const double square = sum_of_products(features, features, length);
    const bool is_far = std::isinf(square);
    for (int64_t i = 0; i < count_; ++i) {
      const double distance = is_far ? square : square + squares_[i] - 2 * values[i];
      values[i] = -gamma_ * (distance < 0 ? 0 : distance);
    }
  }

  Kernel kernel_;
  int64_t count_;
  Tensor vectors_;
  std::vector<double> squares_;
  double gamma_;
  double offset_;
  Program function_;
};

// Without support vectors the coefficients are hyperplanes, which share one intercept.
std::function<Tensor(Context&)> hyperplanes(const Node& node, int64_t count) {
  const std::vector<double> rho = real_attribute(node, "rho");
  if (rho.empty()) Node::fail_missing("rho");
  return [weights = tensor_of_reals(real_attribute(node, "coefficients"), kReal), count,
          bias = std::vector<double>(static_cast<size_t>(count), rho[0])](Context& context) {
    return linear_scores(context, feature_rows(context, kReal), weights, count, bias.data());
  };
}

std::function<Tensor(Context&)> kernel_expansion(const Node& node, int64_t count) {
  const SupportVectors vectors(node, count);
  return [vectors, weights = real_attribute(node, "coefficients", static_cast<size_t>(count)),
          rho = real_attribute(node, "rho", 1)[0]](Context& context) {
    const Tensor x = feature_rows(context, kReal);
    Tensor scores = context.scratch(kReal, {x.shape()[0], 1});
    vectors.for_each_block(context, x, [&](int64_t first_row, const Tensor& values) {
      const int64_t depth = std::ssize(weights);
      context.kernels().gemm({.type = kReal,
                              .rows = values.shape()[0],
                              .columns = 1,
                              .depth = depth,
                              .a = {values.data(), depth, 1},
                              .b = {weights.data(), 1, 1},
                              .bias = &rho,
                              .output = scores.data<double>() + first_row});
    });
    return scores;
  };
}

Operator make_svm_regressor(const Node& node) {
  const auto count = node.attribute<int64_t>("n_supports");
  return
      [scorer = count == 0 ? hyperplanes(node, 1) : kernel_expansion(node, count),
       one_class = node.flag("one_class"), transform = post_transform_of(node)](Context& context) {
        Tensor scores = scorer(context);
        if (one_class) {
          for (double& score : scores.values<double>()) score = score > 0 ? 1 : -1;
        }
        set_scores(context, 0, scores, transform);
      };
}

// One machine for each pair of classes. They vote for the label.
class PairwiseClassifier {
 public:
  PairwiseClassifier(const Node& node, const ClassLabels& labels, std::vector<int64_t> starts)
      : labels_(labels),
        transform_(post_transform_of(node)),
        starts_(std::move(starts)),
        vectors_(node, starts_.back()),
        weights_(real_attribute(node, "coefficients")),
        rho_(real_attribute(node, "rho")),
        slopes_(real_attribute(node, "prob_a")),
        shifts_(real_attribute(node, "prob_b", slopes_.size())) {
    const int64_t classes = labels.size();
    if (classes < 2 || std::ssize(rho_) != classes * (classes - 1) / 2 ||
        std::ssize(weights_) != (classes - 1) * starts_.back()) {
      fail(ErrorCode::kInvalidModel, weights_.size(), " coefficients and ", rho_.size(),
           " values of rho do not fit ", classes, " classes with ", starts_.back(), " vectors");
    }
    if (!slopes_.empty()) expect_length("prob_a", slopes_.size(), rho_.size());
  }

  void operator()(Context& context) const {
    const Tensor x = feature_rows(context, kReal);
    const int64_t classes = labels_.size();
    const int64_t pairs = std::ssize(rho_);
    Tensor margins = context.scratch(kReal, {x.shape()[0], pairs});
    Tensor votes = context.scratch(kReal, {x.shape()[0], classes});
    Tensor scores = slopes_.empty() ? margins : context.scratch(kReal, votes.shape());
    vectors_.for_each_block(context, x, [&](int64_t first_row, const Tensor& values) {
      const auto rows_of = [&](Tensor& all) {
        return all.data<double>() + first_row * all.shape()[1];
      };
      context.host_kernels().vote({.rows = values.shape()[0],
                                   .starts = starts_,
                                   .values = values.data<double>(),
                                   .weights = weights_.data(),
                                   .rho = rho_.data(),
                                   .slopes = slopes_.empty() ? nullptr : slopes_.data(),
                                   .shifts = shifts_.data(),
                                   .margins = rows_of(margins),
                                   .votes = rows_of(votes),
                                   .probabilities = rows_of(scores)});
    });
    labels_.set_best(context, votes);
    if (scores.shape()[1] == 1) scores = with_other_class(context, scores, 0, 0);
    set_scores(context, 1, scores, transform_);
  }

 private:
  ClassLabels labels_;
  PostTransform transform_;
  std::vector<int64_t> starts_;  // Of each class's vectors, and then their end.
  SupportVectors vectors_;
  std::vector<double> weights_;
  std::vector<double> rho_;
  std::vector<double> slopes_;
  std::vector<double> shifts_;
};

Operator make_svm_classifier(const Node& node) {
  const ClassLabels labels(node, "classlabels_ints");
  std::vector<int64_t> starts{0};
  for (const int64_t count : integer_attribute(node, "vectors_per_class")) {
    if (count < 0) fail(ErrorCode::kInvalidModel, "a class has ", count, " support vectors");
    starts.push_back(checked_add(starts.back(), count));
  }
  if (starts.back() > 0) {
    expect_length("vectors_per_class", starts.size() - 1, static_cast<size_t>(labels.size()));
    return PairwiseClassifier(node, labels, std::move(starts));
  }
  return [scorer = hyperplanes(node, labels.size()), labels,
          transform = post_transform_of(node)](Context& context) {
    Tensor scores = scorer(context);
    labels.set_best(context, scores);
    set_scores(context, 1, scores, transform);
  };
}

// Without probabilities, machines for pairs of classes give their margins.
MaybeSizes svm_classifier_shapes(Inference& at) {
  const int64_t classes = ClassLabels(at.node, "classlabels_ints").size();
  const bool is_pairwise = std::ranges::any_of(integer_attribute(at.node, "vectors_per_class"),
                                               [](int64_t count) { return count > 0; });
  const bool gives_margins =
      is_pairwise && classes > 2 && real_attribute(at.node, "prob_a").empty();
  return classifier_shapes(at, gives_margins ? classes * (classes - 1) / 2 : classes);
}

MaybeSizes svm_regressor_shape(Inference& at) { return Sizes{row_count(at), {1}}; }

constexpr OperatorDef kOperators[] = {
    {.name = "SVMClassifier",
     .domain = kMlDomain,
     .shape = svm_classifier_shapes,
     .make = make_svm_classifier},
    {.name = "SVMRegressor",
     .domain = kMlDomain,
     .shape = svm_regressor_shape,
     .make = make_svm_regressor},
};

}  // namespace

OperatorTable svm_operators() { return kOperators; }

}  // namespace isonnx
