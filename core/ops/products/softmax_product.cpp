// The internal operator SoftmaxProduct: MatMul, Softmax along the last axis, and MatMul, as in
// attention. Its inputs are the queries, keys and values, the operands of the program `before` the
// Softmax, those of the `key_steps` and `value_steps`, and those of the last product's `epilogue`.

#include <algorithm>
#include <memory>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/arrangement.h"
#include "ops/products/matmul_plan.h"
#include "ops/products/product_output.h"

namespace isonnx {
namespace {

using enum ElementType;
using SharedProgram = std::shared_ptr<const Program>;
using Views = InlineVector<View, kMaxProgramInputs>;

constexpr size_t kFirstOperand = 3;
// Fewer rows do not repay packing the keys and values.
constexpr int64_t kLeastRows = 8;
constexpr int64_t kLongestLine = 1 << 24;

Shape with_matrix(Shape batch, int64_t rows, int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

// `batch` is what comes of splitting the view's leading axes.
View with_batch(const View& view, const Shape& batch) {
  const size_t axes = view.shape.size() - 2;
  View split = view;
  split.shape = with_matrix(batch, view.shape[axes], view.shape.back());
  split.strides.resize(0);
  for (size_t axis = 0; axis < axes; ++axis) {
    for (int64_t left = view.shape[axis]; left > 1;) {
      left /= batch[split.strides.size()];
      split.strides.push_back(view.strides[axis] * left);
    }
  }
  split.strides.resize(batch.size(), 0);
  split.strides = with_matrix(split.strides, view.strides[axes], view.strides.back());
  return split;
}

class SoftmaxProduct {
 public:
  explicit SoftmaxProduct(const Node& node)
      : before_(node.attribute_or<SharedProgram>("before", nullptr)),
        after_(node.attribute_or<SharedProgram>("after", nullptr)),
        operand_count_(node.attribute<int64_t>("operands")),
        query_axes_(node.attribute<std::vector<int64_t>>("perm_queries")),
        key_steps_(node, "key_steps", kFirstOperand + operand_count_),
        value_steps_(node, "value_steps", key_steps_.end_of_operands()),
        output_(node, value_steps_.end_of_operands()) {}

  void operator()(Context& context) const {
    const MatMulOperand queries(context.input(0).data(), context.input_shape(0), query_axes_);
    Arrangement keys = key_steps_.of_input(context, 1);
    Arrangement values = value_steps_.of_input(context, 2);
    MatMulPlan first(queries, {nullptr, keys.shape()});
    Shape shape = first.output_shape;
    for (size_t i = 0; i < operand_count_; ++i) {
      shape = broadcast_shapes(shape, context.input_shape(kFirstOperand + i));
    }
    expect_least_rank(shape, 1, "the input of Softmax");
    MatMulPlan second({nullptr, shape}, {nullptr, values.shape()});
    const bool is_usual = shape == first.output_shape && first.batch == second.batch &&
                          first.has_row_axis && first.has_column_axis && second.has_column_axis &&
                          std::min(first.depth, first.columns) > 0 &&
                          std::max({first.depth, first.columns, second.columns}) <= kLongestLine;

    output_.make(context, {kFloat32, second.output_shape, second.has_column_axis, false},
                 [&](Tensor& result, const Epilogue& /*none*/) {
                   if (is_usual) return run_in_place(context, first, queries, keys, values, result);
                   first.b.data = keys.dense().data();
                   second.b.data = values.dense().data();
                   run_in_general(context, first, shape, second, result);
                 });
  }

 private:
  Views operands(Context& context) const {
    Views views;
    for (size_t i = 0; i < operand_count_; ++i) views.push_back(context.input(kFirstOperand + i));
    return views;
  }

  // `scores` may be the products' memory.
  void find_weights(Kernels& kernels, const View& products, Views operands, Tensor& scores) const {
    if (scores.size() == 0) return;
    operands.insert(0, products);
    if (before_) compute(kernels, *before_, operands, scores);
    const int64_t length = scores.shape().back();
    kernels.softmax(
        {kFloat32, scores.size() / length, length, false, scores.data(), scores.data()});
    if (after_) compute(kernels, *after_, {scores}, scores);
  }

  void run_in_general(Context& context, const MatMulPlan& first, const Shape& shape,
                      MatMulPlan second, Tensor& result) const {
    const auto multiply = [&](const MatMulPlan& plan, Tensor& output) {
      context.kernels().gemm({kFloat32, plan.batch, plan.rows, plan.columns, plan.depth, plan.a,
                              plan.b, false, nullptr, output.data()});
    };
    Tensor products = context.scratch(kFloat32, first.output_shape);
    Tensor scores = context.scratch(kFloat32, shape);
    multiply(first, products);
    find_weights(context.kernels(), products, operands(context), scores);
    second.a.data = scores.data();
    multiply(second, result);
  }

  // Where heads share their keys, the axis of heads becomes two.
  void run_in_place(Context& context, const MatMulPlan& plan, const MatMulOperand& queries,
                    Arrangement& keys, Arrangement& values, Tensor& result) const {
    const int64_t width = values.shape().back();
    keys.expand(with_matrix(plan.batch, plan.depth, plan.columns));
    values.expand(with_matrix(plan.batch, plan.columns, width));
    const Shape batch = keys.finest_batch();
    const View k = keys.as(with_matrix(batch, plan.depth, plan.columns));
    const View v = values.as(with_matrix(batch, plan.columns, width));
    View q = context.input(0);
    q.shape = queries.shape;
    q.strides = queries.strides;
    q = with_batch(q.broadcast(with_matrix(plan.batch, plan.rows, plan.depth)), batch);
    Views masks = operands(context);
    for (View& mask : masks) mask = with_batch(mask.broadcast(plan.output_shape), batch);

    if (plan.rows < kLeastRows) {
      Tensor scores = context.scratch(kFloat32, with_matrix(batch, plan.rows, plan.columns));
      multiply(context.kernels(), q, k, scores, keys.reading());
      find_weights(context.kernels(), scores, masks, scores);
      return multiply(context.kernels(), scores, v, result, values.reading());
    }
    InlineVector<SoftmaxProductProblem::Operand, kMaxProgramInputs> typed;
    for (const View& mask : masks) typed.push_back({matrices_of(mask), mask.type});
    context.count_operations(2.0 * static_cast<double>(element_count(plan.output_shape)) *
                             static_cast<double>(plan.depth + width));
    context.host_kernels().softmax_product({batch, plan.rows, plan.depth, plan.columns, width,
                                            matrices_of(q), matrices_of(k), keys.reading(),
                                            matrices_of(v), values.reading(), before_.get(), typed,
                                            after_.get(), result.data<float>()});
  }

  SharedProgram before_;
  SharedProgram after_;
  size_t operand_count_;
  Axes query_axes_;
  ArrangingSteps key_steps_;
  ArrangingSteps value_steps_;
  ProductOutput output_;
};

Operator make_softmax_product(const Node& node) { return SoftmaxProduct(node); }

constexpr OperatorDef kOperators[] = {
    {.name = "SoftmaxProduct", .domain = kInternalDomain, .make = make_softmax_product},
};

}  // namespace

OperatorTable softmax_product_operators() { return kOperators; }

}  // namespace isonnx
