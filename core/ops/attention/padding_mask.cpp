#include "ops/attention/padding_mask.h"

#include "ops/arguments.h"
#include "ops/elementwise/expression.h"

namespace isonnx {
namespace {

// [batch, keys]
Tensor mask_from_bounds(Context& context, const Tensor& bounds, int64_t batch, int64_t keys) {
  const bool has_starts = bounds.size() == checked_multiply(2, batch);
  if (!has_starts && bounds.size() - 2 != checked_multiply(3, batch))
    expect_shape(bounds.shape(), {batch}, "the mask");
  Tensor mask = context.host_scratch(ElementType::kBool, {batch, keys});
  for (int64_t i = 0; i < batch; ++i) {
    const int64_t start = has_starts ? integer_at(bounds, batch + i) : 0;
    const int64_t end = integer_at(bounds, i);
    for (int64_t key = 0; key < keys; ++key)
      mask.data<bool>()[i * keys + key] = key >= start && key < end;
  }
  return context.for_kernels(mask);
}

// [batch or 1, 1, queries or 1, keys or 1]
View arranged(const View& mask, int64_t queries, int64_t keys) {
  if (mask.shape.size() == 2) return mask.repeated(1, 1).repeated(1, 1);
  if (mask.shape.size() == 3) return mask.repeated(1, 1);
  expect_rank(mask.shape, 4, "the mask");
  if (mask.shape[2] < keys || mask.shape[3] < keys || queries > keys) {
    fail(ErrorCode::kShapeMismatch, "a mask of shape ", mask.shape, " does not cover ", queries,
         " queries and ", keys, " keys");
  }
  return mask.range(2, keys - queries, queries).range(3, 0, keys);
}

}  // namespace

PaddingMask::PaddingMask(const Node& node, size_t mask_input, size_t bias_input)
    : mask_input_(mask_input),
      bias_input_(bias_input),
      combine_(make_program<2>(ElementType::kFloat32, [&](Expression mask, Expression bias) {
        const Expression zero = mask.constant(0);
        const Expression filter = mask.constant(node.attribute<float>("mask_filter_value"));
        const Expression padding = (zero < mask).select(zero, filter);
        return node.has_input(bias_input) ? padding + bias : padding;
      })) {}

Tensor PaddingMask::add_to(Context& context, AttentionProblem& problem) const {
  if (context.has_input(bias_input_)) problem.bias = context.input(bias_input_);
  if (!context.has_input(mask_input_)) return {};
  const Shape& query = problem.query.shape;
  const int64_t keys = problem.key.shape[2];
  const Tensor given =
      context.input_shape(mask_input_).size() == 1
          ? mask_from_bounds(context, context.host_input(mask_input_), query[0], keys)
          : context.input(mask_input_);
  const View mask = arranged(given, query[2], keys);
  const View bias = problem.bias.value_or(mask);
  Tensor sum = context.scratch(ElementType::kFloat32, broadcast_shapes(mask.shape, bias.shape));
  compute(context.kernels(), combine_, {mask, bias}, sum);
  problem.bias = sum;
  return sum;
}

}  // namespace isonnx
