#include "ops/attention/operands.h"

#include "ops/arguments.h"

namespace isonnx {

View split_heads(const View& packed, int64_t heads, const char* what) {
  expect_rank(packed.shape, 3, what);
  if (heads <= 0 || packed.shape[2] % heads != 0) {
    fail(ErrorCode::kShapeMismatch, what, ", of shape ", packed.shape, ", cannot be split into ",
         heads, " heads");
  }
  return packed.split(2, heads, packed.shape[2] / heads).swapped(1, 2);
}

void make_packed_output(Context& context, AttentionProblem& problem) {
  const Shape& query = problem.query.shape;
  const int64_t width = problem.value.shape[3];
  const Tensor& y = context.output(0, {query[0], query[2], checked_multiply(query[1], width)});
  problem.output = View(y, {query[0], query[2], query[1], width}).swapped(1, 2);
}

void make_scores_output(Context& context, size_t index, ScoreStage stage,
                        AttentionProblem& problem) {
  if (!context.has_output(index)) return;
  const Shape& query = problem.query.shape;
  problem.scores = context.output(index, {query[0], query[1], query[2], problem.key.shape[2]});
  problem.stage = stage;
}

Sizes split_heads(Inference& at, const Sizes& packed, int64_t heads) {
  return {packed[0], {heads}, packed[1], at.quotient(packed[2], {heads})};
}

Sizes after_past(Inference& at, size_t past_input, Sizes fresh) {
  Size& length = fresh[fresh.size() - 2];
  if (at.node.has_input(past_input)) length = at.sum(at.size(past_input, -2), length);
  return fresh;
}

std::optional<float> optional_scale(const Node& node) {
  const float scale = node.attribute<float>("scale");
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

void refuse_flag(const Node& node, std::string_view attribute) {
  if (!node.flag(attribute)) return;
  fail(ErrorCode::kUnsupported, "attribute '", attribute, "' is ",
       node.attribute<int64_t>(attribute), ", but only 0 is supported");
}

void refuse_input(const Node& node, size_t index, std::string_view name) {
  if (node.has_input(index)) fail(ErrorCode::kUnsupported, "input '", name, "' is not supported");
}

}  // namespace isonnx
