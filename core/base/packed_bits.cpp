#include "base/packed_bits.h"

#include <algorithm>

#include "base/memory.h"
#include "base/shapes.h"

namespace isonnx {

size_t packed_byte_size(ElementType type, const Shape& shape) {
  const size_t bytes = checked_byte_size(type, shape);
  const int bits = bits_of(type);
  return bits >= 8 ? bytes : divide_up(static_cast<int64_t>(bytes), 8 / bits);
}

void pack_bits(const Tensor& tensor, std::span<std::byte> bytes) {
  const int bits = bits_of(tensor.type());
  const auto* elements = tensor.data<std::byte>();
  if (bits >= 8) {
    std::copy_n(elements, bytes.size(), bytes.data());
    return;
  }
  const int per_byte = 8 / bits;
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  std::ranges::fill(bytes, std::byte{0});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    bytes[i / per_byte] |= (elements[i] & mask) << (i % per_byte * bits);
  }
}

Tensor unpack_bits(ElementType type, const Shape& shape, std::span<const std::byte> bytes) {
  Tensor tensor = allocate_tensor(type, shape);
  const int bits = bits_of(type);
  if (bits >= 8) {
    std::ranges::copy(bytes, tensor.data<std::byte>());
    return tensor;
  }
  const int per_byte = 8 / bits;
  const int sign = is_signed_integer(type) ? 1 << (bits - 1) : 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int field = static_cast<int>(bytes[i / per_byte] >> (i % per_byte * bits)) % (1 << bits);
    tensor.data<int8_t>()[i] = static_cast<int8_t>((field ^ sign) - sign);
  }
  return tensor;
}

}  // namespace isonnx
