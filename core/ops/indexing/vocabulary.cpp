#include "ops/indexing/vocabulary.h"

#include <bit>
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

const std::string* text_at(const Tensor& tensor, int64_t index) {
  return tensor.type() == ElementType::kString ? tensor.data<std::string>() + index : nullptr;
}

}  // namespace

Vocabulary::Vocabulary(Tensor entries)
    : entries_(std::move(entries)),
      slots_(std::bit_ceil(static_cast<size_t>(3 * size() + 1)), {0, size()}) {
  for (int64_t i = 0; i < size(); ++i) {
    const uint64_t key = key_at(entries_, i);
    slots_[slot_of(key, text_at(entries_, i))] = {key, i};
  }
}

// The slot that has the entry, or else the empty one where it would go.
size_t Vocabulary::slot_of(uint64_t key, const std::string* text) const {
  const uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
  for (auto slot = static_cast<size_t>(mixed >> 32);; ++slot) {
    slot &= slots_.size() - 1;
    const auto [own_key, index] = slots_[slot];
    if (index == size() ||
        (own_key == key && (text == nullptr || *text == *text_at(entries_, index))))
      return slot;
  }
}

void Vocabulary::expect_kind(ElementType type) const {
  if (is_float(type) != is_float(entries_.type()) ||
      is_integer(type) != is_integer(entries_.type())) {
    fail(ErrorCode::kInvalidModel, "cannot look up ", type, " in a list of ", entries_.type());
  }
}

int64_t Vocabulary::find(const Tensor& tensor, int64_t index) const {
  const std::string* text =
      entries_.type() == ElementType::kString ? text_at(tensor, index) : nullptr;
  return slots_[slot_of(key_at(tensor, index), text)].index;
}

Tensor Vocabulary::find_all(Context& context, const Tensor& tensor) const {
  expect_kind(tensor.type());
  Tensor positions = context.host_scratch(ElementType::kInt64, tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) positions.data<int64_t>()[i] = find(tensor, i);
  return positions;
}

}  // namespace isonnx
