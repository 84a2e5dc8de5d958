#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/packing.h"
#include "ops/products/matmul_plan.h"
#include "ops/products/product_output.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

constexpr size_t kFirstOperand = 3;

GemmProblem gemm_problem(const MatMulPlan& plan, const WeightInput& b, Tensor& result,
                         const Epilogue& epilogue) {
  return {.type = result.type(),
          .batch = plan.batch,
          .rows = plan.rows,
          .columns = plan.columns,
          .depth = plan.depth,
          .a = plan.a,
          .b = plan.b,
          .b_is_packed = b.is_packed(),
          .output = result.data(),
          .epilogue = epilogue,
          .b_is_finite = b.is_finite(),
          .b_narrowing = b.narrowing()};
}

Axes permutation_of(const Node& node, std::string_view attribute) {
  return Axes(node.attribute_or<std::vector<int64_t>>(attribute, {}));
}

std::optional<Tensor> pack_matrix(const Node& node, size_t input, Kernels& host,
                                  const WeightLayout& layout) {
  const Tensor& b = *node.constant_input(input);
  if (input != 1 || b.type() != ElementType::kFloat32 || b.rank() != 2) return std::nullopt;
  const bool transposed = node.flag("transB") || permutation_of(node, "perm_b") == Axes{1, 0};
  return pack_float_matrix(host, WeightView::of_matrix(b, transposed), layout);
}

Operator make_matmul(const Node& node) {
  return [b = WeightInput(node, 1), output = ProductOutput(node, kFirstOperand),
          a_axes = permutation_of(node, "perm_a"),
          b_axes = permutation_of(node, "perm_b")](Context& context) {
    const Tensor& a = context.input(0);
    MatMulPlan plan({a.data(), a.shape(), a_axes},
                    {b.tensor(context).data(), b.shape(context), b_axes});
    plan.stack_rows();
    output.make(context, {a.type(), plan.output_shape, plan.has_column_axis},
                [&](Tensor& result, const Epilogue& epilogue) {
                  context.kernels().gemm(gemm_problem(plan, b, result, epilogue));
                });
  };
}

// alpha * product + beta * C. Integers stay exact if both factors are whole.
Program gemm_scaling(const Node& node, float alpha, float beta) {
  const auto is_whole = [](float x) {
    return x > -0x1p63f && x < 0x1p63f && static_cast<float>(static_cast<int64_t>(x)) == x;
  };
  ElementType type = node.input_type(0);
  const bool is_exact = is_integer(type) && is_whole(alpha) && is_whole(beta);
  if (is_integer(type)) type = is_exact ? compute_type_of(type) : ElementType::kFloat64;
  return make_program<2>(type, [&](Expression product, Expression c) {
    const auto scaled = [&](Expression x, float factor) {
      if (factor == 1) return x;
      return x * (is_exact ? x.integer(static_cast<int64_t>(factor)) : x.constant(factor));
    };
    const Expression first = scaled(product, alpha);
    return node.has_input(2) && beta != 0 ? first + scaled(c, beta) : first;
  });
}

Operator make_gemm(const Node& node) {
  const auto alpha = node.attribute<float>("alpha");
  const auto beta = node.attribute<float>("beta");
  return [alpha, beta, b = WeightInput(node, 1), output = ProductOutput(node, kFirstOperand),
          a_axes = transposition_for(node, "transA"), b_axes = transposition_for(node, "transB"),
          scaling = gemm_scaling(node, alpha, beta)](Context& context) {
    const Tensor& a = context.input(0);
    expect_rank(a.shape(), 2, "A");
    expect_rank(b.shape(context), 2, "B");
    const MatMulPlan plan({a.data(), a.shape(), a_axes},
                          {b.tensor(context).data(), b.shape(context), b_axes});
    const Tensor* c = context.has_input(2) ? &context.input(2) : nullptr;
    const bool c_is_bias = c != nullptr &&
                           broadcast_strides(c->shape(), plan.output_shape)[0] == 0 &&
                           c->size() == plan.columns && beta == 1;
    // As in BLAS, a NaN or an infinity in C does not show then.
    if (beta == 0) c = nullptr;
    const bool is_plain = alpha == 1 && (c == nullptr || c_is_bias);
    output.make(context, {a.type(), plan.output_shape, true, is_plain},
                [&](Tensor& result, const Epilogue& epilogue) {
                  GemmProblem problem = gemm_problem(plan, b, result, epilogue);
                  if (is_plain && c_is_bias) problem.bias = c->data();
                  context.kernels().gemm(problem);
                  if (is_plain) return;
                  const Tensor* inputs[] = {&result, c};
                  run_program(context.kernels(), scaling, std::span(inputs, c != nullptr ? 2 : 1),
                              result);
                });
  };
}

// FusedMatMul may move an operand's first axis behind its other batch axes, and then transpose it.
struct FusedTransposition {
  FusedTransposition(const Node& node, const char* operand)
      : of_matrix(node.flag(text_of("trans", operand))),
        of_batch(node.flag(text_of("transBatch", operand))) {}

  Axes for_rank(size_t rank) const {
    Axes axes;
    if (rank < 2) return axes;
    for (size_t axis = 0; axis < rank; ++axis) axes.push_back(static_cast<int64_t>(axis));
    if (of_batch) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (of_matrix) std::swap(axes[rank - 2], axes[rank - 1]);
    return axes;
  }

  bool of_matrix;
  bool of_batch;
};

Operator make_fused_matmul(const Node& node) {
  const auto alpha = node.attribute<float>("alpha");
  return [alpha, b = WeightInput(node, 1), scaling = gemm_scaling(node, alpha, 0),
          of_a = FusedTransposition(node, "A"),
          of_b = FusedTransposition(node, "B")](Context& context) {
    const Tensor& a = context.input(0);
    const Shape& b_shape = b.shape(context);
    MatMulPlan plan({a.data(), a.shape(), of_a.for_rank(a.rank())},
                    {b.tensor(context).data(), b_shape, of_b.for_rank(b_shape.size())});
    plan.stack_rows();
    make_product_output(
        context, alpha == 1 ? nullptr : &scaling, {},
        {a.type(), plan.output_shape, plan.has_column_axis, a.type() == ElementType::kFloat32},
        [&](Tensor& result, const Epilogue& epilogue) {
          context.kernels().gemm(gemm_problem(plan, b, result, epilogue));
        });
  };
}

MaybeSizes matmul_shape(Inference& at) {
  return product_sizes(at, operand_sizes(at, 0, permutation_of(at.node, "perm_a")),
                       operand_sizes(at, 1, permutation_of(at.node, "perm_b")));
}

MaybeSizes fused_matmul_shape(Inference& at) {
  const auto operand = [&](size_t input, const char* name) {
    const size_t rank = operand_sizes(at, input).size();
    return operand_sizes(at, input, FusedTransposition(at.node, name).for_rank(rank));
  };
  return product_sizes(at, operand(0, "A"), operand(1, "B"));
}

constexpr VendorSchema kFusedMatMul{
    .inputs = "A:T B:T",
    .outputs = "Y:T",
    .attributes = "alpha:float=1 transA:int=0 transB:int=0 transBatchA:int=0 transBatchB:int=0",
    .types = "T=double,float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "MatMul",
     .shape = matmul_shape,
     .traits = kPortable | kWidensHalves,
     .epilogue_input = epilogue_of_floats<kFirstOperand>,
     .pack = pack_matrix,
     .make = make_matmul},
    {.name = "Gemm",
     .shape = gemm_shape<1>,
     .traits = kPortable | kWidensHalves,
     .epilogue_input = epilogue_of_floats<kFirstOperand>,
     .pack = pack_matrix,
     .make = make_gemm},
    {.name = "FusedMatMul",
     .domain = kMicrosoftDomain,
     .schema = &kFusedMatMul,
     .shape = fused_matmul_shape,
     .traits = kPortable | kWidensHalves,
     .pack = pack_matrix,
     .make = make_fused_matmul},
};

}  // namespace

OperatorTable matmul_operators() { return kOperators; }

}  // namespace isonnx
