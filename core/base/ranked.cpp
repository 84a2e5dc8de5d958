#include "base/ranked.h"

#include <algorithm>
#include <span>

namespace isonnx {

void sort_ranked(std::span<Ranked> items) { std::sort(items.begin(), items.end()); }

}  // namespace isonnx
