#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/attention/attend.h"

namespace isonnx {

// The int32 masks of ONNX Runtime's attention operators, which add `mask_filter_value` to the
// scores of padding. They come in these shapes:
//
//   [batch, keys], [batch, queries, keys]   0 marks padding.
//   [batch, 1, n, n]                        Likewise, for positions up to n.
//   [batch], [3 * batch + 2]                Starts with where each sequence ends.
//   [2 * batch]                             The ends, and then the starts.
class PaddingMask {
 public:
  // The inputs that hold the mask and attention_bias. The node may lack either.
  PaddingMask(const Node& node, size_t mask_input, size_t bias_input);

  // Points problem.bias to the sum of both, which lives as long as the result.
  [[nodiscard]] Tensor add_to(Context& context, AttentionProblem& problem) const;

 private:
  size_t mask_input_;
  size_t bias_input_;
  Program combine_;
};

}  // namespace isonnx
