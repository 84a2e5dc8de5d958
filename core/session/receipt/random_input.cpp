// Receipts refer to these numbers, so they never change: see docs/receipts.md.
#include <charconv>

#include "base/fail.h"
#include "base/memory.h"
#include "isonnx/receipt.h"
#include "math/philox.h"
#include "session/cast.h"
#include "session/digest.h"

namespace isonnx {
namespace {

uint64_t stream_of(const std::string& name) {
  const std::string hash = Digest().add_bytes(std::as_bytes(std::span(name))).finish();
  uint64_t stream = 0;
  std::from_chars(hash.data(), hash.data() + 16, stream, 16);
  return stream;
}

}  // namespace

Tensor random_input(const std::string& name, ElementType type, const Shape& shape,
                    uint64_t seed) try {
  using enum ElementType;
  const uint64_t stream = stream_of(name);
  Tensor drawn = allocate_tensor(is_float(type) ? kFloat32 : kUint8, shape);
  // Wider integers are mostly indices and masks, for which only 0 and 1 are sure to be valid.
  const int shift = type == kUint8 || type == kInt8 ? 56 : 63;
  for (int64_t i = 0; i < drawn.size(); ++i) {
    const uint64_t bits = philox(seed, i, stream)[0];
    if (is_float(type)) {
      drawn.data<float>()[i] = static_cast<float>(bits >> 40) * 0x1p-24F;
    } else {
      drawn.data<uint8_t>()[i] = static_cast<uint8_t>(bits >> shift);
    }
  }
  if (type == drawn.type()) return drawn;
  if (type != kString) return cast_tensor(drawn, type);
  Tensor digits(kString, shape);
  for (int64_t i = 0; i < drawn.size(); ++i) {
    digits.data<std::string>()[i] = text_of(drawn.data<uint8_t>()[i]);
  }
  return digits;
} catch (...) {
  rethrow_at(text_of("random input '", name, "'"));
}

}  // namespace isonnx
