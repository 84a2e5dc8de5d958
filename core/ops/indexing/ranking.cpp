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
  using Entry = std::pair<const std::string_view, uint64_t>;
  std::map<std::string_view, uint64_t, std::less<>, ChargedAllocator<Entry>> ranks;
  Pace pace;
  for (const std::string& text : strings) {
    pace(64 + std::ssize(text));
    ranks.emplace(text, 0);
  }
  uint64_t next = 0;
  for (auto& entry : ranks) entry.second = next++;
  for (const std::string& text : strings) {
    pace(64 + std::ssize(text));
    *keys++ = ranks[text];
  }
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
  Pace().in_parts(wide.size(), [&](int64_t begin, int64_t end) {
    if (wide.type() == kFloat32) {
      for (int64_t i = begin; i < end; ++i) keys[i] = order_key(wide.data<float>()[i]);
    } else if (wide.type() == kFloat64) {
      for (int64_t i = begin; i < end; ++i) keys[i] = order_key(wide.data<double>()[i]);
    } else {
      for (int64_t i = begin; i < end; ++i) keys[i] = wide.data<uint64_t>()[i] ^ kTopBit;
    }
  });
  return result;
}

}  // namespace isonnx
