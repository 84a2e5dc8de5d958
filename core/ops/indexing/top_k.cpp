#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/positions.h"
#include "ops/indexing/ranking.h"
#include "ops/shape/regions.h"

namespace isonnx {
namespace {

Operator make_top_k(const Node& node) {
  const bool largest = node.attribute_or<int64_t>("largest", 1) != 0;
  return [flip = largest ? UINT64_MAX : 0, axis = node.attribute<int64_t>("axis"),
          fixed_k = node.attribute_or<int64_t>("k", 0)](Context& context) {
    const Tensor& x = context.input(0);
    const AxisSplit split = split_at_axis(x.shape(), axis);
    const int64_t k = context.has_input(1) ? scalar_integer(context.input(1), "k") : fixed_k;
    if (k < 0 || k > split.length) {
      fail(ErrorCode::kInvalidArgument, "cannot take ", k, " of the ", split.length,
           " elements along axis ", axis);
    }
    Shape shape = x.shape();
    shape[normalize_axis(axis, x.rank())] = k;
    Tensor indices = context.scratch(ElementType::kInt64, shape);
    const bool are_floats = x.type() == ElementType::kFloat32;
    const Tensor keys = are_floats ? Tensor() : order_keys(context, x);
    if (indices.size() > 0) {
      context.host_kernels().rank({split, k, flip, keys.data<uint64_t>(),
                                   are_floats ? x.data<float>() : nullptr,
                                   indices.data<int64_t>()});
    }
    const Selection picked = select_elements(context, x.shape(), indices, axis);
    context.set_output(0, gathered(context, x, picked.split, picked.positions, shape));
    context.set_output(1, std::move(indices));
  };
}

MaybeSizes top_k_shapes(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  const Size k = at.node.has_input(1) ? at.integer(1) : Size{at.node.attribute_or<int64_t>("k", 0)};
  const Sizes shape = with_axis_replaced(*x, at.node.attribute<int64_t>("axis"), {k});
  at.set_shape(1, shape);
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "TopK", .shape = top_k_shapes, .traits = kNoArithmetic, .make = make_top_k},
};

}  // namespace

OperatorTable top_k_operators() { return kOperators; }

}  // namespace isonnx
