// The shapes of operators that only move elements.
#include <algorithm>
#include <limits>
#include <utility>

#include "ops/tensor_work.h"
#include "optimizer/analysis/inference.h"
#include "optimizer/analysis/operator_kinds.h"

namespace isonnx::optimizer {
namespace {

using Numbers = std::vector<int64_t>;

// What is left of the product of `whole` when that of `part` is divided out.
Size quotient(Sizes whole, const Sizes& part, Analysis& analysis) {
  int64_t divisor = 1;
  for (const Size& size : part) {
    if (size.known()) {
      divisor = checked_multiply(divisor, size.value);
      continue;
    }
    const auto match = std::ranges::find(whole, size);
    if (match == whole.end()) return analysis.new_dimension();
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
  if (divisor <= 0 || product % divisor != 0) return analysis.new_dimension();
  if (symbols.empty()) return {product / divisor};
  return symbols.size() == 1 && product == divisor ? symbols[0] : analysis.new_dimension();
}

std::optional<Sizes> reshaped(const Node& node, const Sizes* x, Analysis& analysis) {
  if (!node.has_input(1)) return std::nullopt;
  std::optional<Sizes> target = symbolic_list(node.inputs[1], analysis);
  if (!target) return std::nullopt;
  const bool zero_copies = !node.flag("allowzero");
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
      size = can_copy ? (*x)[axis] : analysis.new_dimension();
    } else if (!size.known()) {
      // At run time it may be -1, or a 0 that stands for some other size.
      const bool is_literal = !zero_copies || (can_copy && (*x)[axis] == size);
      if (size.may_be_negative || !is_literal) size = analysis.new_dimension();
    }
    others.push_back(size);
  }
  if (inferred != nullptr) {
    *inferred = x != nullptr ? quotient(*x, others, analysis) : analysis.new_dimension();
  }
  return target;
}

std::optional<Sizes> flattened(const Node& node, const Sizes* x, Analysis& analysis) {
  if (x == nullptr) return analysis.new_shape(2);
  auto axis = node.attribute<int64_t>("axis");
  if (axis < 0) axis += std::ssize(*x);
  if (axis < 0 || axis > std::ssize(*x)) return std::nullopt;
  const auto middle = x->begin() + static_cast<ptrdiff_t>(axis);
  return Sizes{quotient({x->begin(), middle}, {}, analysis),
               quotient({middle, x->end()}, {}, analysis)};
}

std::optional<Sizes> squeezed(const Node& node, const Sizes& x, Analysis& analysis) {
  const std::optional<Numbers> given = analysis.list(node, "axes", 1);
  if (!given) return std::nullopt;
  const bool takes_all_ones = given->empty();
  if (takes_all_ones && !numbers_of(x)) return std::nullopt;
  const Axes axes = normalize_axes(*given, x.size());
  Sizes result;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    const bool goes = takes_all_ones ? x[axis].is(1) : std::ranges::count(axes, axis) > 0;
    if (goes && x[axis].known() && !x[axis].is(1)) return std::nullopt;
    if (!goes) result.push_back(x[axis]);
  }
  return result;
}

std::optional<Sizes> unsqueezed(const Node& node, Sizes x, Analysis& analysis) {
  const std::optional<Numbers> given = analysis.list(node, "axes", 1);
  if (!given) return std::nullopt;
  Axes axes = normalize_axes(*given, x.size() + given->size());
  std::ranges::sort(axes);
  for (const int64_t axis : axes) x.insert(x.begin() + static_cast<ptrdiff_t>(axis), {1});
  return x;
}

std::optional<Sizes> transposed(const Node& node, const Sizes* x, Analysis& analysis) {
  const std::optional<Axes> permutation = permutation_of(node, analysis);
  if (!permutation) return std::nullopt;
  return x != nullptr ? rearranged(*x, *permutation) : analysis.new_shape(permutation->size());
}

std::optional<Sizes> concatenated(const Node& node, Analysis& analysis) {
  std::optional<Sizes> result;
  for (const Variable* input : node.inputs) {
    const Sizes* part = analysis.shape(input);
    if (part == nullptr || (result && result->size() != part->size())) return std::nullopt;
    if (!result) {
      result = *part;
      continue;
    }
    const size_t joined = normalize_axis(node.attribute<int64_t>("axis"), part->size());
    for (size_t axis = 0; axis < part->size(); ++axis) {
      Size& size = (*result)[axis];
      const Size& other = (*part)[axis];
      if (axis == joined) {
        size = size.known() && other.known() ? Size{checked_add(size.value, other.value)}
                                             : analysis.new_dimension();
      } else if (other.known() && !size.known()) {
        size = other;
      }
    }
  }
  return result;
}

Sizes sliced(const Node& node, Sizes x, Analysis& analysis) {
  const std::optional<std::vector<SliceAxis>> cuts = slice_axes(node, x.size(), analysis);
  if (!cuts) {
    const std::optional<Numbers> axes = analysis.list(node, "axes", 3);
    if (!axes || axes->empty()) return analysis.new_shape(x.size());
    for (const int64_t axis : normalize_axes(*axes, x.size())) x[axis] = analysis.new_dimension();
    return x;
  }
  for (const SliceAxis& cut : *cuts) {
    Size& size = x[cut.axis];
    if (size.known() && cut.step > 0) {
      const auto [first, last] = cut.within(size.value);
      size = {last > first ? (last - first - 1) / cut.step + 1 : 0};
    } else if (cut.start != 0 || cut.step != 1 || cut.end != std::numeric_limits<int64_t>::max()) {
      size = analysis.new_dimension();
    }
  }
  return x;
}

void split(const Node& node, const Sizes& x, Analysis& analysis, std::span<Facts> outputs) {
  const size_t axis = normalize_axis(node.attribute_or<int64_t>("axis", 0), x.size());
  const std::optional<Numbers> sizes = analysis.list(node, "split", 1);
  const int64_t parts = std::ssize(outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    Size& size = outputs[i].shape.emplace(x)[axis];
    if (sizes && sizes->size() == outputs.size()) {
      size = {(*sizes)[i]};
    } else if (sizes && sizes->empty() && size.known() && size.value % parts == 0) {
      size.value /= parts;
    } else {
      size = analysis.new_dimension();
    }
  }
}

std::optional<Sizes> gathered(const Node& node, Sizes x, Analysis& analysis) {
  const Sizes* indices = analysis.input_shape(node, 1);
  if (indices == nullptr) return std::nullopt;
  const auto axis =
      static_cast<ptrdiff_t>(normalize_axis(node.attribute<int64_t>("axis"), x.size()));
  x.insert(x.erase(x.begin() + axis), indices->begin(), indices->end());
  return x;
}

Sizes padded(const Node& node, Sizes x, Analysis& analysis) {
  const std::optional<Numbers> pads = analysis.list(node, "pads", 1);
  if (!pads || node.has_input(3) || pads->size() != 2 * x.size()) {
    return analysis.new_shape(x.size());
  }
  for (size_t axis = 0; axis < x.size(); ++axis) {
    const int64_t growth = checked_add((*pads)[axis], (*pads)[x.size() + axis]);
    if (growth == 0) continue;
    x[axis] = x[axis].known() ? Size{checked_add(x[axis].value, growth)} : analysis.new_dimension();
  }
  return x;
}

// Only the sizes whose scale is 1 are followed.
Sizes resized(const Node& node, const Sizes& x, Analysis& analysis) {
  Sizes result = analysis.new_shape(x.size());
  const Tensor* scales = node.constant_input(node.is("Resize") && node.version >= 11 ? 2 : 1);
  if (scales == nullptr || std::cmp_not_equal(scales->size(), x.size()) || node.has_input(3) ||
      node.find("axes") != nullptr ||
      node.attribute_or<std::string>("coordinate_transformation_mode", "") ==
          "tf_crop_and_resize") {
    return result;
  }
  constexpr int64_t kLargestExactFloat = 1 << 24;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (scales->values<float>()[axis] == 1 && x[axis].known() &&
        x[axis].value <= kLargestExactFloat) {
      result[axis] = x[axis];
    }
  }
  return result;
}

std::optional<Sizes> moved_shape(const Node& node, const Sizes* x, Analysis& analysis) {
  if (node.is("Reshape")) return reshaped(node, x, analysis);
  if (node.is("Flatten")) return flattened(node, x, analysis);
  if (node.is("Transpose")) return transposed(node, x, analysis);
  if (node.is("Concat")) return concatenated(node, analysis);
  if (node.is("ConstantOfShape")) return symbolic_list(node.inputs[0], analysis);
  if (node.is("Size")) return Sizes();
  if (node.is("Shape")) {
    if (x == nullptr) return analysis.new_shape(1);
    const auto [first, last] = reported_axes(node, x->size());
    return Sizes{{last - first}};
  }
  if (x == nullptr) return std::nullopt;
  if (node.is("Squeeze")) return squeezed(node, *x, analysis);
  if (node.is("Unsqueeze")) return unsqueezed(node, *x, analysis);
  if (node.is("Slice")) return sliced(node, *x, analysis);
  if (node.is("Gather")) return gathered(node, *x, analysis);
  if (node.is("Pad")) return padded(node, *x, analysis);
  if (is_one_of(node, {"Resize", "Upsample"})) return resized(node, *x, analysis);
  if (node.is("Expand")) {
    const std::optional<Sizes> target = symbolic_list(node.inputs[1], analysis);
    if (target) return broadcast(*x, *target, analysis);
  }
  if (is_one_of(node,
                {"Tile", "TopK", "GatherElements", "DepthToSpace", "SpaceToDepth", "GridSample"})) {
    return analysis.new_shape(x->size());
  }
  return std::nullopt;
}

}  // namespace

void infer_moved_shapes(const Node& node, Analysis& analysis, std::span<Facts> outputs) {
  const Sizes* x = analysis.input_shape(node, 0);
  if (node.is("Split") && x != nullptr) return split(node, *x, analysis, outputs);
  if (x == nullptr || !node.flag("channels_last")) {
    outputs[0].shape = moved_shape(node, x, analysis);
    return;
  }
  // The node's arguments still speak of [N, C, ...].
  const Sizes logical = rearranged(*x, to_channels_first(x->size()));
  if (const std::optional<Sizes> shape = moved_shape(node, &logical, analysis)) {
    outputs[0].shape = rearranged(*shape, to_channels_last(x->size()));
  }
}

}  // namespace isonnx::optimizer
