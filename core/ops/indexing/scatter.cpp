#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/combine.h"
#include "ops/indexing/positions.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// The first input as an output that may be changed. A cache that is not needed again is reused.
// The caller holds its own copy of the updates, which keeps their memory from being taken.
Tensor& changeable_copy(Context& context) {
  const Tensor& x = context.input(0);
  const Tensor view = Tensor::borrow(x.type(), x.shape(), x.data(), x.location());
  Tensor& y = context.output_in_place(0, view.shape(), 0, 1);
  if (y.data() != view.data()) copy_into(context.kernels(), view, y);
  return y;
}

Combination combination_of(const Node& node) {
  if (node.version < 16) return Combination::kReplace;
  return choice<Combination>(node, "reduction", {"none", "add", "mul", "max", "min"});
}

void scatter(Context& context, Combination combination, const Selection& selection) {
  const Tensor updates = context.input(2);
  expect_shape(updates.shape(), selection.shape, "updates");
  combine_into(context, combination, changeable_copy(context), selection.split, selection.positions,
               updates);
}

Operator make_scatter_elements(const Node& node) {
  return [combination = combination_of(node),
          axis = node.attribute<int64_t>("axis")](Context& context) {
    scatter(context, combination,
            select_elements(context, context.input_shape(0), context.input(1), axis));
  };
}

Operator make_scatter_nd(const Node& node) {
  return [combination = combination_of(node)](Context& context) {
    scatter(context, combination,
            select_slices(context, context.input_shape(0), context.input(1), 0));
  };
}

Operator make_tensor_scatter(const Node& node) {
  return [circular = choice_index(node, "mode", {"linear", "circular"}) == 1,
          axis = node.attribute<int64_t>("axis")](Context& context) {
    const Shape shape = context.input_shape(0);
    const Tensor update = context.input(1);
    const size_t index = normalize_axis(axis, shape.size());
    if (index == 0) fail(ErrorCode::kInvalidArgument, "axis ", axis, " is the batch axis");
    const int64_t capacity = shape[index];
    Shape piece = shape;
    if (update.rank() == shape.size()) piece[index] = std::min(update.shape()[index], capacity);
    expect_shape(update.shape(), piece, "update");
    const Tensor starts = context.has_input(2) ? context.host_input(2) : Tensor();
    if (context.has_input(2)) expect_shape(starts.shape(), {shape[0]}, "write_indices");

    Tensor& y = changeable_copy(context);
    if (update.size() == 0) return;
    const int64_t length = piece[index];
    piece[0] = 1;
    for (int64_t batch = 0; batch < shape[0]; ++batch) {
      int64_t start = starts.size() > 0 ? starts.data<int64_t>()[batch] : 0;
      if (circular) {
        start = normalize_index(start % capacity, capacity);
      } else if (start < 0 || start > capacity - length) {
        fail(ErrorCode::kIndexOutOfRange, "cannot write ", length, " positions at ", start,
             " into a cache of ", capacity);
      }
      const Region from = Region::dense(update.shape()).advanced(0, batch);
      const Region to = Region::dense(shape).advanced(0, batch);
      const int64_t head = std::min(length, capacity - start);
      piece[index] = head;
      copy_region(context.kernels(), piece, update, from, y, to.advanced(index, start));
      piece[index] = length - head;
      copy_region(context.kernels(), piece, update, from.advanced(index, head), y, to);
    }
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "Scatter", .shape = same_shape_as<0>, .make = make_scatter_elements},
    {.name = "ScatterElements", .shape = same_shape_as<0>, .make = make_scatter_elements},
    {.name = "ScatterND", .shape = same_shape_as<0>, .make = make_scatter_nd},
    {.name = "TensorScatter",
     .shape = same_shape_as<0>,
     .traits = kMoves,
     .make = make_tensor_scatter},
};

}  // namespace

OperatorTable scatter_operators() { return kOperators; }

}  // namespace isonnx
