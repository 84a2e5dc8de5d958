#pragma once

#include <type_traits>

#include "cpu/dot/loops.h"
#include "math/half_lanes.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

// Loads vectors as a Reading says.
template <ElementType kType>
class Reader {
 public:
  using Element = std::conditional_t<kType == ElementType::kFloat32, float, uint16_t>;

  ISONNX_INLINE explicit Reader(const Reading& reading)
      : factor_(reading.factor), rounds_(reading.rounds && reading.factor != 1) {}

  ISONNX_INLINE Floats load(const Element* source) const {
    if constexpr (kType == ElementType::kFloat32) {
      return simd::load(source) * factor_;
    } else if constexpr (kType == ElementType::kFloat16) {
      const Floats x = load_float16(source) * factor_;
      return rounds_ ? math::round_lanes_to_float16(x) : x;
    } else {
      const Floats x = simd::load_bfloat16(source) * factor_;
      return rounds_ ? math::round_to_bfloat16(x) : x;
    }
  }

  // Lane i of result k is element k of the line at source + i * stride.
  ISONNX_INLINE void load_across(const Element* source, [[maybe_unused]] ptrdiff_t stride,
                                 Floats (&four)[4]) const {
    ISONNX_UNROLL
    for (int i = 0; i < 4; ++i) {
#ifdef ISONNX_ISA_SCALAR
      four[i] = load(source + i);
#else
      four[i] = load_quads(source + i * stride, 4 * stride);
#endif
    }
#ifndef ISONNX_ISA_SCALAR
    simd::transpose_quads(four);
#endif
  }

  // The other lanes are read from zeros.
  ISONNX_INLINE Floats gather(const Element* source, ptrdiff_t stride, int lanes) const {
    if constexpr (kType == ElementType::kFloat32) {
      if (stride == 1) return load_up_to(source, lanes) * factor_;
    }
    Element elements[kLanes] = {};
#pragma GCC unroll 1
    for (int i = 0; i < lanes; ++i) elements[i] = source[i * stride];
    return load(elements);
  }

 private:
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
  // GCC would put the pieces together in memory.
  static ISONNX_INLINE auto two_quads(const Element* low, const Element* high) {
    if constexpr (kType == ElementType::kFloat32) {
      return _mm256_loadu2_m128(high, low);
    } else {
      return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(low)),
                          reinterpret_cast<const __m64*>(high));
    }
  }
#endif

  ISONNX_INLINE Floats load_quads(const Element* source, [[maybe_unused]] ptrdiff_t stride) const {
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512)
    const auto low = two_quads(source, source + stride);
#ifdef ISONNX_ISA_AVX2
    const auto all = low;
#else
    const auto high = two_quads(source + 2 * stride, source + 3 * stride);
    const auto all = [&] {
      if constexpr (kType == ElementType::kFloat32)
        return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
      else
        return _mm256_set_m128(high, low);
    }();
#endif
    Element elements[kLanes];
    __builtin_memcpy(elements, &all, sizeof(elements));
    return load(elements);
#else
    return load(source);
#endif
  }

  static ISONNX_INLINE Floats load_float16(const uint16_t* source) {
#ifdef __wasm__
    // Half the instructions of simd::load_float16, but some processors are slow for subnormals.
    const Ints bits = simd::load_ints(reinterpret_cast<const int16_t*>(source)) << 13;
    const Floats x =
        simd::from_bits(bits & static_cast<int32_t>(NarrowWeights::kFineBits)) * 0x1p112f;
    return simd::from_bits(simd::to_bits(x) |
                           (Ints((simd::abs(x) >= 0x1p16f).native) & 0x7f800000));
#else
    return simd::load_float16(source);
#endif
  }

  Floats factor_;
  bool rounds_;
};

template <class Action>
ISONNX_INLINE void with_reader(const Reading& reading, const Action& action) {
  switch (reading.type) {
    case ElementType::kFloat16: return action(Reader<ElementType::kFloat16>(reading));
    case ElementType::kBFloat16: return action(Reader<ElementType::kBFloat16>(reading));
    default: return action(Reader<ElementType::kFloat32>(reading));
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
