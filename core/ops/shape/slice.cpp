// Operators that cut tensors apart and join them.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/registry.h"
#include "ops/shape/axes.h"
#include "ops/shape/regions.h"
#include "ops/shape/split.h"
#include "ops/shape/tensor_argument.h"

namespace isonnx {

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

namespace {

Operator make_concat(const Node& node) {
  return [axis = node.attribute_or<int64_t>("axis", 1)](Context& context) {
    const auto part_at = [&](size_t index) { return context.input(index); };
    context.set_output(0, concatenated(context, context.input_count(), part_at, axis));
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
    const int64_t even = length / parts + (length % parts != 0 ? 1 : 0);
    int64_t first = 0;
    for (size_t i = 0; std::cmp_less(i, parts); ++i) {
      const int64_t count = sizes != nullptr ? integer_at(*sizes, static_cast<int64_t>(i))
                                             : std::min(even, length - first);
      if (context.has_output(i)) context.set_output(i, extracted(context, x, index, first, count));
      first += count;
    }
  };
}

struct Stretch {
  int64_t first;
  int64_t count;
};

Stretch clamp_slice(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (step == 0) fail(ErrorCode::kInvalidArgument, "a step is 0");
  if (size == 0) return {0, 0};
  if (start < 0) start += size;
  if (end < 0) end += size;
  const int64_t backwards = step < 0 ? 1 : 0;
  start = std::clamp<int64_t>(start, 0, size - backwards);
  end = std::clamp<int64_t>(end, -backwards, size - backwards);
  if (step > 0) return {start, end > start ? (end - start - 1) / step + 1 : 0};
  return {start, end < start ? (end - start + 1) / step + 1 : 0};
}

Operator make_slice(const Node& node) {
  return [listed_starts = ListArgument(node, "starts", 1),
          listed_ends = ListArgument(node, "ends", 2), listed_axes = ListArgument(node, "axes", 3),
          listed_steps = ListArgument(node, "steps", 4)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape starts = listed_starts.get(context).value_or(Shape());
    const Shape ends = listed_ends.get(context).value_or(Shape());
    const Shape steps = listed_steps.get(context).value_or(Shape(starts.size(), 1));
    const Axes axes =
        normalize_axes(listed_axes.get(context).value_or(first_axes(starts.size())), x.rank());
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size()) {
      fail(ErrorCode::kInvalidArgument, "starts ", starts, ", ends ", ends, ", axes ", axes,
           " and steps ", steps, " differ in length");
    }
    Shape shape = x.shape();
    Region region = Region::dense(shape);
    for (size_t i = 0; i < axes.size(); ++i) {
      const auto axis = static_cast<size_t>(axes[i]);
      const Stretch stretch = clamp_slice(starts[i], ends[i], steps[i], shape[axis]);
      shape[axis] = stretch.count;
      if (stretch.count > 0) region.offset += stretch.first * region.strides[axis];
      if (stretch.count > 1) region.strides[axis] *= steps[i];
    }
    context.set_output(0, extracted(context, x, shape, region));
  };
}

constexpr OperatorRow kRows[] = {
    {"Concat", make_concat, kPortable | kNoArithmetic},
    {"Slice", make_slice, kPortable | kNoArithmetic},
    {"Split", make_split, kPortable | kNoArithmetic, nullptr, kOnnxDomain, 2},
};

}  // namespace

OperatorTable slice_operators() { return kRows; }

}  // namespace isonnx
