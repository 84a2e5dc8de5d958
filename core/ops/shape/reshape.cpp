// Operators that change a shape, and move no element.
#include "ops/shape/reshape.h"

#include <algorithm>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

Operator make_identity(const Node& node) {
  if (node.inputs[0]->type.is_tensor()) {
    return [type = node.input_type(0)](Context& context) {
      if (!pass_cache_on(context, type)) context.set_output(0, context.input(0));
    };
  }
  return [](Context& context) { context.set_output(0, context.take_input(0)); };
}

Operator make_reshape(const Node& node) {
  return [wanted = ListArgument(node, "shape", 1),
          allow_zero = node.flag("allowzero")](Context& context) {
    const Tensor& x = context.input(0);
    const Shape shape = resolve_shape(x.shape(), wanted.get(context).value_or(Shape()), allow_zero);
    context.set_output(0, x.reshaped(shape));
  };
}

Operator make_flatten(const Node& node) {
  return [axis = node.attribute<int64_t>("axis")](Context& context) {
    const Tensor& x = context.input(0);
    const size_t cut = normalize_cut(axis, x.rank());
    const AxisSplit split = split_at_axes(x.shape(), cut, cut);
    context.set_output(0, x.reshaped({split.outer, split.inner}));
  };
}

Operator make_squeeze(const Node& node) {
  return [listed = ListArgument(node, "axes", 1)](Context& context) {
    const Tensor& x = context.input(0);
    const Axes axes = normalize_axes(listed.get(context).value_or(Shape()), x.rank());
    Shape shape;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const int64_t size = x.shape()[axis];
      if (axes.empty() ? size != 1 : std::ranges::count(axes, static_cast<int64_t>(axis)) == 0) {
        shape.push_back(size);
      } else if (size != 1) {
        fail(ErrorCode::kShapeMismatch, "cannot squeeze axis ", axis, " of ", x.shape());
      }
    }
    context.set_output(0, x.reshaped(shape));
  };
}

Operator make_unsqueeze(const Node& node) {
  return [listed = ListArgument(node, "axes", 1)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape axes = listed.get(context).value_or(Shape());
    context.set_output(0, x.reshaped(with_axes_inserted(x.shape(), axes)));
  };
}

// What is left of the product of `whole` when that of `part` is divided out.
Size quotient(Sizes whole, const Sizes& part, Inference& at) {
  int64_t divisor = 1;
  for (const Size& size : part) {
    if (size.known()) {
      divisor = checked_multiply(divisor, size.value);
      continue;
    }
    const auto match = std::ranges::find(whole, size);
    if (match == whole.end()) return at.unknown();
    whole.erase(match);
  }
  int64_t product = 1;
  Sizes symbols;
  for (const Size& size : whole) {
    if (size.known()) {
      product = checked_multiply(product, size.value);
    } else {
      symbols.push_back(size);
    }
  }
  if (divisor <= 0 || product % divisor != 0) return at.unknown();
  if (symbols.empty()) return {product / divisor};
  return symbols.size() == 1 && product == divisor ? symbols[0] : at.unknown();
}

MaybeSizes reshaped_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  const std::optional<Shape> fixed = fixed_list(at.node, "shape");
  MaybeSizes target = fixed ? sizes_of(*fixed) : at.items(1);
  if (!target) return std::nullopt;
  const bool zero_copies = !at.node.flag("allowzero");
  const auto from = x != nullptr ? numbers_of(*x) : std::nullopt;
  if (const auto to = numbers_of(*target); from && to) {
    return sizes_of(resolve_shape(Shape(*from), Shape(*to), !zero_copies));
  }
  Sizes others;
  Size* inferred = nullptr;
  for (size_t axis = 0; axis < target->size(); ++axis) {
    Size& size = (*target)[axis];
    if (size.is(-1) && inferred == nullptr) {
      inferred = &size;
      continue;
    }
    const bool can_copy = x != nullptr && axis < x->size();
    if (size.is(0) && zero_copies) {
      size = can_copy ? (*x)[axis] : at.unknown();
    } else if (!size.known()) {
      // At run time it may be -1, or a 0 that stands for some other size.
      const bool is_literal = !zero_copies || (can_copy && (*x)[axis] == size);
      if (size.may_be_negative || !is_literal) size = at.unknown();
    }
    others.push_back(size);
  }
  if (inferred != nullptr) {
    *inferred = x != nullptr ? quotient(*x, others, at) : at.unknown();
  }
  return target;
}

MaybeSizes flattened_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return at.unknown(2);
  const size_t axis = normalize_cut(at.node.attribute<int64_t>("axis"), x->size());
  const auto cut = x->begin() + static_cast<ptrdiff_t>(axis);
  return Sizes{at.product({x->begin(), cut}), at.product({cut, x->end()})};
}

// Nothing for an empty list, which stands for all axes of size 1.
std::optional<Axes> squeezed_axes(const Node& node, size_t rank, Analysis& analysis) {
  const std::optional<std::vector<int64_t>> given = analysis.list(node, "axes", 1);
  return given && !given->empty() ? valid_axes(*given, rank) : std::nullopt;
}

MaybeSizes squeezed_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  const auto given = at.list("axes", 1);
  if (x == nullptr || !given || (given->empty() && !numbers_of(*x))) return std::nullopt;
  const Axes axes = normalize_axes(*given, x->size());
  Sizes result;
  for (size_t axis = 0; axis < x->size(); ++axis) {
    const Size size = (*x)[axis];
    const bool goes = axes.empty() ? size.is(1) : std::ranges::count(axes, axis) > 0;
    if (goes && size.known() && !size.is(1)) return std::nullopt;
    if (!goes) result.push_back(size);
  }
  return result;
}

MaybeSizes unsqueezed_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  const auto given = at.list("axes", 1);
  if (!shape || !given) return std::nullopt;
  Axes axes = normalize_axes(*given, shape->size() + given->size());
  std::ranges::sort(axes);
  for (const int64_t axis : axes) shape->insert(shape->begin() + static_cast<ptrdiff_t>(axis), {1});
  return shape;
}

std::optional<size_t> first_input(const Node& /*node*/, Analysis& /*analysis*/) { return 0; }

constexpr OperatorDef kOperators[] = {
    {.name = "Flatten",
     .shape = flattened_shape,
     .values = same_values,
     .traits = kMoves | kView,
     .make = make_flatten},
    {.name = "Identity",
     .shape = same_shape_as<0>,
     .values = same_values,
     .axes = {AxisMap::Kind::kElementwise},
     .traits = kMoves,
     .unchanged_input = first_input,
     .make = make_identity},
    {.name = "Reshape",
     .shape = reshaped_shape,
     .values = same_values,
     .traits = kMoves | kView | kChecksSizes,
     .make = make_reshape},
    {.name = "Squeeze",
     .shape = squeezed_shape,
     .values = same_values,
     .axes = {AxisMap::Kind::kDrops, "axes", squeezed_axes},
     .traits = kMoves | kView | kChecksSizes,
     .make = make_squeeze},
    {.name = "Unsqueeze",
     .shape = unsqueezed_shape,
     .values = same_values,
     .traits = kMoves | kView,
     .make = make_unsqueeze},
};

}  // namespace

Shape resolve_shape(const Shape& x, const Shape& wanted, bool allow_zero) {
  const auto refuse = [&] {
    fail(ErrorCode::kShapeMismatch, "cannot reshape ", x, " to ", wanted);
  };
  Shape shape = wanted;
  int64_t* unknown = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !allow_zero) {
      if (axis >= x.size()) refuse();
      shape[axis] = x[axis];
    } else if (shape[axis] < 0) {
      if (shape[axis] != -1 || unknown != nullptr) refuse();
      unknown = &shape[axis];
      *unknown = 1;
    }
  }
  if (unknown == nullptr) return shape;

  int64_t total = element_count(x);
  int64_t known = element_count(shape);
  if (known == 0 && !allow_zero) {
    // An empty batch: the axes that are copied cancel out, and the others settle the size.
    Shape from = x;
    Shape to = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (wanted[axis] == 0) from[axis] = to[axis] = 1;
    }
    total = element_count(from);
    known = element_count(to);
  }
  if (known == 0 || total % known != 0) refuse();
  *unknown = total / known;
  return shape;
}

Shape with_axes_inserted(const Shape& x, const Shape& axes) {
  Shape shape(x.size() + axes.size(), 0);
  for (const int64_t axis : normalize_axes(axes, shape.size())) shape[axis] = 1;
  const int64_t* next = x.begin();
  for (int64_t& size : shape) size = size == 1 ? 1 : *next++;
  return shape;
}

OperatorTable reshape_operators() { return kOperators; }

}  // namespace isonnx
