#include <algorithm>
#include <optional>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/positions.h"
#include "ops/shape/regions.h"

namespace isonnx {
namespace {

Operator make_gather(const Node& node) {
  // One known index is a slice, which often needs no copy.
  std::optional<int64_t> only;
  if (const Tensor* indices = node.constant_input(1); indices != nullptr && indices->size() == 1) {
    only = integer_at(*indices, 0);
  }
  return [only, axis = node.attribute<int64_t>("axis")](Context& context) {
    const Tensor& x = context.input(0);
    const size_t index = normalize_axis(axis, x.rank());
    Shape shape = x.shape().slice(0, index);
    shape.append(context.input_shape(1));
    shape.append(x.shape().slice(index + 1, x.rank()));
    if (only) {
      const int64_t first = normalize_index(*only, x.shape()[index]);
      context.set_output(0, extracted(context, x, index, first, 1).reshaped(shape));
      return;
    }
    const Tensor& indices = context.input(1);
    context.kernels().gather({x.type(), split_at_axes(x.shape(), index, index + 1), x.data(),
                              indices.type(), indices.data(), indices.size(),
                              context.output(0, shape).data()});
  };
}

void gather_selection(Context& context, const Selection& selection) {
  context.set_output(0, gathered(context, context.input(0), selection.split, selection.positions,
                                 selection.shape));
}

Operator make_gather_elements(const Node& node) {
  return [axis = node.attribute<int64_t>("axis")](Context& context) {
    gather_selection(context,
                     select_elements(context, context.input_shape(0), context.host_input(1), axis));
  };
}

Operator make_gather_nd(const Node& node) {
  return [batch_axes = node.attribute_or<int64_t>("batch_dims", 0)](Context& context) {
    gather_selection(
        context, select_slices(context, context.input_shape(0), context.host_input(1), batch_axes));
  };
}

Operator make_compress(const Node& node) {
  return [flattens = node.find("axis") == nullptr,
          axis = node.attribute_or<int64_t>("axis", 0)](Context& context) {
    const Tensor& x = context.input(0);
    Shape shape = flattens ? Shape{x.size()} : x.shape();
    const AxisSplit split = split_at_axis(shape, axis);
    expect_rank(context.input_shape(1), 1, "the condition");
    const std::span<const bool> condition = context.host_input(1).values<bool>();
    Tensor positions =
        context.host_scratch(ElementType::kInt64, {std::ranges::count(condition, true)});
    auto* position = positions.data<int64_t>();
    for (const size_t i : Paced(std::ssize(condition), 2)) {
      if (condition[i]) *position++ = normalize_index(static_cast<int64_t>(i), split.length);
    }
    shape[normalize_axis(axis, shape.size())] = positions.size();
    context.set_output(0, gathered(context, x, split, positions, shape));
  };
}

MaybeSizes gather_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  const Sizes* indices = at.shape(1);
  if (x == nullptr || indices == nullptr) return std::nullopt;
  return with_axis_replaced(*x, at.node.attribute<int64_t>("axis"), *indices);
}

MaybeSizes gathered_values(Inference& at) {
  const Sizes* x = at.analysis.values(at.node.inputs[0]);
  const auto indices = x != nullptr ? at.list("indices", 1) : std::nullopt;
  if (!indices) return std::nullopt;
  return rearranged(*x, *indices);
}

MaybeSizes gather_elements_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  return x != nullptr ? at.shape(1, x->size()) : same_shape_as<1>(at);
}

MaybeSizes gather_nd_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  MaybeSizes shape = same_shape_as<1>(at);
  if (x == nullptr || !shape || shape->empty() || !shape->back().known()) return std::nullopt;
  const int64_t used =
      checked_add(at.node.attribute_or<int64_t>("batch_dims", 0), shape->back().value);
  if (used < 0 || used > std::ssize(*x)) return std::nullopt;
  return with_axis_replaced(*shape, -1, {x->begin() + static_cast<ptrdiff_t>(used), x->end()});
}

constexpr OperatorDef kOperators[] = {
    {.name = "Compress",
     .shape = selection_shape,
     .traits = kMoves | kSizedByValues,
     .make = make_compress},
    {.name = "Gather",
     .shape = gather_shape,
     .values = gathered_values,
     .traits = kMoves,
     .make = make_gather},
    {.name = "GatherElements",
     .shape = gather_elements_shape,
     .traits = kMoves,
     .make = make_gather_elements},
    {.name = "GatherND", .shape = gather_nd_shape, .traits = kMoves, .make = make_gather_nd},
};

}  // namespace

OperatorTable gather_operators() { return kOperators; }

}  // namespace isonnx
