// ONNX Runtime's layer normalizations that first add up their input.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/reduction/steps.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// Of two inputs or three, from left to right.
Program sum_program(bool has_third) {
  return make_program<3>(kFloat32, [&](Expression a, Expression b, Expression c) {
    return has_third ? a + b + c : a + b;
  });
}

// Null if the input is left out.
const void* row_input(Context& context, size_t index, int64_t length, const char* name) {
  if (!context.has_input(index)) return nullptr;
  expect_shape(context.input_shape(index), {length}, name);
  return context.input(index).data();
}

// Along the last axis of x, into y. The scale is input `gamma`, and the bias follows it.
NormalizeProblem rows_of(Context& context, const Tensor& x, size_t gamma, bool centered,
                         float epsilon, Tensor& y) {
  const AxisSplit split = split_at_axis(x.shape(), -1);
  return {.type = kFloat32,
          .rows = split.outer,
          .length = split.length,
          .centered = centered,
          .epsilon = epsilon,
          .input = x.data(),
          .scale = row_input(context, gamma, split.length, "gamma"),
          .bias = centered ? row_input(context, gamma + 1, split.length, "beta") : nullptr,
          .output = y.data()};
}

Operator make_skip_normalization(const Node& node) {
  const bool centered = node.op_type == "SkipLayerNormalization";
  const size_t bias_input = centered ? 4 : 3;
  return [=, add = sum_program(node.has_input(bias_input)),
          epsilon = node.attribute<float>("epsilon")](Context& context) {
    const Tensor& x = context.input(0);
    const Shape& shape = x.shape();
    expect_least_rank(shape, 1, "the input");
    const bool has_bias = row_input(context, bias_input, shape.back(), "bias") != nullptr;
    Tensor& y = context.output(0, shape);
    Tensor& sum = context.has_output(3) ? context.output(3, shape) : y;
    run_program(context.kernels(), add,
                {&x, &context.input(1), &context.input(has_bias ? bias_input : 1)}, sum);
    NormalizeProblem problem = rows_of(context, sum, 2, centered, epsilon, y);
    Shape statistics = shape;
    statistics.back() = 1;
    if (context.has_output(1)) problem.means = context.output(1, statistics).data();
    if (context.has_output(2)) problem.inverse_deviations = context.output(2, statistics).data();
    context.kernels().normalize(problem);
  };
}

// [rows, length, size] for ids of [rows, length].
Tensor embedded(Context& context, size_t table_input, const Tensor& ids, int64_t size) {
  const Tensor& table = context.input(table_input);
  expect_rank(table.shape(), 2, "an embedding");
  expect_shape(table.shape(), {table.shape()[0], size}, "an embedding");
  expect_rank(ids.shape(), 2, "the ids");
  Tensor result = context.scratch(kFloat32, {ids.shape()[0], ids.shape()[1], size});
  context.kernels().gather({kFloat32,
                            {1, table.shape()[0], size},
                            table.data(),
                            ids.type(),
                            ids.data(),
                            ids.size(),
                            result.data()});
  return result;
}

Tensor embedded_positions(Context& context, int64_t length, int64_t size) {
  if (context.has_input(8)) return embedded(context, 3, context.input(8), size);
  const Shape& table = context.input_shape(3);
  expect_rank(table, 2, "position_embedding");
  expect_shape(table, {std::max(table[0], length), size}, "position_embedding");
  return context.input(3).part(0, {length, size});
}

// mask_index counts the ones in each row of the mask.
void count_tokens(Context& context, const Program& is_one, const Shape& ids) {
  Tensor& counts = context.output(1, {ids[0]});
  if (!context.has_input(7)) return fill(context.kernels(), counts, 0);
  expect_shape(context.input_shape(7), ids, "the mask");
  const Tensor ones = evaluated(context, is_one, {&context.input(7)});
  convert_into(context.kernels(), reduced(context, Reduction::kSum, ones, {1}).reshaped({ids[0]}),
               counts);
}

Operator make_embed_normalization(const Node& node) {
  if (node.has_input(1) != node.has_input(4)) {
    fail(ErrorCode::kInvalidModel, "segment_ids and segment_embedding must be given together");
  }
  const Program is_one =
      make_program<1>(kInt64, [](Expression x) { return x.apply(Opcode::kEqual, 1.0); });
  return [is_one, add = sum_program(node.has_input(1)),
          epsilon = node.attribute<float>("epsilon")](Context& context) {
    const int64_t size = context.input(5).size();
    const Tensor words = embedded(context, 2, context.input(0), size);
    const Tensor positions = embedded_positions(context, words.shape()[1], size);
    const Tensor segments =
        context.has_input(1) ? embedded(context, 4, context.input(1), size) : words;
    Tensor& y = context.output(0, words.shape());
    Tensor& sum = context.has_output(2) ? context.output(2, words.shape()) : y;
    run_program(context.kernels(), add, {&words, &positions, &segments}, sum);
    context.kernels().normalize(rows_of(context, sum, 5, true, epsilon, y));
    if (context.has_output(1)) count_tokens(context, is_one, context.input_shape(0));
  };
}

MaybeSizes skip_normalization_shapes(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  for (const size_t statistic : {1, 2}) at.set_shape(statistic, with_axis_replaced(*x, -1, {{1}}));
  at.set_shape(3, *x);
  return *x;
}

MaybeSizes embed_normalization_shapes(Inference& at) {
  const Sizes ids = at.shape(0, 2);
  const Sizes shape{ids[0], ids[1], at.size(2, 1)};
  at.set_shape(1, Sizes{ids[0]});
  at.set_shape(2, shape);
  return shape;
}

constexpr VendorSchema kEmbed{
    .inputs =
        "input_ids:int32 segment_ids:int32? word_embedding:T position_embedding:T "
        "segment_embedding:T? gamma:T beta:T mask:int32? position_ids:int32?",
    .outputs = "output:T mask_index:int32? embedding_sum:T?",
    .attributes = "epsilon:float=1e-12 mask_index_type:int?",
    .types = "T=float,float16",
};

constexpr VendorSchema kSkip{
    .inputs = "input:T skip:T gamma:T beta:T? bias:T?",
    .outputs = "output:T mean:float? inv_std_var:float? input_skip_bias_sum:T?",
    .attributes = "epsilon:float=1e-12",
    .types = "T=float,float16,bfloat16",
};

constexpr VendorSchema kSkipSimplified{
    .inputs = "input:T skip:T gamma:T bias:T?",
    .outputs = "output:T mean:float? inv_std_var:float? input_skip_bias_sum:T?",
    .attributes = "epsilon:float=1e-12",
    .types = "T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "EmbedLayerNormalization",
     .domain = kMicrosoftDomain,
     .schema = &kEmbed,
     .shape = embed_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_embed_normalization},
    {.name = "SkipLayerNormalization",
     .domain = kMicrosoftDomain,
     .schema = &kSkip,
     .shape = skip_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_skip_normalization},
    {.name = "SkipSimplifiedLayerNormalization",
     .domain = kMicrosoftDomain,
     .schema = &kSkipSimplified,
     .shape = skip_normalization_shapes,
     .traits = kPortable | kWidensHalves,
     .make = make_skip_normalization},
};

}  // namespace

OperatorTable fused_normalization_operators() { return kOperators; }

}  // namespace isonnx
