#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ops/packing.h"
#include "ops/quantization/quantize.h"
#include "ops/view.h"

namespace isonnx {

// W or R of a recurrent node: [directions, gates * hidden, depth] of floats, or for
// DynamicQuantizeLSTM [directions, depth, gates * hidden] of bytes.
class GateWeights {
 public:
  GateWeights(const Node& node, size_t input);

  static std::optional<Tensor> pack(const Node& node, size_t input, Kernels& host,
                                    const WeightLayout& layout);

  bool is_quantized() const { return quantized_.has_value(); }
  // Throws unless the rank is right.
  int64_t depth(Context& context) const;
  void expect_sizes(Context& context, int64_t directions, int64_t columns, int64_t depth) const;

  // output = rows * weights + bias, where the bias may be null. Both views are dense matrices.
  // A GRU that resets before its product takes one `gate` of R at a time. Others take all, as 0.
  // Only quantized weights take scratch memory, and need the context's own kernels.
  void project(Context& context, Kernels& kernels, int64_t direction, int64_t gate,
               const View& rows, const void* bias, const View& output) const;

 private:
  struct Quantized {
    DynamicQuantizer quantizer;
    Program rescale;
  };

  void project_bytes(Context& context, int64_t direction, const View& rows, const void* bias,
                     const View& output) const;
  size_t scale_input() const { return input_ == 1 ? 8 : 10; }

  size_t input_;
  WeightInput weights_;
  int64_t parts_;
  std::optional<Quantized> quantized_;
};

}  // namespace isonnx
