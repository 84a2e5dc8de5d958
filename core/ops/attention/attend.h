#pragma once

#include <cstdint>
#include <optional>

#include "base/function_ref.h"
#include "ops/view.h"

// The arithmetic of every attention operator. It is portable.
namespace isonnx {

enum class ScoreStage : uint8_t { kScaled, kCapped, kMasked, kWeights };

// The views may have any strides, and any float type.
struct AttentionProblem {
  View query;   // [batch, heads, queries, depth]
  View key;     // [batch, key heads, keys, depth]; neighbouring heads share a key head
  View value;   // [batch, key heads, keys, width]
  View output;  // [batch, heads, queries, width]
  // [batch, heads, queries, keys], where any size may be 1. Its numbers are added to the scores,
  // and -infinity or false hides a key.
  std::optional<View> bias;
  std::optional<View> sinks;  // [heads], the score of one more key, whose value is 0
  // [batch, heads, queries, keys], to receive the scores at one stage.
  std::optional<View> scores;
  ScoreStage stage = ScoreStage::kScaled;
};

// Of one sequence of the batch.
struct Extent {
  int64_t keys;         // Later ones are padding, and are not read.
  int64_t first_query;  // The position of query 0 among the keys. It may lie before the first.
};

class Attention {
 public:
  struct Settings {
    ElementType type = ElementType::kFloat32;  // Of the arithmetic.
    std::optional<float> scale;                // By default 1 / sqrt(depth).
    float softcap = 0;
    bool is_causal = false;
    int64_t window = -1;               // The most keys that a causal query sees, or -1.
    bool last_query_sees_all = false;  // Even if keys lie beyond its position.
  };

  explicit Attention(const Settings& settings);

  // Throws unless query, key, value and bias fit together.
  void run(Context& context, const AttentionProblem& problem,
           FunctionRef<Extent(int64_t sequence)> extent_of) const;

 private:
  class Run;

  Settings settings_;
  Program scale_;         // (products, factor)
  Program cap_;           // (products, factor)
  Program mask_;          // (products, factor, bias)
  Program additive_;      // (boolean mask)
  Program hide_;          // (band, bias)
  Program silence_;       // (x, largest bias of its row)
  Program exponentiate_;  // (scores, largest score, sinks)
  Program divide_;        // (exponentials, their sum, largest score, sinks)
};

}  // namespace isonnx
