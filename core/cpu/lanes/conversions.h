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

// Signed and unsigned integers of one size differ only in their bounds.
template <class Integer>
size_t narrow_to_integers(const float* source, void* target, size_t count, simd::Floats low,
                          simd::Floats high) {
  return convert_vectors<float, Integer>(source, target, count, [&](const float* x, Integer* y) {
    const simd::Floats value = simd::load(x);
    const simd::Floats bounded = simd::at_most(simd::at_least(value, low), high);
    // The sum's low bits are the whole number.
    simd::store_ints(y, simd::to_bits(simd::trunc(simd::zero_unless(value == value, bounded)) + 0x1.8p23f));
  });
}

inline size_t narrow(ElementType type, const float* source, void* target, size_t count) {
  using enum ElementType;
  switch (type) {
    case kUint8: return narrow_to_integers<uint8_t>(source, target, count, 0.0f, 255.0f);
    case kInt8: return narrow_to_integers<uint8_t>(source, target, count, -128.0f, 127.0f);
    case kUint16: return narrow_to_integers<uint16_t>(source, target, count, 0.0f, 65535.0f);
    case kInt16: return narrow_to_integers<uint16_t>(source, target, count, -32768.0f, 32767.0f);
    case kInt32:
      return convert_vectors<float, int32_t>(source, target, count, [](const float* x, auto y) {
        simd::store_ints(y, simd::to_ints(simd::load(x)));
      });
    case kBool:
      return convert_vectors<float, uint8_t>(source, target, count, [](const float* x, auto y) {
        simd::store_ints(y, simd::select(simd::load(x) == 0.0f, simd::Ints(0), simd::Ints(1)));
      });
    case kFloat16:
      return convert_vectors<float, uint16_t>(
          source, target, count, [](auto x, auto y) { simd::store_float16(y, simd::load(x)); });
    case kBFloat16:
      return convert_vectors<float, uint16_t>(
          source, target, count, [](auto x, auto y) { simd::store_bfloat16(y, simd::load(x)); });
    default: return 0;
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
