#include <algorithm>
#include <span>
#include <type_traits>

#include "base/job.h"
#include "base/ranked.h"
#include "cpu/host/cpu_host_kernels.h"

namespace isonnx {
namespace {

constexpr int64_t kGroup = 16;

uint64_t key_of(uint64_t key) { return key; }
uint64_t key_of(float number) { return order_key(number); }

// Whether none of a group of adjacent numbers ranks before `bound`. It may miss that.
bool all_lose(const float* numbers, float bound, bool wants_largest) {
  const float sign = wants_largest ? 1 : -1;
  int losers = 0;
  for (int64_t i = 0; i < kGroup; ++i) losers += numbers[i] * sign <= bound * sign ? 1 : 0;
  return losers == kGroup;
}

// Candidates collect in a buffer that is cut back to the best k whenever it is full, which takes
// linear time. Afterwards its first k items are the row's lowest, in order.
template <class Item>
void select_lowest(const Item* items, int64_t length, int64_t stride, uint64_t flip, int64_t k,
                   std::span<Ranked> buffer) {
  Ranked* const first = buffer.data();
  Ranked* last = first;
  Ranked bound{UINT64_MAX, -1};
  const auto cut_back = [&] {
    partition_ranked({first, last}, static_cast<size_t>(k - 1));
    last = first + k;
    bound = first[k - 1];
  };
  for (int64_t group = 0; group < length; group += kGroup) {
    if (group % (kGroup << 12) == kGroup << 11) check_abort();
    if constexpr (std::is_same_v<Item, float>) {
      const bool is_whole = stride == 1 && group + kGroup <= length && bound.index >= 0;
      if (is_whole && all_lose(items + group, items[bound.index], flip != 0)) continue;
    }
    for (int64_t i = group; i < std::min(group + kGroup, length); ++i) {
      const uint64_t key = key_of(items[i * stride]) ^ flip;
      *last = {key, i};
      last += key < bound.key || i < k ? 1 : 0;
      if (last == first + buffer.size()) cut_back();
    }
  }
  cut_back();
  sort_ranked(buffer.first(static_cast<size_t>(k)));
}

}  // namespace

void CpuHostKernels::rank(const RankProblem& problem) {
  const AxisSplit& split = problem.split;
  const int64_t k = problem.k;
  const int64_t room = std::min(split.length, 2 * k + 8) + 1;
  const auto select_rows = [&](int64_t begin, int64_t end, int worker) {
    auto* buffer = static_cast<Ranked*>(
        threads_.scratch(worker, checked_byte_size(ElementType::kInt64, {room, 2})));
    for (int64_t row = begin; row < end; ++row) {
      const int64_t block = row / split.inner * split.inner;
      const int64_t lane = row - block;
      const auto select = [&](const auto* items) {
        select_lowest(items + block * split.length + lane, split.length, split.inner, problem.flip,
                      k, {buffer, static_cast<size_t>(room)});
      };
      problem.floats != nullptr ? select(problem.floats) : select(problem.keys);
      for (int64_t i = 0; i < k; ++i) {
        problem.positions[block * k + i * split.inner + lane] = buffer[i].index;
      }
    }
  };
  threads_.for_ranges(split.outer * split.inner, static_cast<double>(split.length + 50 * k),
                      select_rows);
}

}  // namespace isonnx
