// The element types that C++ lacks. They are plain storage, the same for every instruction set;
// formats.h converts them. The types narrower than a byte still take a whole byte each.
#pragma once

#include <cstdint>

namespace isonnx {

// clang-format off
struct Float16 { uint16_t bits; };
struct BFloat16 { uint16_t bits; };
struct Float8E4M3FN { uint8_t bits; };
struct Float8E4M3FNUZ { uint8_t bits; };
struct Float8E5M2 { uint8_t bits; };
struct Float8E5M2FNUZ { uint8_t bits; };
struct Float8E8M0 { uint8_t bits; };
struct Float4E2M1 { uint8_t bits; };
// clang-format on

// The value is always in range, so the signed types are stored sign-extended.
template <class Byte, int kWidth>
struct NarrowInteger {
  static constexpr int kBits = kWidth;
  Byte value;
};
using Int4 = NarrowInteger<int8_t, 4>;
using UInt4 = NarrowInteger<uint8_t, 4>;
using Int2 = NarrowInteger<int8_t, 2>;
using UInt2 = NarrowInteger<uint8_t, 2>;

// Cast's attributes, which matter for the 8-bit float types.
struct NarrowingRule {
  enum class Rounding : uint8_t { kUp, kDown, kNearest };
  bool saturate = true;               // Otherwise what is out of range becomes NaN or infinity.
  Rounding rounding = Rounding::kUp;  // For float8e8m0. Nearest sends ties up.
  // Before opset 24, an infinity became NaN in the FNUZ types even with `saturate`.
  bool saturate_fnuz_infinity = true;
};

}  // namespace isonnx
