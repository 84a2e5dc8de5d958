// Reductions. Sums keep the order of docs/numerics.md: element i goes to partial sum i mod 32, and
// the partial sums fold by halves. A partial sum is never -0, so adding +0 to it changes nothing.
#pragma once

#include "cpu/lanes/lane_kernels.h"
#include "cpu/lanes/rows.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

inline constexpr auto kUnchanged = [](auto x) ISONNX_INLINE_LAMBDA { return x; };

template <Opcode kOpcode>
inline constexpr auto kCombine = [](auto a, auto b)
                                     ISONNX_INLINE_LAMBDA { return combine<kOpcode>(a, b); };

template <class T, class Merge>
ISONNX_INLINE T fold_partials(T* partials, const Merge& merge) {
  ISONNX_UNROLL
  for (size_t half = kPartialSums / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) partials[i] = merge(partials[i], partials[i + half]);
  }
  return partials[0];
}

// Merges term(element) over a row of at most kSumChunk elements.
template <class T, class Merge, class Term>
ISONNX_INLINE T fold_row(const T* row, size_t length, T start, const Merge& merge,
                         const Term& term) {
  constexpr size_t kVectors = kPartialSums / kWidth<T>;
  Vector<T> partials[kVectors];
  for (Vector<T>& partial : partials) partial = start;
  if constexpr (kIsVectorized<T>) {
    for (const T* end = row + length / kPartialSums * kPartialSums; row < end;
         row += kPartialSums) {
      ISONNX_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        partials[j] = merge(partials[j], term(load(row + j * kWidth<T>)));
      }
    }
    const size_t whole = length % kPartialSums / kWidth<T>;
    const Part part{static_cast<int>(length % kWidth<T>)};
    Vector<T> rest = start;
    if (part.count != 0) rest = part.pad(term(part.load(row + whole * kWidth<T>)), start);
    ISONNX_UNROLL
    for (size_t j = 0; j < kVectors; ++j) {
      partials[j] = merge(partials[j], j < whole ? term(load(row + j * kWidth<T>)) : rest);
      if (j == whole) break;
    }
    ISONNX_UNROLL
    for (size_t half = kVectors / 2; half > 0; half /= 2) {
      ISONNX_UNROLL
      for (size_t j = 0; j < half; ++j) partials[j] = merge(partials[j], partials[j + half]);
    }
    return simd::fold_by_halves(partials[0], merge);
  } else {
    for (; length >= kPartialSums; length -= kPartialSums, row += kPartialSums) {
      for (size_t i = 0; i < kPartialSums; ++i) partials[i] = merge(partials[i], term(row[i]));
    }
    ISONNX_KEEP_ROLLED
    for (size_t i = 0; i < length; ++i) partials[i] = merge(partials[i], term(row[i]));
    return fold_partials(partials, merge);
  }
}

// The sum of term(element) over a row of any length.
template <class T, class Term>
[[gnu::noinline]] T sum_row(const T* row, size_t length, Term term) {
  constexpr auto add = kCombine<Opcode::kAdd>;
  if (length <= kSumChunk) [[likely]]
    return fold_row(row, length, T{0}, add, term);
  T partials[kPartialSums] = {};
  for (size_t chunk = 0; chunk * kSumChunk < length; ++chunk) {
    const size_t first = chunk * kSumChunk;
    partials[chunk % kPartialSums] +=
        sum_row(row + first, smaller(kSumChunk, length - first), term);
  }
  return fold_partials(partials, add);
}

// Combines `count` rows of the source, in order, into the target. A fresh target counts as the
// identity, whatever it holds.
template <Opcode kOpcode, class T>
[[gnu::noinline]] void accumulate_rows(T* target, bool is_fresh, const T* source, size_t stride,
                                       size_t count, size_t width) {
  for_vector_groups<T>(width, [&](size_t at, auto access, auto group) ISONNX_INLINE_LAMBDA {
    Vector<T> results[group.kValue];
    ISONNX_UNROLL
    for (int j = 0; j < group.kValue; ++j) {
      results[j] = identity<kOpcode, T>();
      if (!is_fresh) results[j] = access.load(target + at + j * kWidth<T>);
    }
    ISONNX_KEEP_ROLLED
    for (size_t row = 0; row < count; ++row) {
      const T* values = source + row * stride + at;
      ISONNX_UNROLL
      for (int j = 0; j < group.kValue; ++j) {
        results[j] = combine<kOpcode>(results[j], access.load(values + j * kWidth<T>));
      }
    }
    ISONNX_UNROLL
    for (int j = 0; j < group.kValue; ++j) access.store(target + at + j * kWidth<T>, results[j]);
  });
}

// The partial results are 32 rows. When the input's rows are adjacent too, 32 of them make one long
// row, so that vectors stay full however narrow the rows are.
template <Opcode kOpcode, class T>
void fold_columns(const T* input, size_t stride, size_t length, size_t width, T* output) {
  constexpr size_t kRoundsAtOnce = 8;  // As many streams as a cache set has ways.
  alignas(64) T partials[kPartialSums * kStripBytes / sizeof(T)];
  const size_t round_stride = kPartialSums * stride;
  for (size_t first = 0; first < length; first += kRoundsAtOnce * kPartialSums) {
    const size_t rows = smaller(length - first, kRoundsAtOnce * kPartialSums);
    const size_t rounds = rows / kPartialSums;
    const size_t longer = rows % kPartialSums;  // This many partial results take one more row.
    for (size_t i = 0; i < smaller(rows, kPartialSums);) {
      const size_t together = stride != width ? 1 : (i < longer ? longer : kPartialSums - i);
      accumulate_rows<kOpcode>(partials + i * width, first == 0, input + (first + i) * stride,
                               round_stride, rounds + (i < longer), together * width);
      i += together;
    }
  }
  size_t used = smaller(length, kPartialSums);
  for (size_t half = kPartialSums / 2; half > 0; half /= 2) {
    if (used <= half) continue;
    accumulate_rows<kOpcode>(partials, false, partials + half * width, 0, 1, (used - half) * width);
    used = half;
  }
  accumulate_rows<kOpcode>(output, true, partials, 0, used, width);
}

template <Opcode kOpcode, class T>
void fold_rows(const T* input, size_t rows, size_t length, T* output) {
  for (size_t row = 0; row < rows; ++row, input += length) {
    output[row] = fold_row(input, length, identity<kOpcode, T>(), kCombine<kOpcode>, kUnchanged);
  }
}

template <class T>
void reduce_rows(Reduction reduction, const void* input, size_t rows, size_t length, void* output) {
  const T* source = static_cast<const T*>(input);
  T* target = static_cast<T*>(output);
  switch (reduction) {
    case Reduction::kMax: return fold_rows<Opcode::kMax>(source, rows, length, target);
    case Reduction::kMin: return fold_rows<Opcode::kMin>(source, rows, length, target);
    case Reduction::kProduct:
      for (size_t row = 0; row < rows; ++row) {
        T product = 1;
        for (size_t i = 0; i < length; ++i) product = combine<Opcode::kMul>(product, *source++);
        target[row] = product;
      }
      return;
    default: return fold_rows<Opcode::kAdd>(source, rows, length, target);
  }
}

template <class T>
void reduce_columns(Reduction reduction, const void* input, size_t stride, size_t length,
                    size_t width, void* output) {
  const T* source = static_cast<const T*>(input);
  T* target = static_cast<T*>(output);
  switch (reduction) {
    case Reduction::kMax: return fold_columns<Opcode::kMax>(source, stride, length, width, target);
    case Reduction::kMin: return fold_columns<Opcode::kMin>(source, stride, length, width, target);
    case Reduction::kProduct:
      return accumulate_rows<Opcode::kMul>(target, true, source, stride, length, width);
    default: return fold_columns<Opcode::kAdd>(source, stride, length, width, target);
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
