#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/axes.h"
#include "ops/shape/regions.h"
#include "ops/shape/tensor_argument.h"

namespace isonnx {
namespace {

enum class PadMode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// The part of the output that is written already. It grows one side of one axis at a time.
class Canvas {
 public:
  Canvas(Kernels& kernels, Tensor& output, const Shape& filled, const Shape& corner)
      : kernels_(kernels),
        output_(output),
        filled_(filled),
        region_(Region::dense(output.shape())) {
    for (size_t axis = 0; axis < filled.size(); ++axis) {
      region_.offset += corner[axis] * region_.strides[axis];
    }
  }

  const Region& region() const { return region_; }

  void add_constant(size_t axis, int64_t count, bool before, const Tensor& element) {
    const auto [shape, to] = claim(axis, count, before);
    fill_region(kernels_, shape, element, output_, to);
  }

  // `length` is that of the data, before any was added to this axis.
  void add_copies(size_t axis, int64_t count, bool before, PadMode mode, int64_t length) {
    if (length == 1) mode = PadMode::kEdge;
    const int64_t unit = mode == PadMode::kReflect ? length - 1 : length;
    while (count > 0) {
      // Whole periods are copied, the padding so far included, so few steps cover a wide border.
      const int64_t filled = filled_[axis];
      const int64_t reach = (filled - (mode == PadMode::kReflect ? 1 : 0)) / unit * unit;
      const int64_t step = mode == PadMode::kEdge ? count : std::min(count, reach);
      Region from = region_;
      if (mode == PadMode::kEdge) {
        from = from.advanced(axis, before ? 0 : filled - 1);
        from.strides[axis] = 0;
      } else if (mode == PadMode::kReflect) {
        from = from.advanced(axis, before ? step : filled - 2);
        from.strides[axis] *= -1;
      } else {
        from = from.advanced(axis, before ? reach - step : filled - reach);
      }
      const auto [shape, to] = claim(axis, step, before);
      copy_region(kernels_, shape, output_, from, output_, to);
      count -= step;
    }
  }

 private:
  std::pair<Shape, Region> claim(size_t axis, int64_t count, bool before) {
    Shape shape = filled_;
    shape[axis] = count;
    const Region added = region_.advanced(axis, before ? -count : filled_[axis]);
    if (before) region_ = added;
    filled_[axis] += count;
    return {shape, added};
  }

  Kernels& kernels_;
  Tensor& output_;
  Shape filled_;
  Region region_;
};

// Negative pads crop, and the others then extend what is left.
struct Padding {
  Shape shape;
  Shape kept;
  Shape before;
  Region from;
};

Padding plan_padding(const Shape& input, const Tensor& pads, const Axes& axes) {
  const auto count = static_cast<int64_t>(axes.size());
  if (pads.size() != 2 * count) {
    fail(ErrorCode::kInvalidArgument, count, " axes need ", 2 * count, " pads, not ", pads.size());
  }
  Padding padding{input, input, Shape(input.size(), 0), Region::dense(input)};
  for (int64_t i = 0; i < count; ++i) {
    const auto axis = static_cast<size_t>(axes[i]);
    const int64_t begin = integer_at(pads, i);
    const int64_t end = integer_at(pads, count + i);
    const int64_t size = checked_add(checked_add(input[axis], begin), end);
    if (size < 0) {
      fail(ErrorCode::kInvalidArgument, "pads ", begin, " and ", end, " remove more than the size ",
           input[axis]);
    }
    const int64_t kept = checked_add(input[axis] + std::min<int64_t>(begin, 0),  //
                                     std::min<int64_t>(end, 0));
    padding.shape[axis] = size;
    padding.kept[axis] = std::max<int64_t>(kept, 0);
    padding.before[axis] = std::clamp<int64_t>(begin, 0, size);
    if (begin < 0 && kept > 0) padding.from = padding.from.advanced(axis, -begin);
  }
  return padding;
}

Tensor padding_value(Context& context, ElementType type, float fallback) {
  if (!context.has_input(2) || element_count(context.input_shape(2)) == 0) {
    return element_of(context, type, fallback);
  }
  const Tensor& value = context.input(2);
  if (value.size() != 1) {
    fail(ErrorCode::kInvalidArgument, "constant_value has shape ", value.shape());
  }
  return value;
}

void pad(Context& context, const Tensor& pads, const Axes& axes, PadMode mode, float fallback) {
  const Tensor& x = context.input(0);
  const auto [shape, kept, before, from] = plan_padding(x.shape(), pads, axes);
  if (shape == kept || element_count(shape) == 0) {
    context.set_output(0, extracted(context, x, shape, from));
    return;
  }
  if (mode != PadMode::kConstant && element_count(kept) == 0) {
    fail(ErrorCode::kInvalidArgument, "only a constant can pad the empty shape ", kept);
  }
  const Tensor value =
      mode == PadMode::kConstant ? padding_value(context, x.type(), fallback) : Tensor();
  Tensor& y = context.output(0, shape);
  Canvas canvas(context.kernels(), y, kept, before);
  copy_region(context.kernels(), kept, x, from, y, canvas.region());
  for (size_t axis = x.rank(); axis-- > 0;) {
    for (const bool is_before : {true, false}) {
      const int64_t count = is_before ? before[axis] : shape[axis] - kept[axis] - before[axis];
      if (mode == PadMode::kConstant) {
        canvas.add_constant(axis, count, is_before, value);
      } else {
        canvas.add_copies(axis, count, is_before, mode, kept[axis]);
      }
    }
  }
}

Operator make_pad(const Node& node) {
  return [mode = choice<PadMode>(node, "mode", {"constant", "reflect", "edge", "wrap"}),
          pads = TensorArgument(node, "pads", 1), listed = ListArgument(node, "axes", 3),
          fallback = node.attribute_or("value", 0.0F),
          channels_last = node.flag("channels_last")](Context& context) {
    const size_t rank = context.input_shape(0).size();
    pad(context, *pads.get(context), stored_axes(listed.get(context), rank, channels_last), mode,
        fallback);
  };
}

// ONNX's function body fails for an int32 shape.
Operator make_center_crop_pad(const Node& node) {
  return [listed = ListArgument(node, "axes", SIZE_MAX)](Context& context) {
    const Shape& shape = context.input_shape(0);
    const Axes axes = stored_axes(listed.get(context), shape.size(), false);
    const Shape wanted = integer_list(context.host_input(1));
    if (wanted.size() != axes.size() ||
        std::ranges::any_of(wanted, [](int64_t n) { return n < 0; })) {
      fail(ErrorCode::kInvalidArgument, "axes ", axes, " cannot take the sizes ", wanted);
    }
    Tensor pads = context.host_scratch(ElementType::kInt64, {2, std::ssize(axes)});
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t growth = wanted[i] - shape[axes[i]];
      pads.data<int64_t>()[i] = growth / 2;
      pads.data<int64_t>()[axes.size() + i] = growth - growth / 2;
    }
    pad(context, pads, axes, PadMode::kConstant, 0);
  };
}

MaybeSizes padded_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape) return std::nullopt;
  const auto pads = at.list("pads", 1);
  const auto listed = at.list("axes", 3);
  if (!pads || !listed) return at.unknown(shape->size());
  const Axes axes = stored_axes(at.node.has_input(3) ? std::optional(Axes(*listed)) : std::nullopt,
                                shape->size(), at.node.flag("channels_last"));
  if (pads->size() != 2 * axes.size()) return at.unknown(shape->size());
  for (size_t i = 0; i < axes.size(); ++i) {
    Size& size = (*shape)[axes[i]];
    size = at.sum(size, {checked_add((*pads)[i], (*pads)[axes.size() + i])});
  }
  return shape;
}

std::optional<size_t> adds_nothing(const Node& node, Analysis& analysis) {
  const auto pads = analysis.list(node, "pads", 1);
  const bool is_idle = pads && std::ranges::all_of(*pads, [](int64_t pad) { return pad == 0; });
  return is_idle ? if_shape_stays(node, analysis) : std::nullopt;
}

MaybeSizes center_crop_pad_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape) return std::nullopt;
  const Axes axes = stored_axes(fixed_list(at.node, "axes"), shape->size(), false);
  const MaybeSizes wanted = at.items(1);
  for (size_t i = 0; i < axes.size(); ++i) {
    (*shape)[axes[i]] = wanted && wanted->size() == axes.size() ? (*wanted)[i] : at.unknown();
  }
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "CenterCropPad",
     .shape = center_crop_pad_shape,
     .traits = kMoves,
     .make = make_center_crop_pad},
    {.name = "Pad",
     .first_version = 2,
     .shape = padded_shape,
     .axes = {AxisMap::Kind::kImage},
     .traits = kMoves,
     .unchanged_input = adds_nothing,
     .make = make_pad},
};

}  // namespace

OperatorTable pad_operators() { return kOperators; }

}  // namespace isonnx
