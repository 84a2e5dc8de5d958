#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/attention/operands.h"
#include "ops/attention/padding_mask.h"

namespace isonnx {

// What MultiHeadAttention, Attention and QAttention do once they have their heads.
class MaskedAttention {
 public:
  MaskedAttention(const Node& node, size_t mask_input, size_t bias_input)
      : attention_({.scale = optional_scale(node),
                    .is_causal = node.flag("unidirectional"),
                    .last_query_sees_all = true}),
        mask_(node, mask_input, bias_input),
        heads_(node.attribute<int64_t>("num_heads")) {}

  int64_t heads() const { return heads_; }

  void run(Context& context, AttentionProblem& problem, int64_t past) const {
    const Tensor bias = mask_.add_to(context, problem);
    make_packed_output(context, problem);
    make_scores_output(context, 3, ScoreStage::kMasked, problem);
    attention_.run(context, problem, [&](int64_t) { return Extent{problem.key.shape[2], past}; });
  }

 private:
  Attention attention_;
  PaddingMask mask_;
  int64_t heads_;
};

}  // namespace isonnx
