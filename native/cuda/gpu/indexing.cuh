#pragma once

#include <algorithm>
#include <cstdint>

#include "gpu/launch.cuh"

namespace isonnx::cuda {

// Neighbouring elements that one instruction can load or store.
template <class T, int kLength>
struct alignas(sizeof(T) * kLength < 16 ? sizeof(T) * kLength : 16) Run {
  T items[kLength];

  ISONNX_DEVICE T& operator[](int index) { return items[index]; }
  ISONNX_DEVICE const T& operator[](int index) const { return items[index]; }

  static ISONNX_DEVICE Run of(T value) {
    Run run;
#pragma unroll
    for (int i = 0; i < kLength; ++i) run[i] = value;
    return run;
  }
  static ISONNX_DEVICE Run load(const T* source) { return *reinterpret_cast<const Run*>(source); }
  ISONNX_DEVICE void store(T* target) const { *reinterpret_cast<Run*>(target) = *this; }
};

inline bool is_aligned(const void* pointer, size_t bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

inline bool are_multiples(std::span<const int64_t> values, int64_t factor) {
  return std::ranges::all_of(values, [&](int64_t value) { return value % factor == 0; });
}

// Removes the innermost coordinate, of an axis of `size`, from a row-major index and returns it.
ISONNX_DEVICE int64_t take_coordinate(int64_t& index, int64_t size) {
  const auto rest =
      static_cast<int64_t>(static_cast<uint64_t>(index) / static_cast<uint64_t>(size));
  const int64_t coordinate = index - rest * size;
  index = rest;
  return coordinate;
}

// A Shape or Strides whose unused items are zero, so that equal problems have equal parameters.
struct AxisList {
  int64_t items[kMaxRank];

  static AxisList of(const Shape& values) {
    AxisList list{};
    std::ranges::copy(values, list.items);
    return list;
  }
  ISONNX_DEVICE int64_t operator[](int axis) const { return items[axis]; }
};

// Maps a row-major index to an offset.
struct Walk {
  int64_t rank;
  AxisList sizes;
  AxisList strides;

  static Walk of(Shape shape, Strides strides) {
    Strides* const lists[] = {&strides};
    merge_axes(shape, lists);
    return {static_cast<int64_t>(shape.size()), AxisList::of(shape), AxisList::of(strides)};
  }

  ISONNX_DEVICE int64_t offset_at(int64_t index) const {
    int64_t offset = 0;
#pragma unroll 1
    for (int axis = static_cast<int>(rank) - 1; axis > 0; --axis) {
      offset += take_coordinate(index, sizes[axis]) * strides[axis];
    }
    return offset + index * strides[0];
  }
};

// Divides numbers below 2^31 by a multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  uint32_t value;
  uint32_t multiplier;
  uint32_t shift;

  static Divisor of(int64_t divisor) {
    const auto value = static_cast<uint32_t>(std::max<int64_t>(divisor, 1));
    uint32_t shift = 0;
    while ((uint64_t{1} << shift) < value) ++shift;
    const uint64_t excess = (uint64_t{1} << shift) - value;
    return {value, static_cast<uint32_t>((excess << 32) / value + 1), shift};
  }

  // As take_coordinate().
  ISONNX_DEVICE uint32_t take(uint32_t& index) const {
    const uint32_t rest = (__umulhi(index, multiplier) + index) >> shift;
    const uint32_t coordinate = index - rest * value;
    index = rest;
    return coordinate;
  }
};

}  // namespace isonnx::cuda
