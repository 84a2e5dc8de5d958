// Operators that cut tensors apart and join them.
#include "ops/shape/split.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"
#include "ops/shape/tensor_argument.h"

namespace isonnx {
namespace {

// The last parts may be shorter, or empty.
int64_t even_part(int64_t length, int64_t parts) {
  return length / parts + (length % parts != 0 ? 1 : 0);
}

Operator make_concat(const Node& node) {
  return [axis = node.attribute_or<int64_t>("axis", 1)](Context& context) {
    const auto part_at = [&](size_t index) { return context.input(index); };
    context.set_output(0, concatenated(context, context.input_count(), part_at, axis, true));
  };
}

Operator make_split(const Node& node) {
  const auto parts = static_cast<int64_t>(node.outputs.size());
  if (const auto* stated = node.find_attribute<int64_t>("num_outputs");
      stated != nullptr && *stated != parts) {
    fail(ErrorCode::kInvalidModel, "num_outputs is ", *stated, ", but there are ", parts,
         " outputs");
  }
  return [parts, listed = TensorArgument(node, "split", 1), axis = node.attribute<int64_t>("axis"),
          may_be_uneven = node.version >= 18](Context& context) {
    const Tensor& x = context.input(0);
    const size_t index = normalize_axis(axis, x.rank());
    const int64_t length = x.shape()[index];
    const Tensor* sizes = listed.get(context);
    if (sizes != nullptr && sizes->size() == 0) sizes = nullptr;
    if (sizes != nullptr) {
      expect_shape(sizes->shape(), {parts}, "split");
      check_split_sizes(*sizes, length);
    } else if (length % parts != 0 && !may_be_uneven) {
      fail(ErrorCode::kShapeMismatch, "cannot split axis ", axis, " of ", x.shape(), " into ",
           parts, " equal parts");
    }
    const int64_t even = even_part(length, parts);
    int64_t first = 0;
    for (size_t i = 0; std::cmp_less(i, parts); ++i) {
      const int64_t count = sizes != nullptr ? integer_at(*sizes, static_cast<int64_t>(i))
                                             : std::min(even, length - first);
      if (context.has_output(i)) context.set_output(i, extracted(context, x, index, first, count));
      first += count;
    }
  };
}

MaybeSizes joined_shape(Inference& at) {
  MaybeSizes result = same_shape_as<0>(at);
  if (!result) return std::nullopt;
  const size_t joined = normalize_axis(at.node.attribute_or<int64_t>("axis", 1), result->size());
  for (size_t i = 1; i < at.node.inputs.size(); ++i) {
    const Sizes* part = at.shape(i);
    if (part == nullptr || part->size() != result->size()) return std::nullopt;
    for (size_t axis = 0; axis < part->size(); ++axis) {
      Size& size = (*result)[axis];
      const Size& other = (*part)[axis];
      if (axis == joined) {
        size = at.sum(size, other);
      } else if (other.known() && !size.known()) {
        size = other;
      }
    }
  }
  return result;
}

MaybeSizes joined_values(Inference& at) {
  Sizes result;
  for (size_t i = 0; i < at.node.inputs.size(); ++i) {
    const MaybeSizes part = at.items(i);
    if (!part || result.size() > Analysis::kMaxValues) return std::nullopt;
    result.insert(result.end(), part->begin(), part->end());
  }
  return result;
}

std::optional<size_t> only_part(const Node& node, Analysis& analysis) {
  return node.inputs.size() == 1 ? if_shape_stays(node, analysis) : std::nullopt;
}

MaybeSizes split_shapes(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  const auto axis = at.node.attribute<int64_t>("axis");
  const Size length = at.size(0, axis);
  const auto sizes = at.list("split", 1);
  const int64_t parts = std::ssize(at.node.outputs);
  const auto shape_of = [&](int64_t part) {
    Size size = at.unknown();
    if (sizes && std::ssize(*sizes) == parts) {
      size = {(*sizes)[part]};
    } else if (sizes && sizes->empty() && length.known()) {
      const int64_t even = even_part(length.value, parts);
      size = {std::clamp<int64_t>(length.value - checked_multiply(part, even), 0, even)};
    }
    return with_axis_replaced(*x, axis, {size});
  };
  for (int64_t part = 1; part < parts; ++part) at.set_shape(part, shape_of(part));
  return shape_of(0);
}

constexpr OperatorDef kOperators[] = {
    {.name = "Concat",
     .shape = joined_shape,
     .values = joined_values,
     .axes = {AxisMap::Kind::kJoins, "axis"},
     .traits = kMoves,
     .unchanged_input = only_part,
     .make = make_concat},
    {.name = "Split",
     .first_version = 2,
     .shape = split_shapes,
     .axes = {AxisMap::Kind::kAlong, "axis"},
     .traits = kMoves,
     .unchanged_input = if_shape_stays,
     .make = make_split},
};

}  // namespace

void check_split_sizes(const Tensor& sizes, int64_t length) {
  int64_t total = 0;
  for (int64_t i = 0; i < sizes.size(); ++i) {
    const int64_t size = integer_at(sizes, i);
    if (size < 0) fail(ErrorCode::kInvalidArgument, "part ", i, " has the negative size ", size);
    total = checked_add(total, size);
  }
  if (total != length) {
    fail(ErrorCode::kShapeMismatch, "the parts add up to ", total, ", but the axis has size ",
         length);
  }
}

OperatorTable split_operators() { return kOperators; }

}  // namespace isonnx
