// ONNX Runtime's GroupQueryAttention.
#include <algorithm>
#include <span>

#include "ops/arguments.h"
#include "ops/attention/cache.h"
#include "ops/attention/operands.h"
#include "ops/attention/rotary.h"
#include "ops/definition.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// clang-format off
enum Input : uint8_t {
  kQuery, kKey, kValue, kPastKey, kPastValue, kLastPositions, kTotalLength, kCosines, kSines,
  kPositions, kBias, kSinks, kKeyScale, kValueScale, kQueryNorm, kKeyNorm,
};
// clang-format on

// Where the fresh tokens lie in each sequence. Shorter sequences are padded on the right.
class Lengths {
 public:
  Lengths(Context& context, const View& fresh_keys)
      : count_(fresh_keys.shape[2]),
        total_(scalar_integer(context.host_input(kTotalLength), "total_sequence_length")),
        last_positions_(context.host_input(kLastPositions).values<int32_t>()) {
    if (std::ssize(last_positions_) != fresh_keys.shape[0]) {
      expect_shape(context.input_shape(kLastPositions), {fresh_keys.shape[0]}, "seqlens_k");
    }
    const int64_t past = Cache::past_length(context, kPastKey, fresh_keys);
    capacity_ = std::max(past, total_);
    if (total_ < count_ || total_ - count_ > past) {
      fail(ErrorCode::kInvalidArgument, "total_sequence_length is ", total_, ", but there are ",
           past, " past and ", count_, " new tokens");
    }
    for (int64_t i = 0; i < fresh_keys.shape[0]; ++i) {
      const Extent extent = of(i);
      if (extent.keys < 0 || extent.keys > total_ || extent.first_query < 0) {
        fail(ErrorCode::kInvalidArgument, "seqlens_k has ", extent.keys - 1, ", for ", count_,
             " new tokens and a total_sequence_length of ", total_);
      }
    }
  }

  bool is_prompt() const { return total_ == count_; }
  bool are_equal() const {
    return std::ranges::adjacent_find(last_positions_, std::not_equal_to()) ==
           last_positions_.end();
  }
  int64_t total() const { return total_; }
  int64_t capacity() const { return capacity_; }

  Extent of(int64_t sequence) const {
    const int64_t keys = int64_t{last_positions_[static_cast<size_t>(sequence)]} + 1;
    return {keys, is_prompt() ? 0 : keys - count_};
  }

 private:
  int64_t count_;
  int64_t total_;
  int64_t capacity_;
  std::span<const int32_t> last_positions_;
};

Angles angles_of(Context& context, const Lengths& lengths, int64_t batch, int64_t count) {
  if (context.has_input(kPositions) && !lengths.is_prompt()) {
    return Angles::at(context, kCosines, context.input(kPositions));
  }
  if (context.has_input(kPositions)) {
    // The operator's definition has a prompt count on from its first position.
    const Tensor& positions = context.host_input(kPositions);
    return Angles::from(context, kCosines, positions.size() > 0 ? integer_at(positions, 0) : 0,
                        count);
  }
  if (lengths.is_prompt() || lengths.are_equal()) {
    return Angles::from(context, kCosines, batch > 0 ? lengths.of(0).first_query : 0, count);
  }
  Tensor positions = context.host_scratch(ElementType::kInt64, {batch, count});
  for (int64_t i = 0; i < positions.size(); ++i) {
    positions.data<int64_t>()[i] = lengths.of(i / count).first_query + i % count;
  }
  return Angles::at(context, kCosines, context.for_kernels(positions));
}

Attention::Settings settings_of(const Node& node) {
  refuse_flag(node, "sliding_window_cache");
  refuse_flag(node, "kv_cache_bit_width");
  for (const char* name : {"k_quant_type", "v_quant_type"}) {
    if (const auto& type = node.attribute<std::string>(name); type != "NONE") {
      fail(ErrorCode::kUnsupported, "attribute '", name, "' is '", type,
           "', but only 'NONE' is supported");
    }
  }
  refuse_input(node, kKeyScale, "k_scale");
  refuse_input(node, kValueScale, "v_scale");
  refuse_input(node, kQueryNorm, "q_norm_weight");
  refuse_input(node, kKeyNorm, "k_norm_weight");
  const int64_t window = node.attribute<int64_t>("local_window_size");
  if (window == 0 || window < -1 || (window > 0 && !node.flag("causal"))) {
    fail(ErrorCode::kInvalidModel,
         "local_window_size must be -1, or positive with causal set, but is ", window);
  }
  return {.scale = optional_scale(node),
          .softcap = node.attribute<float>("softcap"),
          .is_causal = node.flag("causal"),
          .window = window};
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(const Node& node)
      : attention_(settings_of(node)),
        rotation_(node.flag("rotary_interleaved")),
        rotates_(node.flag("do_rotary")),
        is_smooth_(node.attribute<int64_t>("smooth_softmax") == 1),
        heads_(node.attribute<int64_t>("num_heads")),
        key_heads_(node.attribute<int64_t>("kv_num_heads")) {
    const int64_t reported = node.attribute<int64_t>("qk_output");
    if (heads_ <= 0 || key_heads_ <= 0) {
      fail(ErrorCode::kInvalidModel, "there cannot be ", heads_, " heads and ", key_heads_,
           " key heads");
    }
    if (node.has_output(3) && reported != 1 && reported != 2) {
      fail(ErrorCode::kInvalidModel, "output_qk needs a qk_output of 1 or 2, not ", reported);
    }
    stage_ = reported == 1 ? ScoreStage::kMasked : ScoreStage::kWeights;
  }

  void operator()(Context& context) const {
    AttentionProblem problem = read_heads(context);
    const Lengths lengths(context, problem.key);
    if (Cache::past_length(context, kPastValue, problem.value) !=
        Cache::past_length(context, kPastKey, problem.key)) {
      fail(ErrorCode::kShapeMismatch, "past_key and past_value must have the same length");
    }
    Tensor rotated[2];
    if (rotates_) {
      const Angles angles = angles_of(context, lengths, problem.key.shape[0], problem.key.shape[2]);
      for (size_t i = 0; i < 2; ++i) {
        View& heads = i == 0 ? problem.query : problem.key;
        rotated[i] = context.scratch(heads.type, heads.shape);
        rotation_.run(context, heads, angles, rotated[i]);
        heads = rotated[i];
      }
    }
    const auto kept = [&](int64_t sequence) { return lengths.of(sequence).first_query; };
    const Cache keys(context, kPastKey, 1, problem.key, lengths.capacity(), kept);
    const Cache values(context, kPastValue, 2, problem.value, lengths.capacity(), kept);
    problem.key = keys.tokens().range(2, 0, lengths.total());
    problem.value = values.tokens().range(2, 0, lengths.total());
    if (context.has_input(kBias)) problem.bias = context.input(kBias);
    const Tensor sinks = sinks_of(context);
    if (sinks.size() > 0) problem.sinks = sinks;
    make_packed_output(context, problem);
    make_scores_output(context, 3, stage_, problem);
    attention_.run(context, problem, [&](int64_t sequence) { return lengths.of(sequence); });
  }

 private:
  AttentionProblem read_heads(Context& context) const {
    if (!context.has_input(kKey) && !context.has_input(kValue)) {
      const int64_t count = checked_add(heads_, checked_multiply(2, key_heads_));
      const View all = split_heads(context.input(kQuery), count, "the packed query");
      return {all.range(1, 0, heads_), all.range(1, heads_, key_heads_),
              all.range(1, heads_ + key_heads_, key_heads_)};
    }
    const AttentionProblem problem{split_heads(context.input(kQuery), heads_, "the query"),
                                   split_heads(context.input(kKey), key_heads_, "the key"),
                                   split_heads(context.input(kValue), key_heads_, "the value")};
    const Shape& query = context.input_shape(kQuery);
    expect_shape(context.input_shape(kKey),
                 {query[0], query[1], checked_multiply(key_heads_, problem.query.shape[3])},
                 "the key");
    expect_shape(context.input_shape(kValue), context.input_shape(kKey), "the value");
    return problem;
  }

  Tensor sinks_of(Context& context) const {
    if (context.has_input(kSinks)) {
      expect_shape(context.input_shape(kSinks), {heads_}, "head_sink");
      return context.input(kSinks);
    }
    if (!is_smooth_) return {};
    Tensor zeros = context.scratch(ElementType::kFloat32, {heads_});
    fill(context.kernels(), zeros, 0);
    return zeros;
  }

  Attention attention_;
  Rotation rotation_;
  bool rotates_;
  bool is_smooth_;
  int64_t heads_;
  int64_t key_heads_;
  ScoreStage stage_;
};

Operator make_group_query_attention(const Node& node) { return GroupQueryAttention(node); }

MaybeSizes group_query_shapes(Inference& at) {
  const auto heads = at.node.attribute<int64_t>("num_heads");
  const auto key_heads = at.node.attribute<int64_t>("kv_num_heads");
  const bool is_packed = !at.node.has_input(kKey);
  const int64_t parts = is_packed ? checked_add(heads, checked_multiply(2, key_heads)) : heads;
  const Sizes x = split_heads(at, at.shape(kQuery, 3), parts);
  const Size total = at.integer(kTotalLength);
  Size capacity = total;
  if (at.node.has_input(kPastKey)) {
    const Size past = at.size(kPastKey, 2);
    capacity =
        past.known() && total.known() ? Size{std::max(past.value, total.value)} : at.unknown();
  }
  for (const size_t present : {1, 2})
    at.set_shape(present, Sizes{x[0], {key_heads}, capacity, x[3]});
  at.set_shape(3, Sizes{x[0], {heads}, x[2], total});
  return Sizes{x[0], x[2], at.product({heads}, x[3])};
}

constexpr VendorSchema kSchema{
    .inputs =
        "query:T key:T? value:T? past_key:T? past_value:T? seqlens_k:int32 "
        "total_sequence_length:int32 cos_cache:T? sin_cache:T? position_ids:int64? "
        "attention_bias:T? head_sink:T? k_scale:float? v_scale:float? q_norm_weight:T? "
        "k_norm_weight:T?",
    .outputs = "output:T present_key:T? present_value:T? output_qk:T?",
    .attributes =
        "num_heads:int kv_num_heads:int scale:float=0 softcap:float=0 causal:int=1 "
        "local_window_size:int=-1 do_rotary:int=0 rotary_interleaved:int=0 smooth_softmax:int=-1 "
        "qk_output:int=0 qk_norm_epsilon:float? sliding_window_cache:int=0 "
        "kv_cache_bit_width:int=0 k_quant_type:string=NONE v_quant_type:string=NONE",
    .types = "T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "GroupQueryAttention",
     .domain = kMicrosoftDomain,
     .schema = &kSchema,
     .shape = group_query_shapes,
     .traits = kPortable,
     .make = make_group_query_attention},
};

}  // namespace

OperatorTable group_query_operators() { return kOperators; }

}  // namespace isonnx
