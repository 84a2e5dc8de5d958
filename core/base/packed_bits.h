#pragma once

#include <cstddef>
#include <span>

#include "isonnx/tensor.h"

// Files and JavaScript pack 4-bit and 2-bit elements, the first in a byte's lowest bits.
// For other numeric types these functions are plain copies.
namespace isonnx {

size_t packed_byte_size(ElementType type, const Shape& shape);

// `bytes` must have the packed size.
void pack_bits(const Tensor& tensor, std::span<std::byte> bytes);
Tensor unpack_bits(ElementType type, const Shape& shape, std::span<const std::byte> bytes);

}  // namespace isonnx
