// Operators whose output size depends on the elements: NonZero and Unique.
#include <algorithm>
#include <string>

#include "ops/definition.h"
#include "ops/indexing/positions.h"
#include "ops/indexing/ranking.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Tensor nonzero_flags(Context& context, const Tensor& x) {
  if (x.type() != ElementType::kString && !is_complex(x.type())) {
    return converted(context, x, ElementType::kBool);
  }
  Tensor result = context.scratch(ElementType::kBool, x.shape());
  auto* flags = result.data<bool>();
  if (x.type() == ElementType::kString) {
    for (const std::string& text : x.values<std::string>()) *flags++ = !text.empty();
    return result;
  }
  const Tensor parts = converted(context, with_parts_apart(x), ElementType::kBool);
  for (int64_t i = 0; i < x.size(); ++i) {
    flags[i] = parts.data<bool>()[2 * i] || parts.data<bool>()[2 * i + 1];
  }
  return result;
}

Operator make_non_zero(const Node&) {
  return [](Context& context) {
    const Tensor flags = nonzero_flags(context, context.input(0));
    const Shape& shape = flags.shape();
    const int64_t count = std::ranges::count(flags.values<bool>(), true);
    auto* column = context.output(0, {static_cast<int64_t>(shape.size()), count}).data<int64_t>();
    if (shape.empty()) return;
    Shape position(shape.size(), 0);
    for (const int64_t i : Paced(flags.size(), 8)) {
      if (flags.data<bool>()[i]) {
        for (size_t axis = 0; axis < shape.size(); ++axis) column[axis * count] = position[axis];
        ++column;
      }
      for (size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) {
        position[axis] = 0;
      }
    }
  };
}

// Numbers the distinct slices of `x` along the middle axis in ascending order. Each pass sorts by
// one more element, within the groups that the earlier ones left. Returns how many there are.
int64_t number_slices(Context& context, const Tensor& x, const AxisSplit& split,
                      std::span<int64_t> groups) {
  const Tensor keys = order_keys(context, x);
  const int64_t inner = split.inner * (is_complex(x.type()) ? 2 : 1);
  Tensor memory = context.scratch(ElementType::kInt64, {split.length, 2});
  const std::span<Ranked> items(memory.data<Ranked>(), groups.size());
  for (size_t i = 0; i < items.size(); ++i) items[i].index = static_cast<int64_t>(i);
  std::ranges::fill(groups, 0);
  int64_t count = std::min<int64_t>(split.length, 1);
  Pace pace;
  for (int64_t element = 0; element < split.outer * inner && count < split.length; ++element) {
    const uint64_t* key =
        keys.data<uint64_t>() + element / inner * inner * split.length + element % inner;
    for (Ranked& item : items) item.key = key[item.index * inner];
    count = 0;
    for (size_t first = 0, last = 0; first < items.size(); first = last) {
      const int64_t group = groups[items[first].index];
      while (last < items.size() && groups[items[last].index] == group) ++last;
      sort_ranked(items.subspan(first, last - first));
      for (size_t i = first; i < last; ++i) {
        pace(8);
        if (i == first || items[i].key != items[i - 1].key) ++count;
        groups[items[i].index] = count - 1;
      }
    }
  }
  return count;
}

void renumber_by_first_occurrence(Context& context, std::span<int64_t> groups, int64_t count) {
  Tensor numbers = context.scratch(ElementType::kInt64, {count});
  std::ranges::fill(numbers.values<int64_t>(), -1);
  int64_t next = 0;
  for (int64_t& group : groups) {
    int64_t& number = numbers.data<int64_t>()[group];
    if (number < 0) number = next++;
    group = number;
  }
}

Operator make_unique(const Node& node) {
  return [flattens = node.find("axis") == nullptr, axis = node.attribute_or<int64_t>("axis", 0),
          sorted = node.flag("sorted")](Context& context) {
    const Tensor& x = context.input(0);
    Shape shape = flattens ? Shape{x.size()} : x.shape();
    const AxisSplit split = split_at_axis(shape, axis);
    Tensor inverse = context.scratch(ElementType::kInt64, {split.length});
    const std::span<int64_t> groups = inverse.values<int64_t>();
    const int64_t count = number_slices(context, x, split, groups);
    if (!sorted) renumber_by_first_occurrence(context, groups, count);

    Tensor firsts = context.scratch(ElementType::kInt64, {count});
    Tensor counts = context.scratch(ElementType::kInt64, {count});
    std::ranges::fill(counts.values<int64_t>(), 0);
    for (const int64_t i : Paced(split.length, 8)) {
      if (counts.data<int64_t>()[groups[i]]++ == 0) firsts.data<int64_t>()[groups[i]] = i;
    }
    shape[normalize_axis(axis, shape.size())] = count;
    context.set_output(0, gathered(context, x, split, firsts, shape));
    context.set_output(1, std::move(firsts));
    context.set_output(2, std::move(inverse));
    context.set_output(3, std::move(counts));
  };
}

MaybeSizes non_zero_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  return Sizes{x != nullptr ? Size{std::ssize(*x)} : at.unknown(), at.unknown()};
}

MaybeSizes unique_shapes(Inference& at) {
  for (const size_t list : {1, 2, 3}) at.set_shape(list, at.unknown(1));
  return selection_shape(at);
}

constexpr OperatorDef kOperators[] = {
    {.name = "NonZero",
     .shape = non_zero_shape,
     .traits = kNoArithmetic | kSizedByValues,
     .make = make_non_zero},
    {.name = "Unique",
     .shape = unique_shapes,
     .traits = kNoArithmetic | kSizedByValues,
     .make = make_unique},
};

}  // namespace

OperatorTable search_operators() { return kOperators; }

}  // namespace isonnx
