#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/problems.h"

namespace isonnx {

// By Gaussian elimination with partial pivoting, which overwrites the matrices.
struct DeterminantProblem {
  int64_t count;
  int64_t size;
  double* matrices;
  double* output;
};

// The positions of the k lowest of keys ^ flip along the middle axis, in order. Of equal keys the
// first comes first. The output is not empty.
struct RankProblem {
  AxisSplit split;
  int64_t k;
  uint64_t flip;
  const uint64_t* keys;
  const float* floats;  // Or else these, each of which stands for its order_key().
  int64_t* positions;   // [outer, k, inner]
};

// Numbers 2i and 2i + 1 come from philox(key, i, stream).
struct RandomProblem {
  uint64_t key;
  uint64_t stream;
  bool is_normal;  // Otherwise they are multiples of 2^-53 in [0, 1).
  int64_t count;
  double* output;
};

// output[i] = values[code i] * scales[i / block]. A byte's first code is in its high half.
struct CodebookProblem {
  int64_t count;
  int64_t block;  // Even.
  const uint8_t* codes;
  const float* values;  // [16]
  const float* scales;
  float* output;  // With room for an even count.
};

// The discrete Fourier transform of each signal, cut or padded with zeros to `length` samples.
// The output is not empty.
struct FourierProblem {
  // [outer, inner, samples, parts], with one part for real numbers and two for complex ones.
  struct Signals {
    void* data;
    Shape shape;
    Strides strides;
  };

  ElementType type;  // float32 or float64
  bool computes_in_float64;
  int64_t length;
  bool is_inverse;
  bool is_onesided;
  Signals input;
  const void* window;  // [length], or null
  Signals output;
};

// A support vector machine for each pair of classes, as libsvm defines them.
struct PairwiseProblem {
  int64_t rows;
  std::span<const int64_t> starts;  // Of each class's vectors, and then their end.
  const double* values;             // [rows, vectors], of the kernel function
  const double* weights;            // [classes - 1, vectors]
  const double* rho;                // [pairs]
  const double* slopes;             // [pairs], or null for no probabilities
  const double* shifts;             // Likewise.
  double* margins;                  // [rows, pairs]
  double* votes;                    // [rows, classes]
  double* probabilities;            // [rows, classes]
};

// output = after(softmax(before(queries * keys, operands...))) * values, in float32, with the bits
// of those steps done one by one. No size is 0.
struct SoftmaxProductProblem {
  struct Operand {
    Matrices matrices;
    ElementType type;
  };

  Shape batch;
  int64_t rows;
  int64_t depth;
  int64_t length;  // Of a row of scores.
  int64_t columns;
  Matrices queries;
  Matrices keys;  // [depth, length]
  Reading key_reading;
  Matrices values;
  Reading value_reading;
  const Program* before;  // Or null.
  std::span<const Operand> operands;
  const Program* after;  // Or null.
  float* output;
};

inline constexpr size_t kMaxRowSteps = 10;

struct RowStep {
  std::shared_ptr<const Program> program;  // Null for a reduction along the row.
  Reduction reduction = Reduction::kSum;
  // Input i is i, and the result of step s is -1 - s.
  std::vector<int64_t> operands;
};

// Takes rows of float32 through several steps. Widths of 1 broadcast.
struct RowGroupProblem {
  struct Input {
    const float* data;
    int64_t width;
    int64_t row_stride;  // The width, or 0 for one row that stands for all.
  };

  int64_t rows;
  std::span<const RowStep> steps;
  std::span<const int64_t> widths;  // Of the steps' results.
  std::span<const Input> inputs;
  float* output;  // The last step's result. It may be the memory of an input of its size.
};

}  // namespace isonnx
