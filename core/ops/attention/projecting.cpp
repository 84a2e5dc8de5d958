// ONNX Runtime's Attention and QAttention, which project their input.
#include <optional>
#include <vector>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/attention/masked_attention.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"

namespace isonnx {
namespace {

using enum ElementType;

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
  return pack_float_matrix(host, WeightView::of_matrix(weights, false), layout);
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
                                .output = projected.data(),
                                .b_narrowing = weights.narrowing()});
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

template <size_t kPastInput>
MaybeSizes self_attention_shapes(Inference& at) {
  const Sizes x = at.shape(0, 3);
  const auto sizes = at.node.attribute_or("qkv_hidden_sizes", std::vector<int64_t>());
  const Size width = sizes.empty() ? at.quotient(at.size(1, 1), {3}) : Size{sizes.back()};
  const Sizes y{x[0], x[1], width};
  Sizes present = split_heads(at, y, at.node.attribute<int64_t>("num_heads"));
  present.insert(present.begin(), {2});
  at.set_shape(1, after_past(at, kPastInput, present));
  return y;
}

constexpr VendorSchema kAttention{
    .inputs =
        "input:T weights:T bias:T? mask_index:int32? past:T? attention_bias:T? "
        "past_sequence_length:int32?",
    .outputs = "output:T present:T?",
    .attributes =
        "num_heads:int unidirectional:int=0 scale:float=0 mask_filter_value:float=-10000 "
        "qkv_hidden_sizes:ints? do_rotary:int=0 rotary_embedding_dim:int? "
        "past_present_share_buffer:int=0",
    .types = "T=float,float16,bfloat16",
};

constexpr VendorSchema kQAttention{
    .inputs =
        "input:A weight:B bias:T input_scale:T weight_scale:T mask_index:int32? "
        "input_zero_point:A? weight_zero_point:B? past:T?",
    .outputs = "output:T present:T?",
    .attributes =
        "num_heads:int unidirectional:int=0 scale:float=0 mask_filter_value:float=-10000 "
        "do_rotary:int=0 past_present_share_buffer:int=0",
    .types = "A=int8,uint8 B=int8,uint8 T=float,float16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "Attention",
     .domain = kMicrosoftDomain,
     .schema = &kAttention,
     .shape = self_attention_shapes<4>,
     .traits = kPortable | kWidensHalves,
     .pack = pack_projection,
     .make = make_projecting_attention},
    {.name = "QAttention",
     .domain = kMicrosoftDomain,
     .schema = &kQAttention,
     .shape = self_attention_shapes<8>,
     .traits = kPortable | kWidensHalves,
     .pack = pack_byte_matrix<1>,
     .make = make_quantized_attention},
};

}  // namespace

OperatorTable projecting_attention_operators() { return kOperators; }

}  // namespace isonnx
