#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ops/attention/attend.h"

// What the attention operators share in reading their nodes.
namespace isonnx {

// [batch, length, heads * size] as [batch, heads, length, size].
View split_heads(const View& packed, int64_t heads, const char* what);

// Makes output 0 as [batch, queries, heads * width], and points problem.output to it.
void make_packed_output(Context& context, AttentionProblem& problem);
// Makes an output for problem.scores, if the node has it.
void make_scores_output(Context& context, size_t index, ScoreStage stage,
                        AttentionProblem& problem);

// The attribute `scale` of ONNX Runtime's operators, where 0 stands for the default.
std::optional<float> optional_scale(const Node& node);

// Throw UNSUPPORTED if the node sets the integer attribute, or has the input.
void refuse_flag(const Node& node, std::string_view attribute);
void refuse_input(const Node& node, size_t index, std::string_view name);

}  // namespace isonnx
