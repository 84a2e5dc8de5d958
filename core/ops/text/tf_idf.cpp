#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/vocabulary.h"
#include "ops/shape/tensor_argument.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Tensor pool_of(const Node& node) {
  const bool strings = node.input_type(0) == ElementType::kString;
  const char* name = strings ? "pool_strings" : "pool_int64s";
  std::optional<Tensor> pool = attribute_tensor(node, name);
  if (!pool) Node::fail_missing(name);
  return *pool;
}

int64_t width_of(const std::vector<int64_t>& columns) {
  int64_t width = 0;
  for (const int64_t column : columns) {
    if (column < 0) fail(ErrorCode::kInvalidModel, "ngram_indexes holds ", column);
    width = std::max(width, checked_add(column, 1));
  }
  return width;
}

// The n-grams form a trie, in which a token is its position in the pool.
class TfIdfVectorizer {
 public:
  explicit TfIdfVectorizer(const Node& node) : TfIdfVectorizer(node, pool_of(node)) {}

  void operator()(Context& context) const {
    const Tensor& x = context.input(0);
    if (x.rank() > 2) {
      fail(ErrorCode::kShapeMismatch, "the input must have shape [C] or [N,C], not ", x.shape());
    }
    Shape shape = x.rank() == 2 ? Shape{x.shape()[0]} : Shape();
    const int64_t rows = element_count(shape);
    shape.push_back(width_);
    Tensor& y = context.output(0, shape);
    if (y.size() == 0) return;
    const Tensor tokens = tokens_.find_all(context, x);
    Tensor counts = context.scratch(ElementType::kInt64, {std::ssize(columns_)});
    const int64_t length = x.size() / rows;
    fill(context.kernels(), y, 0);
    Pace pace;
    for (int64_t row = 0; row < rows; ++row) {
      pace(std::ssize(columns_));
      std::memset(counts.data(), 0, counts.byte_size());
      count_grams(tokens.data<int64_t>() + row * length, length, counts.data<int64_t>(), pace);
      for (size_t gram = 0; gram < columns_.size(); ++gram) {
        const int64_t count = counts.data<int64_t>()[gram];
        if (count == 0) continue;
        const auto frequency = static_cast<float>(mode_ == Mode::kIdf ? 1 : count);
        y.data<float>()[row * width_ + columns_[gram]] +=
            weights_.empty() ? frequency : frequency * weights_[gram];
      }
    }
  }

 private:
  enum class Mode : uint8_t { kTf, kIdf, kTfIdf };

  TfIdfVectorizer(const Node& node, const Tensor& pool)
      : tokens_(pool),
        mode_(choice<Mode>(node, "mode", {"TF", "IDF", "TFIDF"})),
        shortest_(node.attribute<int64_t>("min_gram_length")),
        longest_(node.attribute<int64_t>("max_gram_length")),
        max_skip_(node.attribute<int64_t>("max_skip_count")),
        columns_(node.attribute<std::vector<int64_t>>("ngram_indexes")),
        width_(width_of(columns_)) {
    if (shortest_ < 1 || longest_ < shortest_ || max_skip_ < 0) {
      fail(ErrorCode::kInvalidModel, "there are no n-grams of length ", shortest_, " to ", longest_,
           " that skip up to ", max_skip_);
    }
    if (mode_ != Mode::kTf) weights_ = node.attribute_or<std::vector<float>>("weights", {});
    if (!weights_.empty() && weights_.size() != columns_.size()) {
      fail(ErrorCode::kInvalidModel, weights_.size(), " weights do not fit ", columns_.size(),
           " n-grams");
    }
    add_grams(pool, node.attribute<std::vector<int64_t>>("ngram_counts"));
  }

  int64_t edge(int64_t from, int64_t token) const { return from * (tokens_.size() + 1) + token; }

  // 0 if there is none. Most lookups are settled without the hash table.
  int64_t successor(int64_t state, int64_t token) const {
    if (state == 0) return first_states_[token];
    if (is_prefix_[state] == 0 || token == tokens_.size()) return 0;
    const auto entry = next_.find(edge(state, token));
    return entry != next_.end() ? entry->second : 0;
  }

  void add_grams(const Tensor& pool, const std::vector<int64_t>& starts) {
    first_states_.resize(tokens_.size() + 1);
    int64_t gram = 0;
    for (int64_t length = 1; length <= std::ssize(starts); ++length) {
      int64_t at = starts[length - 1];
      const int64_t end = length < std::ssize(starts) ? starts[length] : pool.size();
      if (at < 0 || end < at || end > pool.size() || (end - at) % length != 0) {
        fail(ErrorCode::kInvalidModel, "ngram_counts ", starts, " do not divide a pool of ",
             pool.size());
      }
      for (; at < end; at += length, ++gram) {
        if (gram == std::ssize(columns_)) {
          fail(ErrorCode::kInvalidModel, "the pool holds more than ", gram, " n-grams");
        }
        int64_t state = 0;
        for (int64_t i = at; i < at + length; ++i) {
          const auto [entry, is_new] =
              next_.try_emplace(edge(state, tokens_.find(pool, i)), std::ssize(gram_of_));
          if (is_new) gram_of_.push_back(-1);
          if (state == 0) first_states_[tokens_.find(pool, i)] = entry->second;
          is_prefix_.resize(gram_of_.size());
          is_prefix_[state] = 1;
          state = entry->second;
        }
        if (length >= shortest_) gram_of_[state] = gram;
      }
    }
  }

  void count_grams(const int64_t* tokens, int64_t length, int64_t* counts, Pace& pace) const {
    const int64_t widest = longest_ == 1 ? 1 : std::min(max_skip_, length) + 1;
    for (int64_t distance = 1; distance <= widest; ++distance) {
      for (int64_t first = 0; first < length; ++first) {
        int64_t state = 0;
        for (int64_t at = first, size = 1; at < length && size <= longest_;
             at += distance, ++size) {
          pace(8);
          state = successor(state, tokens[at]);
          if (state == 0) break;
          // A single token is the same at every distance, and counts once.
          if (gram_of_[state] >= 0 && (size > 1 || distance == 1)) ++counts[gram_of_[state]];
        }
      }
    }
  }

  Vocabulary tokens_;
  Mode mode_;
  int64_t shortest_;
  int64_t longest_;
  int64_t max_skip_;
  std::vector<int64_t> columns_;  // For each n-gram, as are the weights.
  int64_t width_;
  std::vector<float> weights_;
  std::unordered_map<int64_t, int64_t> next_;
  std::vector<int64_t> first_states_;  // For each token.
  std::vector<uint8_t> is_prefix_;     // For each state.
  std::vector<int64_t> gram_of_{-1};   // For each state; negative where no n-gram ends.
};

Operator make_tf_idf_vectorizer(const Node& node) { return TfIdfVectorizer(node); }

MaybeSizes tf_idf_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  const Size width{width_of(at.node.attribute<std::vector<int64_t>>("ngram_indexes"))};
  return x->size() == 2 ? Sizes{x->front(), width} : Sizes{width};
}

constexpr OperatorDef kOperators[] = {
    {.name = "TfIdfVectorizer", .shape = tf_idf_shape, .make = make_tf_idf_vectorizer},
};

}  // namespace

OperatorTable tf_idf_operators() { return kOperators; }

}  // namespace isonnx
