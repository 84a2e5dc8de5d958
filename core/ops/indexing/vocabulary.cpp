#include "ops/indexing/vocabulary.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "ops/arguments.h"

namespace isonnx {
namespace {

uint64_t key_at(const Tensor& tensor, int64_t index) {
  if (tensor.type() == ElementType::kString) {
    return std::hash<std::string>()(tensor.data<std::string>()[index]);
  }
  return is_float(tensor.type()) ? order_key(real_at(tensor, index))
                                 : static_cast<uint64_t>(integer_at(tensor, index));
}

}  // namespace

Vocabulary::Vocabulary(Tensor entries) : entries_(std::move(entries)) {
  for (int64_t i = 0; i < size(); ++i) sorted_.push_back({key_at(entries_, i), -i});
  sort_ranked(sorted_);
}

void Vocabulary::expect_kind(ElementType type) const {
  if (is_float(type) != is_float(entries_.type()) ||
      is_integer(type) != is_integer(entries_.type())) {
    fail(ErrorCode::kInvalidModel, "cannot look up ", type, " in a list of ", entries_.type());
  }
}

int64_t Vocabulary::find(const Tensor& tensor, int64_t index) const {
  const uint64_t key = key_at(tensor, index);
  for (auto entry = std::ranges::lower_bound(sorted_, key, {}, &Ranked::key);
       entry != sorted_.end() && entry->key == key; ++entry) {
    if (entries_.type() != ElementType::kString ||
        entries_.data<std::string>()[-entry->index] == tensor.data<std::string>()[index]) {
      return -entry->index;
    }
  }
  return size();
}

Tensor Vocabulary::find_all(Context& context, const Tensor& tensor) const {
  expect_kind(tensor.type());
  Tensor positions = context.host_scratch(ElementType::kInt64, tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) positions.data<int64_t>()[i] = find(tensor, i);
  return positions;
}

}  // namespace isonnx
