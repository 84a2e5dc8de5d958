// ONNX Runtime's MultiHeadAttention.
#include <vector>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/attention/masked_attention.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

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
    return {query, view_of_input(context, 1), view_of_input(context, 2)};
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

HeadSizes head_sizes(Inference& at, int64_t heads) {
  const auto part = [&](size_t input) -> Sizes {
    const Sizes packed = at.shape(input, 5);
    return {packed[0], {heads}, packed[1], packed[4]};
  };
  if (!at.node.has_input(1)) return {part(0), part(0), part(0)};
  const Sizes query = split_heads(at, at.shape(0, 3), heads);
  if (!at.node.has_input(2)) return {query, part(1), part(1)};
  const auto by_head = [&](size_t input) {
    const Sizes* shape = at.shape(input);
    return shape != nullptr && shape->size() == 3 ? split_heads(at, *shape, heads)
                                                  : at.shape(input, 4);
  };
  return {query, by_head(1), by_head(2)};
}

MaybeSizes multi_head_shapes(Inference& at) {
  HeadSizes heads = head_sizes(at, at.node.attribute<int64_t>("num_heads"));
  heads.key = after_past(at, 6, heads.key);
  at.set_shape(1, heads.key);
  at.set_shape(2, after_past(at, 7, heads.value));
  at.set_shape(3, heads.scores());
  return heads.packed_output(at);
}

constexpr VendorSchema kSchema{
    .inputs =
        "query:T key:T? value:T? bias:T? key_padding_mask:int32? attention_bias:T? past_key:T? "
        "past_value:T? past_sequence_length:int32? cache_indirection:int32?",
    .outputs = "output:T present_key:T? present_value:T? qk:T?",
    .attributes = "num_heads:int unidirectional:int=0 scale:float=0 mask_filter_value:float=-10000",
    .types = "T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "MultiHeadAttention",
     .domain = kMicrosoftDomain,
     .schema = &kSchema,
     .shape = multi_head_shapes,
     .traits = kPortable,
     .make = make_multi_head_attention},
};

}  // namespace

OperatorTable multi_head_operators() { return kOperators; }

}  // namespace isonnx
