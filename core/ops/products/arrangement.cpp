#include "ops/products/arrangement.h"

#include <algorithm>
#include <utility>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/shape/axes.h"
#include "ops/shape/reshape.h"

namespace isonnx {
namespace {

using enum ArrangingStep;

Shape shape_after(ArrangingStep step, const Shape& shape, const Tensor* operand) {
  if (operand == nullptr) return shape;
  if (step == kScale) return broadcast_shapes(shape, operand->shape());
  const Shape list = integer_list(*operand);
  if (step == kUnsqueeze) return with_axes_inserted(shape, list);
  if (step == kExpand) return broadcast_shapes(shape, list);
  if (step == kTranspose) {
    if (list.size() == shape.size()) return permuted(shape, list);
    fail(ErrorCode::kShapeMismatch, "cannot permute ", shape, " by ", list);
  }
  const Shape result = resolve_shape(shape, list, step == kReshapeWithZeros);
  if (element_count(result) != element_count(shape)) {
    fail(ErrorCode::kShapeMismatch, "cannot reshape ", shape, " to ", result);
  }
  return result;
}

void append_axes(const View& source, const Axes& ends, size_t axis, View& target) {
  for (int64_t i = axis == 0 ? 0 : ends[axis - 1]; i < ends[axis]; ++i) {
    target.shape.push_back(source.shape[i]);
    target.strides.push_back(source.strides[i]);
  }
}

View without_axes(View view) {
  view.shape.resize(0);
  view.strides.resize(0);
  return view;
}

// The internal operator ArrangedShape: a Shape of what the steps would make of input 0.
Operator make_arranged_shape(const Node& node) {
  return
      [steps = ArrangingSteps(node, "steps", 1), reported = ReportedAxes(node)](Context& context) {
        reported.write_output(context, steps.shape_of_input(context, 0));
      };
}

constexpr OperatorDef kOperators[] = {
    {.name = "ArrangedShape",
     .domain = kInternalDomain,
     .traits = kNoArithmetic,
     .make = make_arranged_shape},
};

}  // namespace

Arrangement::Arrangement(Context& context, const View& source)
    : context_(context), shape_(source.shape), elements_(source), reading_{source.type} {}

void Arrangement::apply(ArrangingStep step, const Tensor* operand) {
  if (operand == nullptr) {
    return round_to(step == kRoundToFloat16 ? ElementType::kFloat16 : ElementType::kBFloat16);
  }
  const Shape shape = shape_after(step, shape_, operand);
  if (step == kExpand) return expand(shape);
  if (step == kTranspose) transpose(integer_list(*operand));
  if (step == kScale) {
    if (reading_.factor != 1) settle(ElementType::kFloat32);
    reading_ = {reading_.type, static_cast<float>(scalar_real(*operand, "the factor"))};
  }
  shape_ = shape;
}

void Arrangement::expand(const Shape& shape) {
  if (shape == shape_) return;
  while (shape_.size() < shape.size()) shape_.insert(0, 1);
  const Axes ends = align();
  View wide = without_axes(elements_);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != shape_[axis]) wide = wide.repeated(wide.shape.size(), shape[axis]);
    append_axes(elements_, ends, axis, wide);
  }
  elements_ = wide;
  shape_ = shape;
}

void Arrangement::transpose(const Axes& permutation) {
  const Axes ends = align();
  View turned = without_axes(elements_);
  for (const int64_t axis : permutation) append_axes(elements_, ends, axis, turned);
  elements_ = turned;
}

void Arrangement::round_to(ElementType type) {
  if (type != reading_.type) settle(type);
  reading_.rounds = true;
}

Shape Arrangement::finest_batch() {
  const Axes ends = align();
  const size_t axes = shape_.size() - 2;
  const auto count = static_cast<size_t>(axes == 0 ? 0 : ends[axes - 1]);
  return count + 2 <= kMaxRank ? elements_.shape.slice(0, count) : shape_.slice(0, axes);
}

View Arrangement::as(const Shape& shape) {
  shape_ = shape;
  align();
  if (elements_.shape.size() + std::ranges::count(shape, 1) > shape.size()) return dense();
  View view = elements_;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) view = view.repeated(axis, 1);
  }
  return view;
}

const Tensor& Arrangement::dense() {
  settle(ElementType::kFloat32);
  return storage_;
}

Axes Arrangement::align() {
  Axes ends;
  if (try_to_align(ends)) return ends;
  settle(ElementType::kFloat32);
  try_to_align(ends);
  return ends;
}

bool Arrangement::try_to_align(Axes& ends) {
  const bool is_empty = std::ranges::count(shape_, 0) > 0;
  View rest = elements_;
  Strides* const lists[] = {&rest.strides};
  if (!is_empty) merge_axes(rest.shape, lists);
  // A step may then give each axis of size 1 one more.
  if (!is_empty && rest.shape.size() - 1 + shape_.size() > kMaxRank) return false;
  View aligned = without_axes(rest);
  ends.resize(0);
  size_t next = 0;
  for (int64_t size : shape_) {
    if (is_empty && size != 1) aligned = aligned.repeated(aligned.shape.size(), size);
    while (!is_empty && size > 1) {
      const int64_t part = std::min(size, rest.shape[next]);
      if (std::max(size, rest.shape[next]) % part != 0) return false;
      size /= part;
      rest.shape[next] /= part;
      aligned.shape.push_back(part);
      aligned.strides.push_back(rest.strides[next] * rest.shape[next]);
      if (rest.shape[next] == 1) ++next;
    }
    ends.push_back(std::ssize(aligned.shape));
  }
  elements_ = aligned;
  return true;
}

void Arrangement::settle(ElementType type) {
  static const Program kScaling =
      make_program<2>(ElementType::kFloat32, [](Expression x, Expression y) { return x * y; });
  if (reading_.rounds && type != reading_.type && reading_.factor != 1) settle(reading_.type);
  Tensor numbers = context_.scratch(type, shape_);
  const Tensor factor = Tensor::borrow(ElementType::kFloat32, {}, &reading_.factor);
  compute(context_.kernels(), kScaling, {elements_, factor}, View(numbers, elements_.shape));
  storage_ = std::move(numbers);
  elements_ = storage_;
  reading_ = {type};
}

const Tensor* ArrangingSteps::operand(Context& context, size_t step) const {
  const bool has_one = static_cast<ArrangingStep>(steps_[step]) <= kScale;
  return has_one ? &context.input(first_operand_ + step) : nullptr;
}

Arrangement ArrangingSteps::of_input(Context& context, size_t input) const {
  Arrangement arranged(context, view_of_input(context, input));
  for (size_t i = 0; i < steps_.size(); ++i) {
    arranged.apply(static_cast<ArrangingStep>(steps_[i]), operand(context, i));
  }
  return arranged;
}

Shape ArrangingSteps::shape_of_input(Context& context, size_t input) const {
  Shape shape = context.input_shape(input);
  for (size_t i = 0; i < steps_.size(); ++i) {
    shape = shape_after(static_cast<ArrangingStep>(steps_[i]), shape, operand(context, i));
  }
  element_count(shape);
  return shape;
}

OperatorTable arrangement_operators() { return kOperators; }

}  // namespace isonnx
