#include <algorithm>
#include <span>

#include "base/ranked.h"
#include "cpu/host/cpu_host_kernels.h"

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

}  // namespace

void CpuHostKernels::rank(const RankProblem& problem) {
  const AxisSplit& split = problem.split;
  const int64_t k = problem.k;
  const int64_t room = std::min(split.length, 2 * k + 16);
  const auto select_rows = [&](int64_t begin, int64_t end, int worker) {
    auto* buffer = static_cast<Ranked*>(
        threads_.scratch(worker, checked_byte_size(ElementType::kInt64, {room, 2})));
    for (int64_t row = begin; row < end; ++row) {
      const int64_t block = row / split.inner * split.inner;
      const int64_t lane = row - block;
      select_lowest(problem.keys + block * split.length + lane, split.length, split.inner,
                    problem.flip, k, {buffer, static_cast<size_t>(room)});
      for (int64_t i = 0; i < k; ++i) {
        problem.positions[block * k + i * split.inner + lane] = buffer[i].index;
      }
    }
  };
  threads_.for_ranges(split.outer * split.inner, static_cast<double>(split.length + 50 * k),
                      select_rows);
}

}  // namespace isonnx
