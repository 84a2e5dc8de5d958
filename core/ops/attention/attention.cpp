// ONNX's Attention.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/attention/operands.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

Attention::Settings settings_of(const Node& node) {
  using enum ElementType;
  const auto precision = node.attribute_or<int64_t>("softmax_precision", 1);
  const auto names = [&](ElementType type) { return precision == static_cast<int64_t>(type); };
  if (!names(kFloat32) && !names(kFloat64) && !names(kFloat16) && !names(kBFloat16)) {
    fail(ErrorCode::kInvalidModel, "softmax_precision must name a float type, but is ", precision);
  }
  const bool is_wide =
      names(kFloat64) || node.input_type(kQuery) == kFloat64 || node.input_type(kValue) == kFloat64;
  Attention::Settings settings = {.type = is_wide ? kFloat64 : kFloat32,
                                  .softcap = node.attribute<float>("softcap"),
                                  .is_causal = node.flag("is_causal")};
  if (const auto* scale = node.find_attribute<float>("scale")) settings.scale = *scale;
  return settings;
}

View heads_of(const Tensor& tensor, int64_t heads, const char* what) {
  if (tensor.rank() == 3) return split_heads(tensor, heads, what);
  expect_rank(tensor.shape(), 4, what);
  return tensor;
}

const int64_t* key_counts(Context& context, const Shape& keys) {
  if (!context.has_input(kKeyCounts)) return nullptr;
  const Tensor& counts = context.host_input(kKeyCounts);
  expect_shape(counts.shape(), {keys[0]}, "nonpad_kv_seqlen");
  return counts.data<int64_t>();
}

Operator make_attention(const Node& node) {
  const int64_t mode = node.attribute<int64_t>("qk_matmul_output_mode");
  if (mode < 0 || mode > 3) {
    fail(ErrorCode::kInvalidModel, "qk_matmul_output_mode must be from 0 to 3, not ", mode);
  }
  return [attention = Attention(settings_of(node)), stage = static_cast<ScoreStage>(mode),
          heads = node.attribute_or<int64_t>("q_num_heads", 0),
          key_heads = node.attribute_or<int64_t>("kv_num_heads", 0)](Context& context) {
    const View fresh_keys = heads_of(context.input(kKey), key_heads, "K");
    const Cache keys(context, kPastKey, 1, fresh_keys);
    const Cache values(context, kPastValue, 2, heads_of(context.input(kValue), key_heads, "V"));
    AttentionProblem problem{heads_of(context.input(kQuery), heads, "Q"), keys.tokens(),
                             values.tokens()};
    if (context.input_shape(kQuery).size() == 3) {
      make_packed_output(context, problem);
    } else {
      const Shape& query = problem.query.shape;
      problem.output = context.output(0, {query[0], query[1], query[2], problem.value.shape[3]});
    }
    make_scores_output(context, 3, stage, problem);

    const int64_t total = problem.key.shape[2];
    int64_t covered = total;
    if (context.has_input(kMask)) {
      View& mask = problem.bias.emplace(context.input(kMask));
      if (!mask.shape.empty()) covered = std::min(total, mask.shape.back());
      while (mask.shape.size() < 4) mask = mask.repeated(0, 1);
    }
    const int64_t* counts = key_counts(context, problem.key.shape);
    attention.run(context, problem, [&](int64_t sequence) {
      const int64_t past = total - fresh_keys.shape[2];
      if (counts == nullptr) return Extent{covered, past};
      const int64_t count = std::clamp<int64_t>(counts[sequence], 0, total);
      // In a cache that the caller keeps, the queries are those of the last valid keys.
      return Extent{std::min(count, covered),
                    context.has_input(kPastKey) ? past : count - problem.query.shape[2]};
    });
  };
}

MaybeSizes attention_shapes(Inference& at) {
  const auto by_head = [&](Input input, std::string_view heads) {
    const Sizes* shape = at.shape(input);
    if (shape == nullptr || shape->size() != 3) return at.shape(input, 4);
    return split_heads(at, *shape, at.node.attribute<int64_t>(heads));
  };
  const HeadSizes heads{by_head(kQuery, "q_num_heads"),
                        after_past(at, kPastKey, by_head(kKey, "kv_num_heads")),
                        after_past(at, kPastValue, by_head(kValue, "kv_num_heads"))};
  at.set_shape(1, heads.key);
  at.set_shape(2, heads.value);
  at.set_shape(3, heads.scores());
  const Sizes* query = at.shape(kQuery);
  if (query == nullptr) return std::nullopt;
  if (query->size() == 3) return heads.packed_output(at);
  return with_axis_replaced(heads.query, 3, {heads.value[3]});
}

constexpr OperatorDef kOperators[] = {
    {.name = "Attention", .shape = attention_shapes, .traits = kPortable, .make = make_attention},
};

}  // namespace

OperatorTable attention_operators() { return kOperators; }

}  // namespace isonnx
