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
  _Pragma("GCC unroll 2")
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

template <class Integer>
size_t narrow_to_integers(const float* source, void* target, size_t count) {
  constexpr bool kIsSigned = std::is_signed_v<Integer>;
  constexpr float kValues = 1 << (8 * sizeof(Integer));
  const simd::Floats low = kIsSigned ? -kValues / 2 : 0;
  const simd::Floats high = (kIsSigned ? kValues / 2 : kValues) - 1;
  return convert_vectors<float, Integer>(source, target, count, [&](const float* x, Integer* y) {
    const simd::Floats value = simd::load(x);
    // With the bound first, a NaN gives the bound.
    const simd::Floats raised = kIsSigned ? simd::zero_unless(value == value, simd::at_least(value, low)) : simd::at_least(low, value);
    // The sum's low bits are the whole number.
    simd::store_ints(y, simd::to_bits(simd::trunc(simd::at_most(raised, high)) + 0x1.8p23f));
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

template <class From, class To>
size_t cast_all(const void* source, void* target, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<To*>(target)[i] = static_cast<To>(static_cast<const From*>(source)[i]);
  }
  return count;
}

// Only pairs for which C++ defines the cast as we do.
inline size_t convert_wide(ElementType from, const void* source, ElementType to, void* target, size_t count) {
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
