#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ops/attention/attend.h"
#include "ops/inference.h"

// What the attention operators share in reading their nodes.
namespace isonnx {

// [batch, length, heads * size] as [batch, heads, length, size].
View split_heads(const View& packed, int64_t heads, const char* what);

// Makes output 0 as [batch, queries, heads * width], and points problem.output to it.
void make_packed_output(Context& context, AttentionProblem& problem);
// Makes an output for problem.scores, if the node has it.
void make_scores_output(Context& context, size_t index, ScoreStage stage,
                        AttentionProblem& problem);

// The same for shape rules.
struct HeadSizes {
  // Each is [batch, heads, length, size].
  Sizes query;
  Sizes key;
  Sizes value;

  Sizes packed_output(Inference& at) const {
    return {query[0], query[2], at.product(query[1], value[3])};
  }
  Sizes scores() const { return {query[0], query[1], query[2], key[2]}; }
};
Sizes split_heads(Inference& at, const Sizes& packed, int64_t heads);
// The fresh tokens of [..., length, size] behind those of an input that the node may lack.
Sizes after_past(Inference& at, size_t past_input, Sizes fresh);

// The attribute `scale` of ONNX Runtime's operators, where 0 stands for the default.
std::optional<float> optional_scale(const Node& node);

// Throw UNSUPPORTED if the node sets the integer attribute, or has the input.
void refuse_flag(const Node& node, std::string_view attribute);
void refuse_input(const Node& node, size_t index, std::string_view name);

}  // namespace isonnx
