#include "ops/indexing/ranking.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

void rank_strings(std::span<const std::string> strings, uint64_t* keys) {
  std::map<std::string_view, uint64_t> ranks;
  for (const std::string& text : strings) ranks.emplace(text, 0);
  uint64_t next = 0;
  for (auto& entry : ranks) entry.second = next++;
  for (const std::string& text : strings) *keys++ = ranks[text];
}

}  // namespace

Tensor order_keys(Context& context, const Tensor& tensor) {
  using enum ElementType;
  const Tensor parts = with_parts_apart(tensor);
  if (parts.type() == kUint64) return parts;
  Tensor result = context.host_scratch(kUint64, parts.shape());
  auto* keys = result.data<uint64_t>();
  if (parts.type() == kString) {
    rank_strings(parts.values<std::string>(), keys);
    return result;
  }
  const Tensor wide = converted(context, parts, compute_type_of(parts.type()));
  if (wide.type() == kFloat32) {
    for (const float value : wide.values<float>()) *keys++ = order_key(value);
  } else if (wide.type() == kFloat64) {
    for (const double value : wide.values<double>()) *keys++ = order_key(value);
  } else {
    for (const int64_t value : wide.values<int64_t>()) {
      *keys++ = static_cast<uint64_t>(value) ^ kTopBit;
    }
  }
  return result;
}

}  // namespace isonnx
