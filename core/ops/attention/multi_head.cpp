// ONNX Runtime's MultiHeadAttention, and its Attention and QAttention, which project their input.
#include <vector>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/attention/operands.h"
#include "ops/attention/padding_mask.h"
#include "ops/elementwise/expression.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// What the three operators do once they have their heads.
class MaskedAttention {
 public:
  MaskedAttention(const Node& node, size_t mask_input, size_t bias_input)
      : attention_({.scale = optional_scale(node),
                    .is_causal = node.flag("unidirectional"),
                    .last_query_sees_all = true}),
        mask_(node, mask_input, bias_input),
        heads_(node.attribute<int64_t>("num_heads")) {}

  int64_t heads() const { return heads_; }

  void run(Context& context, AttentionProblem& problem, int64_t past) const {
    const Tensor bias = mask_.add_to(context, problem);
    make_packed_output(context, problem);
    make_scores_output(context, 3, ScoreStage::kMasked, problem);
    attention_.run(context, problem, [&](int64_t) { return Extent{problem.key.shape[2], past}; });
  }

 private:
  Attention attention_;
  PaddingMask mask_;
  int64_t heads_;
};

AttentionProblem read_heads(Context& context, int64_t heads) {
  // [batch, length, heads, parts, size]
  const auto part = [&](size_t input, int64_t parts, int64_t index) {
    const View packed = context.input(input);
    expect_rank(packed.shape, 5, "a packed input");
    const Shape& shape = packed.shape;
    expect_shape(shape, {shape[0], shape[1], heads, parts, shape[4]}, "a packed input");
    return packed.at(3, index).swapped(1, 2);
  };
  if (!context.has_input(1)) return {part(0, 3, 0), part(0, 3, 1), part(0, 3, 2)};
  const View query = split_heads(context.input(0), heads, "the query");
  if (!context.has_input(2)) return {query, part(1, 2, 0), part(1, 2, 1)};
  if (context.input_shape(1).size() == 4) {
    expect_rank(context.input_shape(2), 4, "the value");
    return {query, context.input(1), context.input(2)};
  }
  return {query, split_heads(context.input(1), heads, "the key"),
          split_heads(context.input(2), heads, "the value")};
}

// Keys and values of rank 4 come from an earlier run, and have their bias already.
void add_bias(Context& context, const Program& add, AttentionProblem& problem, Tensor* storage) {
  View* const parts[] = {&problem.query, &problem.key, &problem.value};
  const auto size_of_part = [](const View* part) { return part->shape[1] * part->shape[3]; };
  const int64_t size = checked_add(checked_add(size_of_part(parts[0]), size_of_part(parts[1])),
                                   size_of_part(parts[2]));
  expect_shape(context.input_shape(3), {size}, "the bias");
  const size_t count = context.has_input(1) && context.input_shape(1).size() == 4 ? 1 : 3;
  int64_t offset = 0;
  for (size_t i = 0; i < count; offset += size_of_part(parts[i++])) {
    const View x = parts[i]->swapped(1, 2);
    const Tensor bias = context.input(3).part(offset, x.shape.slice(2, 4));
    storage[i] = context.scratch(x.type, x.shape);
    compute(context.kernels(), add, {x, bias}, storage[i]);
    *parts[i] = View(storage[i]).swapped(1, 2);
  }
}

Operator make_multi_head_attention(const Node& node) {
  refuse_input(node, 8, "past_sequence_length");
  refuse_input(node, 9, "cache_indirection");
  const Program add =
      make_program<2>(kFloat32, [](Expression x, Expression bias) { return x + bias; });
  return [add, attention = MaskedAttention(node, 4, 5)](Context& context) {
    AttentionProblem problem = read_heads(context, attention.heads());
    Tensor biased[3];
    if (context.has_input(3)) add_bias(context, add, problem, biased);
    const int64_t past = Cache::past_length(context, 6, problem.key);
    const Cache keys(context, 6, 1, problem.key);
    const Cache values(context, 7, 2, problem.value);
    problem.key = keys.tokens();
    problem.value = values.tokens();
    attention.run(context, problem, past);
  };
}

// Self-attention on [batch, length, sizes of query + key + value], with one cache for both.
class SelfAttention {
 public:
  SelfAttention(const Node& node, size_t mask_input, size_t bias_input, size_t past_input)
      : attention_(node, mask_input, bias_input),
        past_input_(past_input),
        sizes_(node.attribute_or("qkv_hidden_sizes", std::vector<int64_t>())) {
    refuse_flag(node, "do_rotary");
    refuse_flag(node, "past_present_share_buffer");
  }

  void run(Context& context, const View& projected) const {
    const int64_t columns = projected.shape[2];
    const Shape sizes = sizes_.empty() ? Shape(3, columns / 3) : sizes_;
    const bool is_cached = context.has_input(past_input_) || context.has_output(1);
    if (sizes.size() != 3 || sizes[0] != sizes[1] || sizes[0] < 0 || sizes[0] > columns / 2 ||
        sizes[2] != columns - 2 * sizes[0] || (is_cached && sizes[2] != sizes[0])) {
      fail(ErrorCode::kShapeMismatch, "cannot split ", columns,
           " columns into a query, key and value of sizes ", sizes);
    }
    const auto part = [&](size_t index) {
      return split_heads(projected.range(2, static_cast<int64_t>(index) * sizes[0], sizes[index]),
                         attention_.heads(), "the projection");
    };
    AttentionProblem problem{part(0), part(1), part(2)};
    if (!is_cached) return attention_.run(context, problem, 0);
    View both = problem.key.repeated(0, 2);
    both.strides[0] = sizes[1];
    const Cache cache(context, past_input_, 1, both);
    problem.key = cache.tokens().at(0, 0);
    problem.value = cache.tokens().at(0, 1);
    attention_.run(context, problem, Cache::past_length(context, past_input_, both));
  }

 private:
  MaskedAttention attention_;
  size_t past_input_;
  Shape sizes_;
};

// Checks the input, the weights and the bias, which both operators have as inputs 0 to 2.
Shape projected_shape(Context& context, const Shape& weights) {
  const Shape& x = context.input_shape(0);
  expect_rank(x, 3, "the input");
  expect_rank(weights, 2, "the weights");
  expect_shape(weights, {x[2], weights[1]}, "the weights");
  if (context.has_input(2)) expect_shape(context.input_shape(2), {weights[1]}, "the bias");
  return {x[0], x[1], weights[1]};
}

std::optional<Tensor> pack_projection(const Node& node, size_t input, Kernels& host,
                                      const WeightLayout& layout) {
  const Tensor& weights = *node.constant_input(input);
  if (input != 1 || weights.rank() != 2 || weights.size() == 0) return {};
  return pack_panels(host, WeightView::of_matrix(weights, false),
                     layout.panel_width(weights.shape()[1]));
}

Operator make_projecting_attention(const Node& node) {
  refuse_input(node, 6, "past_sequence_length");
  return
      [attention = SelfAttention(node, 3, 5, 4), weights = WeightInput(node, 1)](Context& context) {
        const Shape shape = projected_shape(context, weights.shape(context));
        Tensor projected = context.scratch(kFloat32, shape);
        const int64_t depth = context.input_shape(0)[2];
        context.kernels().gemm({.type = kFloat32,
                                .rows = shape[0] * shape[1],
                                .columns = shape[2],
                                .depth = depth,
                                .a = {context.input(0).data(), depth, 1},
                                .b = {weights.tensor(context).data(), shape[2], 1},
                                .b_is_packed = weights.is_packed(),
                                .bias = context.has_input(2) ? context.input(2).data() : nullptr,
                                .output = projected.data()});
        attention.run(context, projected);
      };
}

Operator make_quantized_attention(const Node& node) {
  const Program rescale =
      make_program<4>(kFloat32, [](Expression sum, Expression a, Expression b, Expression bias) {
        return sum * (a * b) + bias;
      });
  return [rescale, attention = SelfAttention(node, 5, SIZE_MAX, 8),
          weights = WeightInput(node, 1)](Context& context) {
    Tensor projected = context.scratch(kFloat32, projected_shape(context, weights.shape(context)));
    const IntegerMatMul product(context, context.input(0), optional_input(context, 6), weights,
                                optional_input(context, 7));
    const Tensor input_scale = as_scalar(context.input(3), "input_scale");
    const Tensor& weight_scale = context.input(4);
    const int64_t scale_stride = weight_scale.size() == 1 ? 0 : 1;
    if (scale_stride != 0)
      expect_shape(weight_scale.shape(), {projected.shape()[2]}, "weight_scale");
    product.run(context.kernels(), projected,
                {&rescale,
                 {{input_scale.data<float>(), 0, 0},
                  {weight_scale.data<float>(), 0, scale_stride},
                  {context.input(2).data<float>(), 0, 1}}});
    attention.run(context, projected);
  };
}

constexpr OperatorRow kRows[] = {
    {"Attention", make_projecting_attention, kPortable | kWidensHalves, pack_projection,
     "com.microsoft"},
    {"MultiHeadAttention", make_multi_head_attention, kPortable, nullptr, "com.microsoft"},
    {"QAttention", make_quantized_attention, kPortable | kWidensHalves, pack_byte_matrix<1>,
     "com.microsoft"},
};

}  // namespace

OperatorTable multi_head_operators() { return kRows; }

}  // namespace isonnx
