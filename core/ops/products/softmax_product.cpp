// The internal operator SoftmaxProduct: MatMul, Softmax along the last axis, and MatMul, as in
// attention. Its inputs are the queries, keys and values, the operands of the program `before` the
// Softmax, and those of the last product's `epilogue`.

#include <memory>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/matmul_plan.h"
#include "ops/products/product_output.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;
using SharedProgram = std::shared_ptr<const Program>;
using Operands = InlineVector<const Tensor*, kMaxProgramInputs>;

// Fewer rows do not repay packing the keys and values, and larger ones do not fit a cache.
constexpr int64_t kLeastRows = 8;
constexpr int64_t kMostPackedFloats = 1 << 20;

class SoftmaxProduct {
 public:
  explicit SoftmaxProduct(const Node& node)
      : before_(node.attribute_or<SharedProgram>("before", nullptr)),
        after_(node.attribute_or<SharedProgram>("after", nullptr)),
        operand_count_(node.attribute<int64_t>("operands")),
        output_(node, 3 + operand_count_) {
    const char* names[] = {"perm_queries", "perm_keys", "perm_values"};
    for (size_t i = 0; i < 3; ++i) axes_[i] = Axes(node.attribute<std::vector<int64_t>>(names[i]));
  }

  void operator()(Context& context) const {
    const MatMulPlan first(factor(context, 0), factor(context, 1));
    Operands operands;
    Shape shape = first.output_shape;
    for (size_t i = 0; i < operand_count_; ++i) {
      operands.push_back(&context.input(3 + i));
      shape = broadcast_shapes(shape, operands.back()->shape());
    }
    expect_least_rank(shape, 1, "the input of Softmax");
    const MatMulPlan second({nullptr, shape}, factor(context, 2));
    const bool is_blocked = shape == first.output_shape && first.has_column_axis &&
                            first.batch == second.batch && first.rows >= kLeastRows &&
                            first.depth > 0 && first.columns > 0 &&
                            first.depth + second.columns <= kMostPackedFloats / first.columns;

    output_.make(context, {kFloat32, second.output_shape, second.has_column_axis, !is_blocked},
                 [&](Tensor& result, const Epilogue& epilogue) {
                   if (is_blocked) return run_in_blocks(context, first, second, operands, result);
                   const Tensor weights = find_weights(context, first, operands, shape);
                   MatMulPlan plan = second;
                   plan.a.data = weights.data();
                   multiply(context.kernels(), plan, result, epilogue);
                 });
  }

 private:
  MatMulOperand factor(Context& context, size_t index) const {
    return {context.input(index).data(), context.input_shape(index), axes_[index]};
  }

  static void multiply(Kernels& kernels, MatMulPlan plan, Tensor& result,
                       const Epilogue& epilogue) {
    if (result.size() == 0) return;
    plan.stack_rows();
    kernels.gemm({kFloat32, plan.batch, plan.rows, plan.columns, plan.depth, plan.a, plan.b, false,
                  nullptr, result.data(), epilogue});
  }

  Tensor find_weights(Context& context, const MatMulPlan& first, const Operands& operands,
                      const Shape& shape) const {
    Kernels& kernels = context.kernels();
    Tensor products = context.scratch(kFloat32, first.output_shape);
    multiply(kernels, first, products, {});
    Tensor scores = shape == products.shape() ? products : context.scratch(kFloat32, shape);
    if (scores.size() == 0) return scores;
    Operands inputs{&products};
    inputs.append(operands);
    if (before_) run_program(kernels, *before_, inputs, scores);
    kernels.softmax({kFloat32, scores.size() / shape.back(), shape.back(), false, scores.data(),
                     scores.data()});
    if (after_) run_program(kernels, *after_, {&scores}, scores);
    return scores;
  }

  void run_in_blocks(Context& context, const MatMulPlan& first, const MatMulPlan& second,
                     const Operands& operands, Tensor& result) const {
    const size_t rank = first.batch.size();
    Matrices matrices[kMaxProgramInputs];
    for (size_t i = 0; i < operands.size(); ++i) {
      const Strides strides = broadcast_strides(operands[i]->shape(), first.output_shape);
      matrices[i] = {operands[i]->data(), strides[rank], strides[rank + 1], strides.slice(0, rank)};
    }
    context.count_operations(2.0 * static_cast<double>(element_count(first.output_shape)) *
                             static_cast<double>(first.depth + second.columns));
    context.host_kernels().softmax_product({first.batch, first.rows, first.depth, first.columns,
                                            second.columns, first.a, first.b, second.b,
                                            before_.get(), std::span(matrices, operands.size()),
                                            after_.get(), result.data<float>()});
  }

  SharedProgram before_;
  SharedProgram after_;
  size_t operand_count_;
  ProductOutput output_;
  Axes axes_[3];
};

Operator make_softmax_product(const Node& node) { return SoftmaxProduct(node); }

constexpr OperatorDef kOperators[] = {
    {.name = "SoftmaxProduct", .domain = kInternalDomain, .make = make_softmax_product},
};

}  // namespace

OperatorTable softmax_product_operators() { return kOperators; }

}  // namespace isonnx
