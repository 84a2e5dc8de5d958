#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/narrow_weights.h"

// The inner loops of the products. They work on blocks that the code in cpu/ has cut to fit the
// caches.
namespace isonnx {

// Bounds for the results, which are never -0. A NaN stays.
struct Bounds {
  float low;
  float high;
};

// c = a * b, for a whose rows each lie in `segments` pieces, as a convolution's do.
// Whole vectors of b are read, even where they reach beyond the last column.
struct Product {
  static constexpr int kMaxRows = 240;

  int rows;
  int columns;
  int segments;
  int segment_length;
  const float* const* a;  // [segments, rows]
  const float* b;
  ptrdiff_t b_row_stride;
  ptrdiff_t b_panel_stride;  // From one DotKernels::panel_width columns to the next.
  // The packed panel that the next product starts with. Null if b is in cache already.
  const float* next_b;
  // Unless this is 0, b is a copy, and for its panel i the one at next_b + i * this is fetched.
  ptrdiff_t next_b_panel_stride;
  float* c;
  ptrdiff_t c_row_stride;
  bool resumes;       // The chains go on from c.
  bool finishes;      // The chains end here, with + 0 and the bias.
  const float* bias;  // Or null.
  // A matrix with c's row stride, which is read right after the product. Or null.
  const float* next_operand;
  bool skips_zeros;      // Allowed if b is packed and finite, and there are at most kMaxRows.
  const Bounds* bounds;  // Null unless the chains end here, and are to be bounded.
};

// Fills the target's rows up to a whole number of vectors, with zeros.
struct MatrixCopy {
  int rows;
  int columns;
  const void* source;
  ptrdiff_t source_row_stride;
  ptrdiff_t source_column_stride;
  float* target;
  ptrdiff_t target_row_stride;
  Reading reading;
};

// c = a * b + 0 for a few rows, and for a few such products at once. No size is 0.
struct ThinProduct {
  static constexpr int kMaxRows = 8;
  static constexpr int kMaxMatrices = 4;
  static constexpr int kStep = 16;  // The length of b's dense lines is a multiple of this.

  struct Operands {
    const float* a;
    const void* b;
    float* c;
  };
  bool has_dense_columns;  // Then there is one product. Otherwise b's rows are dense.
  int rows;
  int columns;
  ptrdiff_t depth;
  ptrdiff_t a_row_stride;
  ptrdiff_t b_stride;  // From one dense line to the next.
  ptrdiff_t c_row_stride;
  Reading reading;
  int count;
  Operands matrices[kMaxMatrices];
};

// Some columns of narrow weights, from the start of a panel.
struct NarrowPanels {
  const uint32_t* words;
  ptrdiff_t depth;
  int columns;
  NarrowWeights form;
};

// For as many rows as a ThinProduct has.
struct NarrowProduct {
  int rows;
  const float* a;
  ptrdiff_t a_row_stride;
  NarrowPanels b;
  const float* bias;
  float* c;
  ptrdiff_t c_row_stride;
};

// A line of a depthwise convolution, whose pixels are computed kPixels at a time.
struct DepthwiseLine {
  static constexpr int kPixels = 8;

  // Neighbouring taps along the line. Tap t of pixel p reads inputs[p * stride + t], and there are
  // inputs for whole groups of pixels.
  struct Run {
    const float* const* inputs;
    const float* weights;  // [taps, channels]
  };
  const Run* runs;
  int run_count;
  int taps;    // Of each run: 1, 3, 5 or 7.
  int stride;  // 1, or with 3 or 5 taps also 2.
  int pixels;
  ptrdiff_t channels;  // At least one vector.
  const float* bias;
  const Bounds* bounds;  // Or null.
  float* output;
  ptrdiff_t output_stride;  // From one pixel to the next.
};

// Chains whose lanes are neighbouring pixels, for convolutions with too few channels to fill them:
// c[row][p] is the chain over k of weights[k][row] * input[links[k].input + p], with + 0 and the
// bias. It may read and write up to kSlack more pixels.
struct PlanarProduct {
  static constexpr int kSlack = 128;

  struct Link {
    int32_t input;
    int32_t weights;
  };
  int rows;
  int pixels;
  const Link* links;
  int link_count;
  const float* input;
  const float* weights;  // The rows' are adjacent.
  const float* bias;
  float* c;
  ptrdiff_t c_row_stride;
};

// One pixel of any depthwise convolution.
struct DepthwisePixel {
  struct Tap {
    const float* input;
    const float* weights;
  };
  const Tap* taps;
  ptrdiff_t tap_count;
  ptrdiff_t channels;
  const float* bias;
  float* output;
};

// One strip of columns of a float64 product, whose chains multiply and then add.
struct DoubleProduct {
  int rows;
  int columns;  // At most the strip's width, which is half of DotKernels::panel_width.
  ptrdiff_t depth;
  const double* a;
  ptrdiff_t a_row_stride;
  ptrdiff_t a_column_stride;
  const double* b;  // With whole rows of the strip's width.
  ptrdiff_t b_row_stride;
  const double* bias;
  double* c;
  ptrdiff_t c_row_stride;
};

// An int8 or uint8 matrix. Exclusive or with `flip` makes its bytes and zero points unsigned.
struct ByteMatrix {
  const uint8_t* values;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;
  const uint8_t* zero_points;
  ptrdiff_t zero_point_stride;
  uint8_t flip;
};

// Rows of activations, laid out for the dot instructions. Products that share rows make them once.
struct PreparedRows {
  // Of uint32. There is a row more than the product has.
  static constexpr size_t size_of_row(size_t depth) { return depth / 2 + depth / 8 + 48; }

  uint32_t* memory;
  bool are_ready;
};

// c = (a - its zero points) * (b - its zero points), with b's values in word panels.
struct IntegerProduct {
  int rows;
  int columns;
  ptrdiff_t depth;
  ByteMatrix a;
  ByteMatrix b;
  const uint32_t* b_words;
  PreparedRows prepared;
  int32_t* c;
  ptrdiff_t c_row_stride;
  bool converts_to_float;
};

// Some columns of a BlockGemmProblem's weights, from the start of a panel.
struct BlockWeights {
  int columns;
  int bits;
  ptrdiff_t block;
  ptrdiff_t blocks;
  const uint32_t* codes;
  const float* scales;
  const uint8_t* zero_points;
  const float* values;
};

struct BlockProduct {
  int rows;
  ptrdiff_t depth;
  const float* a;
  BlockWeights b;
  PreparedRows prepared;
  const float* bias;
  float* c;
  ptrdiff_t c_row_stride;
};

struct DotKernels {
  int lanes;
  int panel_width;
  void (*multiply)(const Product& product);
  void (*copy_matrix)(const MatrixCopy& copy);
  // These two are null where multiply() emulates an FMA, which gains nothing from them.
  void (*multiply_thin)(const ThinProduct& product);
  void (*multiply_narrow)(const NarrowProduct& product);
  // Rows from `first` on, as panels of panel_width. Both counts are even.
  void (*widen)(const NarrowPanels& b, ptrdiff_t first, int rows, float* panels);
  void (*multiply_planes)(const PlanarProduct& product);
  void (*depthwise_line)(const DepthwiseLine& line);
  void (*depthwise_pixel)(const DepthwisePixel& pixel);
  void (*multiply_doubles)(const DoubleProduct& product);

  void (*pack_bytes)(const ByteMatrix& b, ptrdiff_t depth, int columns, uint32_t* words);
  void (*multiply_integers)(const IntegerProduct& product);
  // Rows from `first` on, as panels of panel_width. Both counts are multiples of 16.
  void (*dequantize)(const BlockWeights& weights, ptrdiff_t first, int rows, float* panels);
  // For one row, of a depth that is a multiple of 16.
  void (*multiply_row_by_blocks)(const BlockProduct& product);
  // Quantizes the rows.
  void (*multiply_blocks)(const BlockProduct& product);
};

}  // namespace isonnx
