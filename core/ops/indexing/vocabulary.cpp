#include "ops/indexing/vocabulary.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "ops/arguments.h"

namespace isonnx {
namespace {

// Unequal numbers have unequal hashes.
uint64_t hash_at(const Tensor& tensor, int64_t index) {
  uint64_t key = 0;
  if (tensor.type() == ElementType::kString) {
    key = std::hash<std::string>()(tensor.data<std::string>()[index]);
  } else if (is_float(tensor.type())) {
    key = order_key(real_at(tensor, index));
  } else {
    key = static_cast<uint64_t>(integer_at(tensor, index));
  }
  return (key ^ key >> 32) * 0x9e3779b97f4a7c15;
}

std::string_view text_at(const Tensor& tensor, int64_t index) {
  if (tensor.type() != ElementType::kString) return {};
  return tensor.data<std::string>()[index];
}

}  // namespace

Vocabulary::Vocabulary(Tensor entries)
    : entries_(std::move(entries)),
      shift_(std::countl_zero(static_cast<uint64_t>(2 * size() + 1))),
      bucket_starts_(bucket_of(UINT64_MAX) + 2) {
  for (int64_t i = 0; i < size(); ++i) {
    sorted_.push_back({hash_at(entries_, i), i});
    ++bucket_starts_[bucket_of(sorted_.back().key) + 1];
  }
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  std::ranges::sort(sorted_, {}, [&](const Ranked& entry) {
    return std::tuple(entry.key, text_at(entries_, entry.index), -entry.index);
  });
}

void Vocabulary::expect_kind(ElementType type) const {
  if (is_float(type) != is_float(entries_.type()) ||
      is_integer(type) != is_integer(entries_.type())) {
    fail(ErrorCode::kInvalidModel, "cannot look up ", type, " in a list of ", entries_.type());
  }
}

int64_t Vocabulary::find(const Tensor& tensor, int64_t index) const {
  const uint64_t hash = hash_at(tensor, index);
  const std::string_view text = text_at(tensor, index);
  const Ranked* first = sorted_.data() + bucket_starts_[bucket_of(hash)];
  const Ranked* end = sorted_.data() + bucket_starts_[bucket_of(hash) + 1];
  const Ranked* found = std::partition_point(first, end, [&](const Ranked& entry) {
    return entry.key != hash ? entry.key < hash : text_at(entries_, entry.index) < text;
  });
  const bool matches =
      found != end && found->key == hash && text_at(entries_, found->index) == text;
  return matches ? found->index : size();
}

Tensor Vocabulary::find_all(Context& context, const Tensor& tensor) const {
  expect_kind(tensor.type());
  Tensor positions = context.host_scratch(ElementType::kInt64, tensor.shape());
  for (const int64_t i : Paced(tensor.size(), 16)) positions.data<int64_t>()[i] = find(tensor, i);
  return positions;
}

}  // namespace isonnx
