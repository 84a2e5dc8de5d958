#include <algorithm>
#include <array>

#include "base/cache_tensor.h"
#include "base/deferred_copy.h"
#include "math/functions.h"
#include "ops/tensors.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

float ordered_sum(const std::vector<float>& values) {
  std::array<float, 32> parts{};
  for (size_t i = 0; i < values.size(); ++i) parts[i % 32] += values[i];
  for (size_t half = 16; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) parts[i] += parts[i + half];
  }
  return parts[0];
}

TEST(Attention, FollowsItsDocumentedOrder) {
  constexpr int64_t kLength = 75;
  constexpr int64_t kDepth = 9;
  const Tensor q = noise({1, 4, kLength, kDepth}, 1);
  const Tensor k = noise({1, 2, kLength, kDepth}, 2);
  const Tensor v = noise({1, 2, kLength, kDepth}, 3);
  const Tensor bias = noise({kLength, kLength}, 4);
  Tensor expected(ElementType::kFloat32, q.shape());
  for (int64_t row = 0; row < 4 * kLength; ++row) {
    const int64_t head = row / kLength / 2 * kLength * kDepth;
    std::vector<float> weights;
    for (int64_t key = 0; key <= row % kLength; ++key) {
      const float score =
          chain(q.data<float>() + row * kDepth, k.data<float>() + head + key * kDepth, kDepth) *
          (1.0f / 3);
      weights.push_back(math::tanh(score / 3) * 3 +
                        bias.data<float>()[row % kLength * kLength + key]);
    }
    const float largest = std::ranges::max(weights);
    for (float& weight : weights) weight = math::exp(weight - largest);
    const float factor = 1 / ordered_sum(weights);
    for (float& weight : weights) weight *= factor;
    for (int64_t i = 0; i < kDepth; ++i) {
      expected.data<float>()[row * kDepth + i] =
          chain(weights.data(), v.data<float>() + head + i, std::ssize(weights), kDepth);
    }
  }
  expect_gives("y = Attention <is_causal = 1, softcap = 3.0> (a, b, c, d)", {q, k, v, bias},
               expected);
}

TEST(Attention, LeftPaddingChangesNoBitsAndGivesZeros) {
  constexpr int64_t kLength = 90;
  const Tensor q = noise({1, 2, kLength, 8}, 1);
  const Tensor v = noise({1, 2, kLength, 8}, 3);
  for (const int64_t padding : {1, 13, 32, 70}) {
    Tensor k = noise({1, 2, kLength, 8}, 2);
    k.data<float>()[0] = kNan;
    Tensor mask(ElementType::kBool, {1, kLength});
    std::fill(mask.data<bool>() + padding, mask.data<bool>() + kLength, true);
    const auto real = [&](const Tensor& x) { return slice(x, 2, padding, kLength - padding); };
    const Tensor y = run_node("y = Attention <is_causal = 1> (a, b, c, d)", {q, k, v, mask});
    expect_gives("y = Attention <is_causal = 1> (a, b, c)", {real(q), real(k), real(v)}, real(y));
    EXPECT_TRUE(same_bits(slice(y, 2, 0, padding), Tensor(y.type(), {1, 2, padding, 8})));
  }
}

TEST(Attention, DoesNotReadTheUnusedEndOfACache) {
  const Tensor q = noise({1, 1, 2, 4}, 1);
  Tensor kv = noise({1, 1, 5, 4}, 2);
  std::fill_n(kv.data<float>() + 12, 8, kNan);
  expect_gives(R"(y = Attention (a, b, b, "", "", "", c))", {q, kv, list({3})},
               run_node("y = Attention (a, b, b)", {q, slice(kv, 2, 0, 3)}), 24);
}

TEST(Attention, TakesEmptyOperands) {
  const Tensor none = noise({1, 1, 0, 4}, 1);
  const Tensor some = noise({1, 1, 2, 4}, 2);
  const Tensor vast(none.type(), {1 << 20, 1 << 20, 1 << 10, 0});
  expect_gives("y = Attention (a, a, a)", {vast}, vast);
  expect_gives("y = Attention (a, b, b)", {none, some}, none);
  expect_gives("y = Attention (a, b, b)", {some, none}, Tensor(some.type(), some.shape()));
}

TEST(Attention, RefusesWhatDoesNotFit) {
  const Tensor x = noise({1, 2, 3, 4}, 1);
  expect_refused("y = Attention (a, b, b)", {x, noise({1, 2, 3, 5}, 2)}, kShapeMismatch,
                 "keys [1,2,3,5]");
  expect_refused("y = Attention (a, a, a, b)", {x, noise({2, 3}, 2)}, kShapeMismatch,
                 "shape [1,1,2,3]");
  expect_refused("y = Attention (a, a, a, b)", {x, noise({3, 4}, 2)}, kShapeMismatch,
                 "shape [1,1,3,4]");
  expect_refused(R"(y = Attention (a, a, a, "", b, b))", {x, noise({1, 1, 3, 4}, 2)},
                 kShapeMismatch, "the past");
  expect_refused("y = Attention (a, a, a)", {noise({1, 3, 4}, 1)}, kShapeMismatch, "0 heads");
  expect_refused("y = com.microsoft.Attention <num_heads = 1, do_rotary = 1> (a, b)",
                 {noise({1, 3, 4}, 1), noise({4, 12}, 2)}, kUnsupported, "do_rotary");
  expect_refused(
      R"(y = com.microsoft.GroupQueryAttention <num_heads = 1, kv_num_heads = 1> (a, a, a, "", "", b, c))",
      {noise({1, 3, 4}, 1), list<int32_t>({7}), list<int32_t>({3})}, kInvalidArgument,
      "seqlens_k has 7");
  expect_refused("y = RotaryEmbedding (a, b, b, c)",
                 {x, noise({5, 2}, 2), tensor<int64_t>({1, 3}, {0, 1, 5})}, kIndexOutOfRange, "5");
}

// One attention node, whose tokens can be fed in any portions.
class Decoder {
 public:
  static constexpr int64_t kTokens = 100;

  explicit Decoder(const std::string& node, const SessionOptions& options = {})
      : session_(session_from_text(R"(
          <ir_version: 10, opset_import: ["" : 23, "com.microsoft" : 1]>
          g (float[2,?,16] q, float[2,?,16] k, float[2,?,16] v, float[2,2,?,8] past_k,
             float[2,2,?,8] past_v, int32[2] last, int32 total, float[?,2] table) =>
            (float[2,?,16] y, float[2,2,?,8] present_k, float[2,2,?,8] present_v) {
            y, present_k, present_v = )" +
                                       node + "}",
                                   options)) {}

  static NamedValues start(int64_t capacity = 0) {
    const Tensor zeros(ElementType::kFloat32, {2, 2, capacity, 8});
    return {{"present_k", zeros}, {"present_v", zeros}};
  }

  NamedValues step(const NamedValues& before, int64_t first, int64_t count, bool keep_caches,
                   uint64_t seed = 0) const {
    const auto tokens = [&](uint64_t index) {
      return slice(noise({2, kTokens, 16}, seed + index), 1, first, count);
    };
    const auto total = static_cast<int32_t>(first + count);
    return session_.run({{"q", tokens(1)},
                         {"k", tokens(2)},
                         {"v", tokens(3)},
                         {"past_k", before.at("present_k")},
                         {"past_v", before.at("present_v")},
                         {"last", list<int32_t>({total - 1, total - 1})},
                         {"total", list<int32_t>({total})},
                         {"table", noise({kTokens, 2}, 4)}},
                        {.keep_caches = keep_caches});
  }

 private:
  Session session_;
};

const char* const kGroupQuery = R"(com.microsoft.GroupQueryAttention
    <num_heads = 2, kv_num_heads = 2, do_rotary = 1, local_window_size = 21, smooth_softmax = 1>
    (q, k, v, past_k, past_v, last, total, table, table))";
const char* const kDecoders[] = {
    R"(Attention <q_num_heads = 2, kv_num_heads = 2, is_causal = 1> (q, k, v, "", past_k, past_v))",
    R"(com.microsoft.MultiHeadAttention <num_heads = 2, unidirectional = 1> (q, k, v, "", "", "", past_k, past_v))",
    kGroupQuery,
};

const CacheBuffer* buffer_of(const NamedValues& results) {
  return cache_version_of(DeferredCopy::resolve(results.at("present_k").tensor())).buffer.get();
}

TEST(Attention, DecodingHasTheBitsOfPrefill) {
  for (const char* node : kDecoders) {
    const Decoder decoder(node);
    const NamedValues whole = decoder.step(Decoder::start(), 0, Decoder::kTokens, false);
    for (const bool keep_caches : {false, true}) {
      NamedValues state = Decoder::start();
      for (int64_t first = 0, count = 0; first < Decoder::kTokens; first += count) {
        count = first % 10 == 0 ? 4 : 1;
        state = decoder.step(state, first, count, keep_caches);
        ASSERT_TRUE(same_bits(state["y"].tensor(), slice(whole.at("y").tensor(), 1, first, count)))
            << node;
      }
      EXPECT_TRUE(same_bits(state["present_v"].tensor().clone(), whole.at("present_v").tensor()));
    }
  }
}

TEST(Cache, GrowsInPlaceAndKeepsEachVersion) {
  for (const char* node : kDecoders) {
    const Decoder decoder(node);
    const NamedValues prompt = decoder.step(Decoder::start(), 0, 5, true);
    const NamedValues first = decoder.step(prompt, 5, 1, true);
    const NamedValues fork = decoder.step(prompt, 5, 1, true, 10);
    EXPECT_EQ(buffer_of(first), buffer_of(prompt));
    EXPECT_NE(buffer_of(fork), buffer_of(prompt));

    const NamedValues dense = decoder.step(Decoder::start(), 0, 5, false);
    EXPECT_EQ(fingerprint(prompt), fingerprint(dense));
    EXPECT_EQ(fingerprint(first), fingerprint(decoder.step(dense, 5, 1, false)));
    EXPECT_EQ(fingerprint(fork), fingerprint(decoder.step(prompt, 5, 1, false, 10)));
  }
}

TEST(Cache, GrowsInPlaceByDefaultAndStillBehavesAsAValue) {
  for (const char* node : kDecoders) {
    const Decoder decoder(node);
    NamedValues prompt = decoder.step(Decoder::start(), 0, 5, false);
    const NamedValues first = decoder.step(prompt, 5, 1, false);
    const NamedValues again = decoder.step(prompt, 5, 1, false);
    Tensor keys = prompt["present_k"].tensor();
    const Tensor before = keys.clone();
    EXPECT_EQ(keys.location(), Location::kHost);
    EXPECT_EQ(buffer_of(first), buffer_of(prompt));

    keys.values<float>()[3] = 7;
    EXPECT_EQ(prompt["present_k"].tensor().reshaped({keys.size()}).data<float>()[3], 7);
    EXPECT_EQ(decoder.step(prompt, 5, 1, false)["present_k"].tensor().data<float>()[3], 7);
    EXPECT_TRUE(same_bits(slice(first.at("present_k").tensor(), 2, 0, 5), before));
    EXPECT_EQ(fingerprint(again), fingerprint(first));

    // A run may work in place only on memory that is its own.
    const Tensor written = keys.clone();
    expect_gives("n = Neg (a)  y = Neg (n)", {keys}, written);
    expect_gives("c = ConcatFromSequence <axis = 0> (a)  n = Neg (c)  y = Neg (n)",
                 {Value(Sequence{keys})}, written);
    EXPECT_TRUE(same_bits(keys, written));

    const Tensor taken = std::move(prompt["present_v"].tensor());
    EXPECT_TRUE(fails_with(kInvalidInput, "no data", [&] { decoder.step(prompt, 5, 1, false); }));
  }
}

TEST(Cache, CountsTowardsTheMemoryLimit) {
  const Decoder decoder(kDecoders[0], {.memory_limit = 1 << 20});
  const NamedValues past = Decoder::start(10000);
  EXPECT_TRUE(fails_with(kOutOfMemory, "", [&] { decoder.step(past, 5, 1, false); }));
}

TEST(Cache, OfFixedLengthGrowsInPlaceToo) {
  const Decoder decoder(kGroupQuery);
  const NamedValues prompt = decoder.step(Decoder::start(80), 0, 5, true);
  const NamedValues next = decoder.step(prompt, 5, 1, true);
  EXPECT_EQ(buffer_of(next), buffer_of(prompt));
  EXPECT_EQ(fingerprint(next),
            fingerprint(decoder.step(decoder.step(Decoder::start(80), 0, 5, false), 5, 1, false)));
}

TEST(Cache, IsATensorLikeAnyOtherToOtherOperators) {
  const Tensor cache =
      Decoder(kGroupQuery).step(Decoder::start(), 0, 3, true)["present_k"].tensor();
  expect_gives("y = Identity (a)", {cache}, cache.clone());
  expect_gives("y = Max (a, a)", {cache}, cache.clone());
  expect_gives("y = ConcatFromSequence <axis = 0> (a)", {Value(Sequence{cache})}, cache.clone());
  EXPECT_TRUE(fails_with(kInvalidArgument, "clone()", [&] { cache.values<float>(); }));
  const Tensor forged(cache.type(), {2, 2, 99, 8}, cache.storage(), Location::kCache);
  expect_refused("y = Neg (a)", {forged}, kInvalidArgument, "only a run");
}

}  // namespace
}  // namespace isonnx::testing
