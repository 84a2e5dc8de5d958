// The lane types, and those operations that the compilers' vector extensions express equally well
// on every instruction set. The back ends add the rest.
#pragma once

#include <cstdint>
#include <utility>

#include "simd/scalar.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace simd {

#if defined(ISONNX_ISA_AVX512)
inline constexpr int kLanes = 16;
#elif defined(ISONNX_ISA_AVX2)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

template <class Element>
using Native [[gnu::vector_size(kLanes * sizeof(Element))]] = Element;
using NativeFloats = Native<float>;
using NativeInts = Native<int32_t>;
using NativeUnsigned = Native<uint32_t>;

// The compiler repeats a WebAssembly vector constant at each use, and V8 then builds it there with
// three instructions. A constant that the compiler cannot see through is built once, before loops.
template <class Vector, class Scalar>
ISONNX_INLINE Vector broadcast(Scalar value) {
  // Subtracting +0 broadcasts, and unlike adding it keeps -0.
  Vector lanes = value - Vector{};
#ifdef __wasm__
  if (__builtin_constant_p(value) && value != 0) __asm__("" : "+r"(lanes));
#endif
  return lanes;
}

// Each lane is all ones or all zeros.
struct Mask {
  NativeInts native;
};

struct Floats {
  Floats() = default;
  ISONNX_INLINE Floats(NativeFloats lanes) : native(lanes) {}
  ISONNX_INLINE Floats(float value) : native(broadcast<NativeFloats>(value)) {}
  NativeFloats native;
};

struct Ints {
  Ints() = default;
  ISONNX_INLINE Ints(NativeInts lanes) : native(lanes) {}
  ISONNX_INLINE Ints(int32_t value) : native(broadcast<NativeInts>(value)) {}
  NativeInts native;
};

ISONNX_INLINE Mask operator&(Mask a, Mask b) { return {a.native & b.native}; }
ISONNX_INLINE Mask operator|(Mask a, Mask b) { return {a.native | b.native}; }
ISONNX_INLINE Mask operator^(Mask a, Mask b) { return {a.native ^ b.native}; }
ISONNX_INLINE Mask operator!(Mask a) { return {~a.native}; }

ISONNX_INLINE Floats operator+(Floats a, Floats b) { return a.native + b.native; }
ISONNX_INLINE Floats operator-(Floats a, Floats b) { return a.native - b.native; }
ISONNX_INLINE Floats operator*(Floats a, Floats b) { return a.native * b.native; }
ISONNX_INLINE Floats operator/(Floats a, Floats b) { return a.native / b.native; }
ISONNX_INLINE Floats operator-(Floats a) { return -a.native; }
ISONNX_INLINE Floats& operator+=(Floats& a, Floats b) { return a = a + b; }
ISONNX_INLINE Floats& operator-=(Floats& a, Floats b) { return a = a - b; }
ISONNX_INLINE Floats& operator*=(Floats& a, Floats b) { return a = a * b; }
ISONNX_INLINE Mask operator==(Floats a, Floats b) { return {a.native == b.native}; }
ISONNX_INLINE Mask operator!=(Floats a, Floats b) { return {a.native != b.native}; }
ISONNX_INLINE Mask operator<(Floats a, Floats b) { return {a.native < b.native}; }
ISONNX_INLINE Mask operator<=(Floats a, Floats b) { return {a.native <= b.native}; }
ISONNX_INLINE Mask operator>(Floats a, Floats b) { return b < a; }
ISONNX_INLINE Mask operator>=(Floats a, Floats b) { return b <= a; }

// As with int32_t, which stands for Ints in scalar code, sums and products must not overflow.
ISONNX_INLINE Ints operator+(Ints a, Ints b) { return a.native + b.native; }
ISONNX_INLINE Ints operator-(Ints a, Ints b) { return a.native - b.native; }
ISONNX_INLINE Ints operator*(Ints a, Ints b) { return a.native * b.native; }
ISONNX_INLINE Ints operator&(Ints a, Ints b) { return a.native & b.native; }
ISONNX_INLINE Ints operator|(Ints a, Ints b) { return a.native | b.native; }
ISONNX_INLINE Ints operator^(Ints a, Ints b) { return a.native ^ b.native; }
ISONNX_INLINE Ints operator~(Ints a) { return ~a.native; }
ISONNX_INLINE Ints operator<<(Ints a, int count) { return a.native << count; }
ISONNX_INLINE Ints operator>>(Ints a, int count) { return a.native >> count; }
ISONNX_INLINE Ints shift_right_logical(Ints a, int count) {
  return NativeInts(NativeUnsigned(a.native) >> count);
}
ISONNX_INLINE Mask operator==(Ints a, Ints b) { return {a.native == b.native}; }
ISONNX_INLINE Mask operator!=(Ints a, Ints b) { return {a.native != b.native}; }
ISONNX_INLINE Mask operator<(Ints a, Ints b) { return {a.native < b.native}; }
ISONNX_INLINE Mask operator<=(Ints a, Ints b) { return {a.native <= b.native}; }
ISONNX_INLINE Mask operator>(Ints a, Ints b) { return b < a; }
ISONNX_INLINE Mask operator>=(Ints a, Ints b) { return b <= a; }

ISONNX_INLINE Ints to_bits(Floats x) { return NativeInts(x.native); }
ISONNX_INLINE Floats from_bits(Ints bits) { return NativeFloats(bits.native); }
ISONNX_INLINE Floats to_floats(Ints x) { return __builtin_convertvector(x.native, NativeFloats); }

ISONNX_INLINE Floats abs(Floats x) { return from_bits(to_bits(x) & INT32_MAX); }
ISONNX_INLINE Floats copy_sign(Floats magnitude, Floats sign) {
  return from_bits(to_bits(abs(magnitude)) | (to_bits(sign) & INT32_MIN));
}

ISONNX_INLINE float lane(Floats x, int index) { return x.native[index]; }

namespace detail {

template <auto kSource, int... kLane>
ISONNX_INLINE Floats shuffle(Floats a, Floats b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a.native, b.native, kSource(kLane)...);
}

}  // namespace detail

// Lane i of the result is lane kSource(i) of a followed by b.
template <auto kSource>
ISONNX_INLINE Floats shuffle(Floats a, Floats b) {
  return detail::shuffle<kSource>(a, b, std::make_integer_sequence<int, kLanes>());
}

namespace detail {

// Within each group of four lanes: a0 b0 a1 b1, or from kFirst = 2, a2 b2 a3 b3.
template <int kFirst>
constexpr int interleaved(int lane) {
  return (lane & ~3) + kFirst + (lane & 3) / 2 + (lane & 1) * kLanes;
}

// Blocks of kWidth lanes from a and b in turn: their even blocks, or their odd ones.
template <int kWidth, bool kOdd>
constexpr int alternating(int lane) {
  return (lane & ~kWidth) + (kOdd ? kWidth : 0) + (lane & kWidth ? kLanes : 0);
}

template <int kWidth>
ISONNX_INLINE void swap_blocks(Floats a, Floats b, Floats& even, Floats& odd) {
  even = shuffle<alternating<kWidth, false>>(a, b);
  odd = shuffle<alternating<kWidth, true>>(a, b);
}

template <int kWidth>
ISONNX_INLINE void transpose_blocks(Floats* rows) {
  if constexpr (kWidth < kLanes) {
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) {
      if (!(i & kWidth)) swap_blocks<kWidth>(rows[i], rows[i + kWidth], rows[i], rows[i + kWidth]);
    }
    transpose_blocks<2 * kWidth>(rows);
  }
}

}  // namespace detail

// Transposes four rows in place, within each group of four lanes.
ISONNX_INLINE void transpose_quads(Floats* rows) {
  const Floats low01 = shuffle<detail::interleaved<0>>(rows[0], rows[1]);
  const Floats high01 = shuffle<detail::interleaved<2>>(rows[0], rows[1]);
  const Floats low23 = shuffle<detail::interleaved<0>>(rows[2], rows[3]);
  const Floats high23 = shuffle<detail::interleaved<2>>(rows[2], rows[3]);
  detail::swap_blocks<2>(low01, low23, rows[0], rows[1]);
  detail::swap_blocks<2>(high01, high23, rows[2], rows[3]);
}

// Transposes kLanes rows in place.
ISONNX_INLINE void transpose(Floats* rows) {
#pragma GCC unroll 4
  for (int i = 0; i < kLanes; i += 4) transpose_quads(rows + i);
  detail::transpose_blocks<4>(rows);
}

// x[i] = combine(x[i], x[i + kLanes / 2]), then the same with half the distance, down to one lane.
template <int kDistance = kLanes / 2, class Combine>
ISONNX_INLINE float fold_by_halves(Floats x, Combine combine) {
  const Floats folded = combine(x, shuffle<detail::alternating<kDistance, true>>(x, x));
  if constexpr (kDistance == 1) {
    return lane(folded, 0);
  } else {
    return fold_by_halves<kDistance / 2>(folded, combine);
  }
}

}  // namespace simd
}  // namespace ISONNX_ISA
}  // namespace isonnx
