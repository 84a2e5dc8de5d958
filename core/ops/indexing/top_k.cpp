#include <algorithm>

#include "ops/arguments.h"
#include "ops/indexing/positions.h"
#include "ops/indexing/ranking.h"
#include "ops/registry.h"
#include "ops/shape/regions.h"

namespace isonnx {
namespace {

// Candidates collect in a buffer that is cut back to the best k whenever it is full, which takes
// linear time. Afterwards its first k items are the row's lowest, in order.
void select_lowest(const uint64_t* keys, int64_t length, int64_t stride, uint64_t flip, int64_t k,
                   std::span<Ranked> buffer) {
  Ranked* const first = buffer.data();
  Ranked* last = first;
  uint64_t bound = UINT64_MAX;
  const auto cut_back = [&] {
    std::nth_element(first, first + k - 1, last);
    last = first + k;
    bound = first[k - 1].key;
  };
  for (int64_t i = 0; i < length; ++i) {
    const uint64_t key = keys[i * stride] ^ flip;
    if (key >= bound && i >= k) continue;
    *last++ = {key, i};
    if (last == first + buffer.size()) cut_back();
  }
  cut_back();
  sort_ranked(buffer.first(static_cast<size_t>(k)));
}

Operator make_top_k(const Node& node) {
  const bool largest = node.attribute_or<int64_t>("largest", 1) != 0;
  return [flip = largest ? UINT64_MAX : 0, axis = node.attribute<int64_t>("axis"),
          fixed_k = node.attribute_or<int64_t>("k", 0)](Context& context) {
    const Tensor& x = context.input(0);
    const AxisSplit split = split_at_axis(x.shape(), axis);
    const int64_t k = context.has_input(1) ? scalar_integer(context.input(1), "k") : fixed_k;
    if (k < 0 || k > split.length) {
      fail(ErrorCode::kInvalidArgument, "cannot take ", k, " of the ", split.length,
           " elements along axis ", axis);
    }
    Shape shape = x.shape();
    shape[normalize_axis(axis, x.rank())] = k;
    Tensor indices = context.scratch(ElementType::kInt64, shape);
    const Tensor keys = order_keys(context, x);
    const int64_t room = std::min(split.length, 2 * k + 16);
    const auto select_rows = [&](int64_t begin, int64_t end, int worker) {
      auto* buffer = static_cast<Ranked*>(
          context.threads().scratch(worker, checked_byte_size(ElementType::kInt64, {room, 2})));
      for (int64_t row = begin; row < end; ++row) {
        const int64_t block = row / split.inner * split.inner;
        const int64_t lane = row - block;
        select_lowest(keys.data<uint64_t>() + block * split.length + lane, split.length,
                      split.inner, flip, k, {buffer, static_cast<size_t>(room)});
        for (int64_t i = 0; i < k; ++i) {
          indices.data<int64_t>()[block * k + i * split.inner + lane] = buffer[i].index;
        }
      }
    };
    if (indices.size() > 0) {
      context.threads().for_ranges(split.outer * split.inner,
                                   static_cast<double>(split.length + 50 * k), select_rows);
    }
    const Selection picked = select_elements(context, x.shape(), indices, axis);
    context.set_output(0, gathered(context, x, picked.split, picked.positions, shape));
    context.set_output(1, std::move(indices));
  };
}

constexpr OperatorRow kRows[] = {{"TopK", make_top_k, kNoArithmetic}};

}  // namespace

OperatorTable top_k_operators() { return kRows; }

}  // namespace isonnx
