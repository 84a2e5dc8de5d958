// Between float32 and the common narrow types, with the bits of math::convert.
#pragma once

#include "cpu/lanes/rows.h"
#include "isonnx/element_type.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

template <class Source, class Target, class Convert>
ISONNX_INLINE size_t convert_vectors(const void* source, void* target, size_t count,
                                     const Convert& convert) {
  count -= count % simd::kLanes;
  ISONNX_KEEP_ROLLED
  for (size_t i = 0; i < count; i += simd::kLanes) {
    convert(static_cast<const Source*>(source) + i, static_cast<Target*>(target) + i);
  }
  return count;
}

template <class Integer>
size_t widen_integers(const void* source, float* target, size_t count) {
  return convert_vectors<Integer, float>(source, target, count, [](const Integer* x, float* y) {
    simd::Ints values = simd::load_ints(x);
#ifdef ISONNX_ISA_WASM128
    // If LLVM knew them not to be negative, it would pick a conversion that V8 does slowly.
    __asm__("" : "+r"(values.native));
#endif
    simd::store(y, simd::to_floats(values));
  });
}

inline size_t widen(ElementType type, const void* source, float* target, size_t count) {
  using enum ElementType;
  switch (type) {
    case kBool:
    case kUint2:
    case kUint4:
    case kUint8: return widen_integers<uint8_t>(source, target, count);
    case kInt2:
    case kInt4:
    case kInt8: return widen_integers<int8_t>(source, target, count);
    case kUint16: return widen_integers<uint16_t>(source, target, count);
    case kInt16: return widen_integers<int16_t>(source, target, count);
    case kInt32: return widen_integers<int32_t>(source, target, count);
    case kFloat16:
      return convert_vectors<uint16_t, float>(
          source, target, count, [](auto x, float* y) { simd::store(y, simd::load_float16(x)); });
    case kBFloat16:
      return convert_vectors<uint16_t, float>(
          source, target, count, [](auto x, float* y) { simd::store(y, simd::load_bfloat16(x)); });
    default: return 0;
  }
}

// The low bits of each lane are what the number becomes as an integer of 8 or 16 bits, or a bool.
template <class Integer>
ISONNX_INLINE simd::Ints narrowed(simd::Floats x) {
  if constexpr (std::is_same_v<Integer, bool>) {
    return simd::select(x == 0.0f, simd::Ints(0), simd::Ints(1));
  } else {
    constexpr bool kIsSigned = std::is_signed_v<Integer>;
    constexpr float kValues = 1 << (8 * sizeof(Integer));
    const simd::Floats low = kIsSigned ? -kValues / 2 : 0;
    const simd::Floats high = (kIsSigned ? kValues / 2 : kValues) - 1;
    // With the bound first, a NaN gives the bound.
    x = kIsSigned ? simd::zero_unless(x == x, simd::at_least(x, low)) : simd::at_least(low, x);
    return simd::to_bits(simd::trunc(simd::at_most(x, high)) + 0x1.8p23f);
  }
}

template <class Byte>
ISONNX_INLINE void store_as_bytes(void* target, const simd::Floats* four) {
  simd::Ints bytes[4];
  ISONNX_UNROLL
  for (int i = 0; i < 4; ++i) {
    bytes[i] = narrowed<Byte>(four[i]);
    if constexpr (!std::is_same_v<Byte, bool>) bytes[i] = bytes[i] & 0xff;
  }
  simd::store_bytes(static_cast<uint8_t*>(target), bytes);
}

template <class Integer, class Stored = Integer>
size_t narrow_to_integers(const float* source, void* target, size_t count) {
  return convert_vectors<float, Stored>(source, target, count, [](const float* x, Stored* y) {
    simd::store_ints(y, narrowed<Integer>(simd::load(x)));
  });
}

inline size_t narrow(ElementType type, const float* source, void* target, size_t count) {
  using enum ElementType;
  switch (type) {
    case kUint8: return narrow_to_integers<uint8_t>(source, target, count);
    case kInt8: return narrow_to_integers<int8_t>(source, target, count);
    case kUint16: return narrow_to_integers<uint16_t>(source, target, count);
    case kInt16: return narrow_to_integers<int16_t>(source, target, count);
    case kInt32:
      return convert_vectors<float, int32_t>(source, target, count, [](const float* x, auto y) {
        simd::store_ints(y, simd::to_ints(simd::load(x)));
      });
    case kBool: return narrow_to_integers<bool, uint8_t>(source, target, count);
    case kFloat16:
      return convert_vectors<float, uint16_t>(
          source, target, count, [](auto x, auto y) { simd::store_float16(y, simd::load(x)); });
    case kBFloat16:
      return convert_vectors<float, uint16_t>(
          source, target, count, [](auto x, auto y) { simd::store_bfloat16(y, simd::load(x)); });
    default: return 0;
  }
}

template <class From, class To>
size_t cast_all(const void* source, void* target, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<To*>(target)[i] = static_cast<To>(static_cast<const From*>(source)[i]);
  }
  return count;
}

// Only pairs for which C++ defines the cast as we do.
inline size_t convert_wide(ElementType from, const void* source, ElementType to, void* target,
                           size_t count) {
  using enum ElementType;
  const auto is_long = [](ElementType type) { return type == kInt64 || type == kUint64; };
  size_t (*cast)(const void*, void*, size_t) = nullptr;
  if (is_long(to) && from == kInt32) cast = cast_all<int32_t, int64_t>;
  if (is_long(to) && from == kUint32) cast = cast_all<uint32_t, int64_t>;
  if (is_long(to) && (from == kBool || from == kUint8)) cast = cast_all<uint8_t, int64_t>;
  if (is_long(from) && (to == kInt32 || to == kUint32)) cast = cast_all<uint64_t, uint32_t>;
  if (is_long(from) && to == kBool) cast = cast_all<uint64_t, bool>;
  if (from == kFloat32 && to == kFloat64) cast = cast_all<float, double>;
  if (from == kFloat64 && to == kFloat32) cast = cast_all<double, float>;
  return cast != nullptr ? cast(source, target, count) : 0;
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
