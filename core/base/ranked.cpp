#include "base/ranked.h"

#include <algorithm>
#include <span>

#include "base/job.h"

namespace isonnx {

void sort_ranked(std::span<Ranked> items) {
  constexpr size_t kLong = 1 << 14;
  if (items.size() < kLong) return std::sort(items.begin(), items.end());
  uint16_t comparisons = 0;
  std::sort(items.begin(), items.end(), [&](const Ranked& a, const Ranked& b) {
    if (++comparisons == 0) check_abort();
    return a < b;
  });
}

void partition_ranked(std::span<Ranked> items, size_t position) {
  Ranked* const first = items.data();
  uint16_t comparisons = 0;
  std::nth_element(first, first + position, first + items.size(),
                   [&](const Ranked& a, const Ranked& b) {
                     if (++comparisons == 0) check_abort();
                     return a < b;
                   });
}

}  // namespace isonnx
