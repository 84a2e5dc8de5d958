#include "ops/attention/attend.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "ops/arguments.h"
#include "ops/elementwise/expression.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum Opcode;

// A run's views have two axes for the heads.
enum Axis : uint8_t { kSequences, kKeyHeads, kGroup, kQueries, kKeys };

// A block of causal queries reads no values beyond its last query. That shows where such a value
// is not finite, so this size must be the same on every target.
constexpr int64_t kCausalRows = 64;

struct Range {
  int64_t first;
  int64_t count;
};

struct Block {
  Range sequences;
  Range heads;
  Range queries;
  Extent extent;
};

// An axis of size 1 may stand for all positions.
View part_of(const View& view, size_t axis, Range range) {
  return view.shape[axis] == 1 ? view : view.range(axis, range.first, range.count);
}

View heads_of(const View& view, const Block& block) {
  return part_of(part_of(view, kSequences, block.sequences), kKeyHeads, block.heads);
}

View rows_of(const View& view, const Block& block) {
  return part_of(heads_of(view, block), kQueries, block.queries);
}

void check_shapes(const AttentionProblem& problem) {
  const Shape& query = problem.query.shape;
  const Shape& key = problem.key.shape;
  if (key[0] != query[0] || key[3] != query[3] || key[1] == 0 || query[1] % key[1] != 0 ||
      problem.value.shape.slice(0, 3) != key.slice(0, 3)) {
    fail(ErrorCode::kShapeMismatch, "as [batch, heads, length, size], the queries ", query,
         ", keys ", key, " and values ", problem.value.shape, " do not fit together");
  }
}

// A bias need not cover the keys that are padding in every sequence.
void check_bias(const AttentionProblem& problem, FunctionRef<Extent(int64_t)> extent_of) {
  const Shape& bias = problem.bias->shape;
  Shape scores = problem.query.shape;
  scores[3] = problem.key.shape[2];
  expect_rank(bias, 4, "the bias");
  bool fits = bias[3] <= std::max<int64_t>(scores[3], 1);
  for (size_t axis = 0; axis < 3; ++axis)
    fits = fits && (bias[axis] == 1 || bias[axis] == scores[axis]);
  for (int64_t i = 0; bias[3] != 1 && i < scores[0]; ++i)
    fits = fits && extent_of(i).keys <= bias[3];
  if (!fits) {
    fail(ErrorCode::kShapeMismatch, "a mask or bias of shape ", bias,
         " does not fit scores of shape ", scores);
  }
}

}  // namespace

class Attention::Run {
 public:
  Run(const Attention& attention, Context& context, const AttentionProblem& problem)
      : attention_(attention),
        settings_(attention.settings_),
        context_(context),
        problem_(problem),
        key_heads_(problem.key.shape[1]),
        group_(problem.query.shape[1] / key_heads_),
        factor_(context.scratch(settings_.type, {})),
        query_(grouped(widened(problem.query, storage_[0]))),
        key_(readable(problem.key, storage_[1]).swapped(2, 3).repeated(kGroup, group_)),
        value_(readable(problem.value, storage_[2]).repeated(kGroup, group_)),
        output_(grouped(problem.output)) {
    const auto depth = static_cast<double>(query_.shape.back());
    fill(context.kernels(), factor_, settings_.scale ? *settings_.scale : 1 / std::sqrt(depth));
    if (problem.bias && problem.bias->type == ElementType::kBool) {
      storage_[3] = evaluate(attention.additive_, {*problem.bias}, problem.bias->shape);
      bias_ = grouped(storage_[3]);
    } else if (problem.bias) {
      bias_ = grouped(widened(*problem.bias, storage_[3]));
    }
  }

  void run(FunctionRef<Extent(int64_t)> extent_of) {
    const int64_t sequences = query_.shape[kSequences];
    const int64_t queries = query_.shape[kQueries];
    const int64_t budget = context_.kernels().block_elements();
    const int64_t row_budget = budget / std::max<int64_t>(key_.shape[kKeys], 1) / group_;
    const int64_t rows =
        std::min(queries, settings_.is_causal ? kCausalRows : std::max<int64_t>(row_budget, 120));
    const int64_t heads = std::max<int64_t>(row_budget / rows, 1);
    for (int64_t first = 0, count = 0; first < sequences; first += count) {
      const Extent extent = extent_of(first);
      for (count = 1; first + count < sequences && count < heads / key_heads_; ++count) {
        const Extent next = extent_of(first + count);
        if (next.keys != extent.keys || next.first_query != extent.first_query) break;
      }
      const Extent at_end{extent.keys, extent.keys - queries};
      const bool moves_last = settings_.is_causal && settings_.last_query_sees_all &&
                              at_end.first_query > extent.first_query;
      const int64_t in_place = moves_last ? queries - 1 : queries;
      for (int64_t head = 0; head < key_heads_; head += heads) {
        const Range some_heads{head, std::min(heads, key_heads_ - head)};
        for (int64_t row = 0; row < in_place; row += rows) {
          run_block({{first, count}, some_heads, {row, std::min(rows, in_place - row)}, extent});
        }
        if (moves_last) run_block({{first, count}, some_heads, {in_place, 1}, at_end});
      }
    }
  }

 private:
  View widened(const View& view, Tensor& storage) const {
    if (view.type == settings_.type) return view;
    storage = copied(context_, view, settings_.type);
    return storage;
  }

  // The host widens keys and values as it reads them.
  View readable(const View& view, Tensor& storage) const {
    const bool stays = context_.kernels().is_host() && settings_.type == ElementType::kFloat32;
    return stays ? view : widened(view, storage);
  }

  View grouped(const View& view) const {
    return view.shape[1] == 1 ? view.repeated(1, 1) : view.split(1, key_heads_, group_);
  }

  Tensor evaluate(const Program& program, std::initializer_list<View> inputs,
                  const Shape& shape) const {
    Tensor result = context_.scratch(settings_.type, shape);
    compute(context_.kernels(), program, inputs, result);
    return result;
  }

  Tensor product(const View& a, const View& b) const {
    Shape shape = a.shape;
    shape.back() = b.shape.back();
    Tensor result = context_.scratch(settings_.type, shape);
    multiply(context_.kernels(), a, b, result, is_half(b.type) ? Reading{b.type} : Reading{});
    return result;
  }

  Tensor reduce_rows(Reduction reduction, const View& dense) const {
    Shape shape = dense.shape;
    shape.back() = 1;
    Tensor result = context_.scratch(settings_.type, shape);
    context_.kernels().reduce({reduction,
                               settings_.type,
                               {result.size(), dense.shape.back(), 1},
                               dense.data,
                               result.data()});
    return result;
  }

  // The keys that some query of the block sees.
  Range visible_keys(const Block& block) const {
    if (!settings_.is_causal) return {0, block.extent.keys};
    const int64_t position = block.extent.first_query + block.queries.first;
    const int64_t first =
        settings_.window < 0 ? 0 : std::max<int64_t>(position + 1 - settings_.window, 0);
    return {first, std::min(block.extent.keys, position + block.queries.count) - first};
  }

  // [queries, keys] of 0 and -infinity. Each row is the one before, moved by one key.
  Tensor causal_band(const Block& block, Range keys) const {
    const int64_t rows = block.queries.count;
    Tensor line = context_.scratch(settings_.type, {rows + keys.count - 1});
    const int64_t end = block.extent.first_query + block.queries.first - keys.first + rows;
    const int64_t first =
        std::clamp<int64_t>(settings_.window < 0 ? 0 : end - settings_.window, 0, line.size());
    Tensor visible = line.part(first, {std::min(end, line.size()) - first});
    fill(context_.kernels(), line, -INFINITY);
    fill(context_.kernels(), visible, 0);
    View band = View(line).range(0, rows - 1, keys.count).repeated(0, rows);
    band.strides[0] = -1;
    return copied(context_, band, settings_.type);
  }

  // A dense tensor, or nothing if the block needs none.
  std::optional<Tensor> bias_of(const Block& block, Range keys) const {
    const bool has_band = settings_.is_causal && block.queries.count > 1;
    if (!bias_) return has_band ? std::optional(causal_band(block, keys)) : std::nullopt;
    const View given = part_of(rows_of(*bias_, block), kKeys, keys);
    if (!has_band) return copied(context_, given, settings_.type);
    const Tensor band = causal_band(block, keys);
    return evaluate(attention_.hide_, {band, given}, broadcast_shapes(band.shape(), given.shape));
  }

  void softmax(const Block& block, Tensor& scores) const {
    const int64_t keys = scores.shape().back();
    if (!problem_.sinks) {
      return context_.kernels().softmax(
          {settings_.type, scores.size() / keys, keys, false, scores.data(), scores.data()});
    }
    const View sinks =
        heads_of(grouped(problem_.sinks->repeated(0, 1).repeated(2, 1).repeated(3, 1)), block);
    const Tensor largest = reduce_rows(Reduction::kMax, scores);
    compute(context_.kernels(), attention_.exponentiate_, {scores, largest, sinks}, scores);
    const Tensor sums = reduce_rows(Reduction::kSum, scores);
    compute(context_.kernels(), attention_.divide_, {scores, sums, largest, sinks}, scores);
  }

  // Writes what is known of the scores output before the visible keys are worked on.
  void begin_report(const Block& block) const {
    const View target = rows_of(grouped(*problem_.scores), block);
    const bool is_early = problem_.stage <= ScoreStage::kCapped;
    Tensor values = is_early ? product(rows_of(query_, block), heads_of(key_, block))
                             : context_.scratch(settings_.type, target.shape);
    if (is_early) {
      const Program& finish =
          problem_.stage == ScoreStage::kScaled ? attention_.scale_ : attention_.cap_;
      compute(context_.kernels(), finish, {values, factor_}, values);
    } else {
      fill(context_.kernels(), values, problem_.stage == ScoreStage::kMasked ? -INFINITY : 0);
    }
    assign(context_, values, target);
  }

  bool reports(ScoreStage stage) const { return problem_.scores && problem_.stage == stage; }

  void report(const Block& block, Range keys, const Tensor& scores) const {
    assign(context_, scores,
           rows_of(grouped(*problem_.scores), block).range(kKeys, keys.first, keys.count));
  }

  void run_block(const Block& block) const {
    if (problem_.scores) begin_report(block);
    const Range keys = visible_keys(block);
    if (keys.count <= 0) return clear(context_, rows_of(output_, block));

    Kernels& kernels = context_.kernels();
    Tensor scores =
        product(rows_of(query_, block), heads_of(key_, block).range(kKeys, keys.first, keys.count));
    const std::optional<Tensor> bias = bias_of(block, keys);
    compute(kernels, bias ? attention_.mask_ : attention_.cap_,
            {scores, factor_, bias ? *bias : factor_}, scores);
    if (reports(ScoreStage::kMasked)) report(block, keys, scores);
    softmax(block, scores);
    const Tensor result = product(scores, heads_of(value_, block).range(3, keys.first, keys.count));

    // A query that sees no key gives 0. A NaN would spread from padding to the real tokens.
    if (bias && (bias_ || settings_.window >= 0 || block.extent.first_query < 0)) {
      const Tensor largest = reduce_rows(Reduction::kMax, *bias);
      compute(kernels, attention_.silence_, {result, largest}, result);
      if (reports(ScoreStage::kWeights))
        compute(kernels, attention_.silence_, {scores, largest}, scores);
    }
    if (reports(ScoreStage::kWeights)) report(block, keys, scores);
    assign(context_, result, rows_of(output_, block));
  }

  const Attention& attention_;
  const Settings& settings_;
  Context& context_;
  const AttentionProblem& problem_;
  int64_t key_heads_;
  int64_t group_;
  Tensor storage_[4];
  Tensor factor_;
  View query_;
  View key_;  // Transposed.
  View value_;
  View output_;
  std::optional<View> bias_;
};

Attention::Attention(const Settings& settings) : settings_(settings) {
  using E = Expression;
  const ElementType type = settings.type;
  const auto capped = [cap = settings.softcap](E product, E factor) {
    return cap > 0 ? (product * factor / cap).apply(kTanh) * cap : product * factor;
  };
  const auto unless_hidden = [](E bias, E hidden, E x) {
    return bias.apply(kEqual, -INFINITY).select(hidden, x);
  };
  const auto exponential = [](E x, E largest, E sink) {
    return (x - largest.apply(kMax, sink)).apply(kExp);
  };
  scale_ = make_program<2>(type, [](E product, E factor) { return product * factor; });
  cap_ = make_program<2>(type, capped);
  mask_ = make_program<3>(type, [&](E product, E factor, E bias) {
    return unless_hidden(bias, bias, capped(product, factor) + bias);
  });
  additive_ = make_program<1>(type, [](E seen) {
    const E zero = seen.constant(0);
    return seen.select(zero, seen.constant(-INFINITY));
  });
  hide_ = make_program<2>(type, [](E band, E bias) { return band.select(band, bias); });
  silence_ = make_program<2>(
      type, [&](E x, E largest) { return unless_hidden(largest, x.constant(0), x); });
  exponentiate_ = make_program<3>(type, exponential);
  divide_ = make_program<4>(type, [&](E e, E sum, E largest, E sink) {
    return e / (sum + exponential(sink, largest, sink));
  });
}

void Attention::run(Context& context, const AttentionProblem& problem,
                    FunctionRef<Extent(int64_t sequence)> extent_of) const {
  check_shapes(problem);
  const bool has_scores = problem.scores && element_count(problem.scores->shape) > 0;
  if (element_count(problem.output.shape) == 0 && !has_scores) return;
  if (problem.bias) check_bias(problem, extent_of);
  Run(*this, context, problem).run(extent_of);
}

}  // namespace isonnx
