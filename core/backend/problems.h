#pragma once

#include <cstdint>
#include <optional>

#include "backend/narrow_weights.h"
#include "backend/program.h"
#include "base/shapes.h"

// Plain descriptions of work. Pointers are in the memory of the kernels that get them, strides
// count elements, and any size may be 0. Operators have checked the sizes already.
namespace isonnx {

struct StridedInput {
  const void* data;
  ElementType type;
  Strides strides;
};

// The output is dense, and may be the memory of a dense input of the same element size.
struct ElementwiseProblem {
  const Program* program;
  Shape shape;
  InlineVector<StridedInput, kMaxProgramInputs> inputs;
  void* output;
  ElementType output_type;
};

// Source strides may be zero or negative.
struct CopyProblem {
  ElementType type;
  Shape shape;
  const void* source;
  Strides source_strides;
  void* target;
  Strides target_strides;
};

// output[outer][i][inner] = data[outer][indices[i]][inner]. Negative indices count from the end,
// and one out of range is an error.
struct GatherProblem {
  ElementType type;
  AxisSplit split;
  const void* data;
  ElementType index_type;  // int32 or int64
  const void* indices;
  int64_t index_count;
  void* output;
};

// Interpolates along one axis: output[outer][i][inner] is the sum, in ascending t and starting
// from the first product, of weights[i][t] * input[outer][indices[i][t]][inner], without FMA.
struct ResampleProblem {
  ElementType type;  // float32 or float64, the weights too
  AxisSplit split;
  int64_t output_length;
  int64_t taps;
  const int32_t* indices;  // All in range.
  const void* weights;
  const void* input;
  void* output;
};

enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct };

// [outer, length, inner] to [outer, inner]. A product runs in ascending order.
struct ReduceProblem {
  Reduction reduction;
  ElementType type;  // One of the four program types.
  AxisSplit split;
  const void* input;
  void* output;
};

// Along each row of a dense matrix. The output may be the input.
struct SoftmaxProblem {
  ElementType type;  // float32 or float64
  int64_t rows;
  int64_t length;
  bool logarithm;
  const void* input;
  void* output;
};

// Along each row: d = x - mean; r = 1 / sqrt(mean(d * d) + epsilon); y = (d * r) * scale + bias.
// The output may be the input.
struct NormalizeProblem {
  ElementType type;  // float32 or float64
  int64_t rows;
  int64_t length;
  bool centered;  // Otherwise d = x, which is RMS normalization.
  float epsilon;
  const void* input;
  const void* scale;  // [length], or null
  const void* bias;   // [length], or null
  void* output;
  void* means;               // [rows], or null
  void* inverse_deviations;  // [rows], or null
};

// A float32 program that finishes a product's float32 outputs while they are in cache. Its input 0
// is the product after its bias, and input i + 1 is operands[i]. The output counts as one matrix:
// all batches' rows, or all pixels, by columns or channels.
struct Epilogue {
  struct Input {
    const float* data;
    int64_t row_stride;
    int64_t column_stride;  // 0 or 1
  };
  const Program* program = nullptr;
  InlineVector<Input, kMaxProgramInputs - 1> operands;
};

struct Matrices {
  const void* data;
  int64_t row_stride;
  int64_t column_stride;
  Strides batch_strides;

  // The matrix at a row-major position of the batch.
  template <typename Number>
  const Number* at(const Shape& batch, int64_t index) const {
    return static_cast<const Number*>(data) + offset_at(index, batch, batch_strides);
  }
  // Likewise, one of its elements.
  const void* element(ElementType type, const Shape& batch, int64_t index, int64_t row,
                      int64_t column) const {
    const int64_t offset =
        offset_at(index, batch, batch_strides) + row * row_stride + column * column_stride;
    return static_cast<const std::byte*>(data) + offset * static_cast<int64_t>(size_of(type));
  }
};

// output[batch] = a[batch] * b[batch] + bias, for a of [rows, depth] and b of [depth, columns].
struct GemmProblem {
  ElementType type;  // float32, float64, or a 32-bit or 64-bit integer, which wraps
  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Matrices a;
  Matrices b;
  bool b_is_packed = false;    // float32 only. Of b's strides, only the batch strides then count.
  const void* bias = nullptr;  // [columns]
  void* output;                // Dense.
  Epilogue epilogue;
  bool b_is_finite = false;  // Or else it is not known.
  // These two are for float32 on the host: the first if b is not packed, and the second if it is.
  Reading b_reading;
  std::optional<NarrowWeights> b_narrowing;
};

// Quantized weights are packed in panels of this many columns, for all providers alike. A matrix
// is [panels, words, kWordPanel] of uint32, padded with zeros. A word holds consecutive unsigned
// codes of one column, the first in its lowest bits.
inline constexpr int64_t kWordPanel = 16;

// output[batch] = (a[batch] - a_zero) * (b[batch] - b_zero), from bytes to int32, exactly.
struct IntegerGemmProblem {
  struct Side {
    ElementType type;  // int8 or uint8
    Matrices values;
    // Null for none. A's may vary by row and b's by column; the other stride is 0.
    Matrices zero_points;
  };
  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Side a;
  Side b;
  void* output;  // int32
  // Then b is one matrix in word panels, whose codes are uint8 values, or int8 values plus 128.
  bool b_is_packed = false;
  // With a program, the sums are converted to float32 for it, and the output holds this type.
  Epilogue epilogue;
  ElementType epilogue_type = ElementType::kFloat32;
};

// output = a * w + bias, with w[k][n] = (code[k][n] - zero_points[k / block][n]) * scales[same].
// With `quantizes_a`, each row's block of a has step = max|a| / 127 and becomes the integers
// q = round(a / step), clamped to [-127, 127], with 0 for NaN. The chain then has one link for each
// block: float32(sum of q * (code - zero_point)) times (step * scale).
struct BlockGemmProblem {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t block;  // A multiple of 16. The codes are padded to whole blocks.
  int bits;       // 2, 4 or 8
  bool quantizes_a = false;
  const float* a;              // Dense.
  const uint32_t* codes;       // In word panels.
  const float* scales;         // [panels, blocks, kWordPanel]
  const uint8_t* zero_points;  // Likewise, or null for 2^(bits - 1).
  const float* bias = nullptr;
  float* output;
  Epilogue epilogue;
  // On the host alone, and for 4 bits: the 16 numbers that stand for code - zero point.
  const float* values = nullptr;
};

// Tap t of output o reads the input at o * stride + t * dilation - pad_begin.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
};

// Problems with fewer spatial axes leave the first ones at their defaults.
struct Window {
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
};

// Input and output are [images, depth, height, width, channels].
// Each group's weights are a matrix of [taps * its input channels, its output channels], packed
// for float32 and row-major otherwise. Depthwise weights are [taps, channels] instead.
// When `transposed`, tap t of input i reaches the output at i * stride + t * dilation - pad_begin,
// and taps that reach an output from no input are not part of its chain.
struct ConvProblem {
  ElementType type;  // float32, float64 or int32
  bool transposed = false;
  int64_t images;
  int64_t groups;
  int64_t input_channels;  // Of all groups together, as are the output channels.
  int64_t output_channels;
  Window window;
  const void* input;
  const void* weights;
  bool weights_are_finite = false;  // Or else it is not known.
  const void* bias = nullptr;       // [output_channels]
  void* output;
  Epilogue epilogue;

  constexpr bool is_depthwise() const {
    return groups > 1 && groups == input_channels && groups == output_channels;
  }
};

enum class Pooling : uint8_t { kMax, kAverage, kAverageWithPadding };

// Laid out as a convolution. An average adds its taps in row-major order from +0, then divides.
struct PoolProblem {
  Pooling pooling;
  ElementType type;  // float32 or float64
  int64_t images;
  int64_t channels;
  Window window;
  const void* input;
  void* output;
};

}  // namespace isonnx
