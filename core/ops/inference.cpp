#include "ops/inference.h"

#include <optional>
#include <utility>

#include "ops/arguments.h"

namespace isonnx {

Sizes Inference::shape(size_t input, size_t rank) {
  const Sizes* known = shape(input);
  return known != nullptr && known->size() == rank ? *known : unknown(rank);
}

Size Inference::size(size_t input, int64_t axis) {
  const Sizes* known = shape(input);
  return known != nullptr ? (*known)[normalize_axis(axis, known->size())] : unknown();
}

MaybeSizes Inference::items(size_t input) {
  return node.has_input(input) ? analysis.symbolic_list(node.inputs[input]) : std::nullopt;
}

Size Inference::integer(size_t input) {
  if (const Tensor* constant = node.constant_input(input))
    return {scalar_integer(*constant, "a size")};
  const Sizes* values = node.has_input(input) ? analysis.values(node.inputs[input]) : nullptr;
  return values != nullptr && values->size() == 1 ? values->front() : analysis.new_integer();
}

Size Inference::sum(Size left, Size right) {
  if (left.is(0) || right.is(0)) return left.is(0) ? right : left;
  return left.known() && right.known() ? Size{checked_add(left.value, right.value)} : unknown();
}

Size Inference::product(Size left, Size right) {
  if (left.is(1) || right.is(1)) return left.is(1) ? right : left;
  return left.known() && right.known() ? Size{checked_multiply(left.value, right.value)}
                                       : unknown();
}

Size Inference::product(const Sizes& sizes) {
  Size result{1};
  for (const Size& size : sizes) result = product(result, size);
  return result;
}

Size Inference::quotient(Size dividend, Size divisor) {
  if (divisor.is(1)) return dividend;
  const bool is_known = dividend.known() && divisor.known() && divisor.value > 0;
  return is_known ? Size{dividend.value / divisor.value} : unknown();
}

Size Inference::apply(Size size, FunctionRef<int64_t(int64_t)> function) {
  return size.known() ? Size{function(size.value)} : unknown();
}

Sizes Inference::broadcast(const Sizes& left, const Sizes& right) {
  const bool left_is_longer = left.size() >= right.size();
  Sizes result = left_is_longer ? left : right;
  const Sizes& shorter = left_is_longer ? right : left;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Size& size = result[result.size() - shorter.size() + i];
    const Size& other = shorter[i];
    if (other.is(1) || other == size) continue;
    // Against a known size other than 1, a symbol can only be 1 or that size.
    if (size.is(1) || (other.known() && !size.known())) {
      size = other;
    } else if (size.known() == other.known()) {
      size = unknown();
    }
  }
  return result;
}

void Inference::set_shape(size_t output, MaybeSizes sizes) {
  if (output < outputs_.size()) outputs_[output] = std::move(sizes);
}

MaybeSizes broadcast_shape(Inference& at) {
  Sizes result;
  for (size_t i = 0; i < at.node.inputs.size(); ++i) {
    if (!at.node.has_input(i)) continue;
    const Sizes* shape = at.shape(i);
    if (shape == nullptr) return std::nullopt;
    result = at.broadcast(result, *shape);
  }
  return result;
}

MaybeSizes scalar_shape(Inference& /*at*/) { return Sizes(); }

MaybeSizes no_tensors(Inference& /*at*/) { return std::nullopt; }

MaybeSizes same_values(Inference& at) {
  const Sizes* values = at.analysis.values(at.node.inputs[0]);
  return values != nullptr ? MaybeSizes(*values) : std::nullopt;
}

Sizes with_axis_replaced(Sizes sizes, int64_t axis, const Sizes& inner) {
  const auto place = static_cast<ptrdiff_t>(normalize_axis(axis, sizes.size()));
  sizes.insert(sizes.erase(sizes.begin() + place), inner.begin(), inner.end());
  return sizes;
}

}  // namespace isonnx
