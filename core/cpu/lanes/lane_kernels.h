// The inner loops of all that is not a dot product. They run on one thread and never throw.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/problems.h"
#include "cpu/lanes/machine_code.h"
#include "simd/target.h"

namespace isonnx {

struct RandomProblem;

inline constexpr size_t kPartialSums = 32;
inline constexpr size_t kSumChunk = 65536;
// The widest strip that reduce_columns takes.
inline constexpr size_t kStripBytes = 1024;

// Strides count elements. Source and target do not overlap.
struct StridedCopy {
  const void* source;
  ptrdiff_t source_row_stride;
  ptrdiff_t source_column_stride;
  void* target;
  ptrdiff_t target_row_stride;
  ptrdiff_t target_column_stride;
  size_t rows;
  size_t columns;
};

// The loops for one program type. The last four are null for integers.
struct TypeKernels {
  size_t element_bytes;
  size_t block;  // The elements that the machine takes at a time.

  // False after a division by zero.
  bool (*run_machine)(MachineTask& task);
  // These two take a mean for a sum, and at most kSumChunk elements for each result.
  void (*reduce_rows)(Reduction reduction, const void* input, size_t rows, size_t length,
                      void* output);
  void (*reduce_columns)(Reduction reduction, const void* input, size_t row_stride, size_t length,
                         size_t width, void* output);

  void (*softmax)(const SoftmaxProblem& problem, size_t first_row, size_t end_row);
  void (*normalize)(const NormalizeProblem& problem, size_t first_row, size_t end_row);
  // These two count the output's pixels, or its [outer][i] pairs.
  void (*pool)(const PoolProblem& problem, size_t first, size_t end);
  void (*resample)(const ResampleProblem& problem, size_t first, size_t end);
};

struct LaneKernels {
  TypeKernels floats;
  const TypeKernels* wide;  // For float64, int64 and uint64.

  // Between float32 and the common narrow types. They return how many elements they converted,
  // which is a whole number of vectors, or 0 for other types.
  size_t (*widen)(ElementType type, const void* source, float* target, size_t count);
  size_t (*narrow)(ElementType type, const float* source, void* target, size_t count);
  // Likewise, for the common pairs with a type of 64 bits.
  size_t (*convert_wide)(ElementType from, const void* source, ElementType to, void* target,
                         size_t count);

  // a = opcode(a, b), for whole blocks. An opcode of one argument reads b, but makes no use of it.
  bool (*apply_to_floats)(Opcode opcode, float* a, const float* b, size_t count);

  void (*copy_bytes)(const StridedCopy& copy);
  // For any elements of four bytes.
  void (*copy_words)(const StridedCopy& copy);
  // Row i of the target is row rows[i] of the source.
  void (*gather_words)(const void* source, const size_t* rows, size_t count, size_t width,
                       void* target);

  void (*draw)(const RandomProblem& problem, int64_t first_pair, int64_t end_pair);
};

ISONNX_INLINE const TypeKernels& kernels_for(const LaneKernels& lanes, ElementType type) {
  if (type == ElementType::kFloat32) return lanes.floats;
  return lanes.wide[type == ElementType::kFloat64 ? 0 : (type == ElementType::kInt64 ? 1 : 2)];
}

}  // namespace isonnx
