// What the loops share. They are templates over the element type: float goes by vectors, and the
// other program types go through the same code one element at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backend/opcodes.h"

#define ISONNX_UNROLL _Pragma("GCC unroll 16")
#define ISONNX_KEEP_ROLLED _Pragma("GCC unroll 1")
#define ISONNX_INLINE_LAMBDA __attribute__((always_inline))

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

template <class T>
inline constexpr bool kIsVectorized = std::is_same_v<T, float> && simd::kLanes > 1;
template <class T>
using Vector = std::conditional_t<kIsVectorized<T>, simd::Floats, T>;
template <class T>
inline constexpr size_t kWidth = kIsVectorized<T> ? simd::kLanes : 1;

template <class T>
ISONNX_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ISONNX_INLINE Vector<T> load(const T* source) {
  if constexpr (kIsVectorized<T>) {
    return simd::load(source);
  } else {
    return *source;
  }
}

template <class T>
ISONNX_INLINE void store(T* target, Vector<T> x) {
  if constexpr (kIsVectorized<T>) {
    simd::store(target, x);
  } else {
    *target = x;
  }
}

// How a loop body reaches memory: a whole vector, or the first `count` lanes at the end of a row.
struct Whole {
  template <class T>
  ISONNX_INLINE Vector<T> load(const T* source) const {
    return lanes::load(source);
  }
  template <class T>
  ISONNX_INLINE void store(T* target, Vector<T> x) const {
    lanes::store(target, x);
  }
};

struct Part {
  ISONNX_INLINE simd::Floats load(const float* source) const {
    return simd::load_partial(source, count);
  }
  ISONNX_INLINE void store(float* target, simd::Floats x) const {
    simd::store_partial(target, x, count);
  }
  // x, with `filler` in the lanes beyond the row.
  ISONNX_INLINE simd::Floats pad(simd::Floats x, simd::Floats filler) const {
    static constexpr float kPositions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return simd::select(simd::load(kPositions) < static_cast<float>(count), x, filler);
  }

  int count;
};

// Calls body(position, access) for each vector from `first` up to `end`.
template <class T, class Body>
ISONNX_INLINE void for_vectors(size_t first, size_t end, const Body& body) {
  size_t i = first;
  ISONNX_KEEP_ROLLED
  for (; i + kWidth<T> <= end; i += kWidth<T>) body(i, Whole{});
  if constexpr (kIsVectorized<T>) {
    if (i < end) body(i, Part{static_cast<int>(end - i)});
  }
}

// V8 keeps the order that it is given, so in WebAssembly interleaving would only add code.
template <class T>
#ifdef __wasm__
inline constexpr bool kInterleaves = false;
#else
inline constexpr bool kInterleaves = kIsVectorized<T>;
#endif

// For functions that are long chains of dependent operations: takes several vectors at a time, for
// the compiler to interleave. Returns how many elements it has mapped.
template <class T, class Function>
ISONNX_INLINE size_t map_interleaved(const T* source, T* target, size_t length,
                                     const Function& function) {
  constexpr size_t kVectors = 4;
  size_t i = 0;
  ISONNX_KEEP_ROLLED
  for (; i + kVectors * kWidth<T> <= length; i += kVectors * kWidth<T>) {
    Vector<T> values[kVectors];
    ISONNX_UNROLL
    for (size_t j = 0; j < kVectors; ++j) values[j] = function(load(source + i + j * kWidth<T>));
    ISONNX_UNROLL
    for (size_t j = 0; j < kVectors; ++j) store(target + i + j * kWidth<T>, values[j]);
  }
  return i;
}

template <int kCount>
struct Count {
  static constexpr int kValue = kCount;
};

// Calls body(position, access, Count<n>) for groups of n vectors: four while they last, so that a
// body with an inner loop has independent chains, and then single ones.
template <class T, class Body>
ISONNX_INLINE void for_vector_groups(size_t end, const Body& body) {
  size_t i = 0;
  if constexpr (kIsVectorized<T>) {
    for (; i + 4 * kWidth<T> <= end; i += 4 * kWidth<T>) body(i, Whole{}, Count<4>{});
  }
  for_vectors<T>(
      i, end, [&](size_t at, auto access) ISONNX_INLINE_LAMBDA { body(at, access, Count<1>{}); });
}

template <Opcode kOpcode, class Number>
ISONNX_INLINE Number combine(Number a, Number b) {
  return compute<kOpcode>(a, b, b);
}

// The result of combining no elements.
template <Opcode kOpcode, class T>
ISONNX_INLINE T identity() {
  if constexpr (kOpcode == Opcode::kAdd || kOpcode == Opcode::kMul) {
    return kOpcode == Opcode::kMul ? 1 : 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return kOpcode == Opcode::kMax ? -INFINITY : INFINITY;
  } else if constexpr (std::is_signed_v<T>) {
    return kOpcode == Opcode::kMax ? INT64_MIN : INT64_MAX;
  } else {
    return kOpcode == Opcode::kMax ? 0 : UINT64_MAX;
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
