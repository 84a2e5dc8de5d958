// Operators that reorder or repeat elements by a regular pattern.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Operator make_transpose(const Node& node) {
  return [listed = ListArgument(node, "perm", 1)](Context& context) {
    const Tensor& x = context.input(0);
    Axes reversed;
    for (size_t axis = x.rank(); axis-- > 0;) reversed.push_back(static_cast<int64_t>(axis));
    const Axes given = listed.get(context).value_or(reversed);
    if (given.size() != x.rank()) {
      fail(ErrorCode::kShapeMismatch, "cannot permute ", x.shape(), " by ", given);
    }
    context.set_output(0, transposed(context, x, normalize_axes(given, x.rank())));
  };
}

Operator make_expand(const Node&) {
  return [](Context& context) {
    const Tensor& x = context.input(0);
    const Shape shape = broadcast_shapes(x.shape(), integer_list(context.host_input(1)));
    context.set_output(0, extracted(context, x, shape, {0, broadcast_strides(x.shape(), shape)}));
  };
}

Operator make_tile(const Node&) {
  return [](Context& context) {
    const Tensor& x = context.input(0);
    const Shape counts = integer_list(context.host_input(1));
    if (counts.size() != x.rank() || std::ranges::any_of(counts, [](int64_t n) { return n < 0; })) {
      fail(ErrorCode::kInvalidArgument, "cannot tile ", x.shape(), " by ", counts);
    }
    context.set_output(0, repeated(context, x, counts, Repeat::kWhole));
  };
}

int64_t block_size_of(const Node& node) {
  const auto block = node.attribute<int64_t>("blocksize");
  if (block < 1) fail(ErrorCode::kInvalidModel, "blocksize is ", block);
  return block;
}

Operator make_depth_to_space(const Node& node) {
  const bool channel_first = node.version >= 11 && choice_index(node, "mode", {"DCR", "CRD"}) == 1;
  return [channel_first, block = block_size_of(node)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape& in = x.shape();
    expect_rank(in, 4, "the input");
    const int64_t area = checked_multiply(block, block);
    if (in[1] % area != 0) {
      fail(ErrorCode::kShapeMismatch, "the channels of ", in, " do not fill blocks of ", area);
    }
    const int64_t channels = in[1] / area;
    const Tensor moved =
        channel_first
            ? transposed(context, x.reshaped({in[0], channels, block, block, in[2], in[3]}),
                         Axes{0, 1, 4, 2, 5, 3})
            : transposed(context, x.reshaped({in[0], block, block, channels, in[2], in[3]}),
                         Axes{0, 3, 4, 1, 5, 2});
    context.set_output(0, moved.reshaped({in[0], channels, in[2] * block, in[3] * block}));
  };
}

Operator make_space_to_depth(const Node& node) {
  return [block = block_size_of(node)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape& in = x.shape();
    expect_rank(in, 4, "the input");
    if (in[2] % block != 0 || in[3] % block != 0) {
      fail(ErrorCode::kShapeMismatch, "blocks of side ", block, " do not tile ", in);
    }
    const int64_t rows = in[2] / block;
    const int64_t columns = in[3] / block;
    const Tensor moved = transposed(
        context, x.reshaped({in[0], in[1], rows, block, columns, block}), Axes{0, 3, 5, 1, 2, 4});
    context.set_output(0, moved.reshaped({in[0], in[1] * block * block, rows, columns}));
  };
}

Operator make_reverse_sequence(const Node& node) {
  const auto batch = node.attribute<int64_t>("batch_axis");
  const auto time = node.attribute<int64_t>("time_axis");
  if (!(batch == 0 && time == 1) && !(batch == 1 && time == 0)) {
    fail(ErrorCode::kInvalidModel, "batch_axis is ", batch, " and time_axis ", time,
         ", but one must be 0 and the other 1");
  }
  return [batch, time](Context& context) {
    const Tensor& x = context.input(0);
    const Shape& shape = x.shape();
    expect_least_rank(shape, 2, "the input");
    const Tensor& lengths = context.host_input(1);
    expect_shape(lengths.shape(), {shape[batch]}, "sequence_lens");
    Tensor positions = context.host_scratch(ElementType::kInt64, shape.slice(0, 2));
    const Strides strides = dense_strides(positions.shape());
    for (const int64_t item : Paced(shape[batch], shape[time])) {
      const int64_t length = lengths.data<int64_t>()[item];
      if (length < 0 || length > shape[time]) {
        fail(ErrorCode::kInvalidArgument, "sequence ", item, " has length ", length, " of ",
             shape[time], " steps");
      }
      const int64_t base = item * strides[batch];
      for (int64_t step = 0; step < shape[time]; ++step) {
        positions.data<int64_t>()[base + step * strides[time]] =
            base + (step < length ? length - 1 - step : step) * strides[time];
      }
    }
    context.set_output(0, gathered(context, x, split_at_axes(shape, 0, 2), positions, shape));
  };
}

MaybeSizes transposed_shape(Inference& at) {
  const std::optional<Axes> given = fixed_list(at.node, "perm");
  if (given) return rearranged(at.shape(0, given->size()), *given);
  MaybeSizes shape = same_shape_as<0>(at);
  if (shape) std::ranges::reverse(*shape);
  return shape;
}

MaybeSizes expanded_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  const MaybeSizes target = x != nullptr ? at.items(1) : std::nullopt;
  if (!target) return std::nullopt;
  return at.broadcast(*x, *target);
}

MaybeSizes tiled_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape) return std::nullopt;
  const MaybeSizes counts = at.items(1);
  if (!counts || counts->size() != shape->size()) return at.unknown(shape->size());
  for (size_t axis = 0; axis < shape->size(); ++axis)
    (*shape)[axis] = at.product((*shape)[axis], (*counts)[axis]);
  return shape;
}

MaybeSizes depth_to_space_shape(Inference& at) {
  const Sizes x = at.shape(0, 4);
  const Size block{block_size_of(at.node)};
  return Sizes{x[0], at.quotient(x[1], at.product(block, block)), at.product(x[2], block),
               at.product(x[3], block)};
}

MaybeSizes space_to_depth_shape(Inference& at) {
  const Sizes x = at.shape(0, 4);
  const Size block{block_size_of(at.node)};
  return Sizes{x[0], at.product(x[1], at.product(block, block)), at.quotient(x[2], block),
               at.quotient(x[3], block)};
}

constexpr OperatorDef kOperators[] = {
    {.name = "DepthToSpace",
     .shape = depth_to_space_shape,
     .traits = kMoves,
     .make = make_depth_to_space},
    {.name = "Expand",
     .shape = expanded_shape,
     .traits = kMoves,
     .unchanged_input = if_shape_stays,
     .make = make_expand},
    {.name = "ReverseSequence",
     .shape = same_shape_as<0>,
     .traits = kMoves,
     .make = make_reverse_sequence},
    {.name = "SpaceToDepth",
     .shape = space_to_depth_shape,
     .traits = kMoves,
     .make = make_space_to_depth},
    {.name = "Tile", .first_version = 6, .shape = tiled_shape, .traits = kMoves, .make = make_tile},
    {.name = "Transpose", .shape = transposed_shape, .traits = kMoves, .make = make_transpose},
};

}  // namespace

OperatorTable rearrange_operators() { return kOperators; }

}  // namespace isonnx
