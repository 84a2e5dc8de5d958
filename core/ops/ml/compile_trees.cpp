#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>

#include "base/fail.h"
#include "ops/indexing/ranking.h"
#include "ops/ml/trees.h"

namespace isonnx {
namespace {

// Each branch comes after all that it leads to, and those of one tree stay together.
std::vector<int64_t> children_first(const Trees& trees) {
  std::vector<int64_t> parents(trees.branches.size());
  for (const Trees::Branch& branch : trees.branches) {
    for (const Trees::Link child : {branch.if_true, branch.if_false}) {
      if (child >= 0) ++parents[child];
    }
  }
  std::vector<int64_t> ready;
  for (int64_t i = 0; i < std::ssize(parents); ++i) {
    if (parents[i] == 0) ready.push_back(i);
  }
  std::vector<int64_t> order;
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    const Trees::Branch& branch = trees.branches[order.back()];
    for (const Trees::Link child : {branch.if_true, branch.if_false}) {
      if (child >= 0 && --parents[child] == 0) ready.push_back(child);
    }
  }
  if (order.size() < parents.size()) {
    fail(ErrorCode::kInvalidModel, "the trees contain a cycle, on or under which lie ",
         parents.size() - order.size(), " branches");
  }
  std::ranges::reverse(order);
  return order;
}

template <typename Real>
class TreeCompiler {
 public:
  explicit TreeCompiler(Forest<Real>& forest) : forest_(forest) {}

  void compile(const Trees& trees) {
    const std::vector<Subtree> leaves = compile_leaves(trees);
    std::vector<Subtree> branches(trees.branches.size());
    const auto linked = [&](Trees::Link link) { return link < 0 ? leaves[~link] : branches[link]; };
    for (const int64_t index : children_first(trees)) {
      const Trees::Branch& branch = trees.branches[index];
      key_ = position_of(branch.feature) * kForestLanes;
      branches[index] = compile_branch(branch, linked(branch.if_true), linked(branch.if_false));
    }
    for (const Trees::Link root : trees.roots) {
      forest_.trees.push_back({place(linked(root)), linked(root).depth});
      forest_.steps += linked(root).depth + 4;
    }
    if (forest_.columns.empty()) forest_.columns.push_back(0);
  }

 private:
  using Key = Forest<Real>::Key;
  using Test = Trees::Test;
  static constexpr Key kNanKey = Forest<Real>::kNanKey;

  // Its top node is copied to wherever it is needed, so shared subtrees are stored once.
  struct Subtree {
    Forest<Real>::Node top;
    uint32_t depth;
  };

  std::vector<Subtree> compile_leaves(const Trees& trees) {
    std::vector<Ranked> order;
    for (const Trees::Vote& vote : trees.votes) {
      if (vote.target < 0 || vote.target >= forest_.targets) {
        fail(ErrorCode::kInvalidModel, "a leaf votes for target ", vote.target, " of ",
             forest_.targets);
      }
      order.push_back({static_cast<uint64_t>(vote.leaf), std::ssize(order)});
    }
    sort_ranked(order);
    std::vector<Subtree> leaves;
    auto next = order.begin();
    for (int64_t leaf = 0; leaf < trees.leaves; ++leaf) {
      const size_t first = forest_.votes.size();
      for (; next != order.end() && std::cmp_equal(next->key, leaf); ++next) {
        const Trees::Vote& vote = trees.votes[next->index];
        forest_.votes.push_back({vote.weight, static_cast<uint32_t>(vote.target), false});
      }
      if (forest_.votes.size() == first) {
        forest_.votes.push_back({0, static_cast<uint32_t>(forest_.targets), false});
      }
      forest_.votes.back().is_last = true;
      leaves.push_back({{static_cast<Key>(first), kNanKey, 0, 0}, 0});
    }
    return leaves;
  }

  uint32_t position_of(int64_t feature) {
    if (feature < 0) fail(ErrorCode::kInvalidModel, "a branch reads feature ", feature);
    const auto [entry, is_new] = positions_.try_emplace(feature, std::ssize(forest_.columns));
    if (is_new) forest_.columns.push_back(feature);
    return static_cast<uint32_t>(entry->second);
  }

  uint32_t place(const Subtree& subtree) {
    const auto slot = static_cast<uint32_t>(forest_.nodes.size());
    forest_.nodes.push_back(subtree.top);
    if (subtree.depth == 0) forest_.nodes.back().next = slot;
    return slot;
  }

  Subtree in_range(Key low, Key high, const Subtree& yes, const Subtree& no) {
    const uint32_t next = place(yes);
    place(no);
    return {{low, high - low, key_, next}, std::max(yes.depth, no.depth) + 1};
  }

  // The keys are sorted.
  Subtree in_set(std::span<const Ranked> keys, const Subtree& yes, const Subtree& no) {
    if (keys.empty()) return no;
    const auto first = static_cast<Key>(keys.front().key);
    const auto last = static_cast<Key>(keys.back().key);
    if (first == last) return in_range(first, last, yes, no);
    const size_t half = keys.size() / 2;
    const Subtree lower = in_set(keys.first(half), yes, no);
    const Subtree upper = in_set(keys.subspan(half), yes, no);
    return in_range(first, static_cast<Key>(keys[half - 1].key), lower, upper);
  }

  Subtree among(std::span<const double> members, bool with_nan, const Subtree& yes,
                const Subtree& no) {
    std::vector<Ranked> keys;
    for (const double member : members) {
      const auto value = static_cast<Real>(member);
      if (value == member) keys.push_back({Forest<Real>::key_of(value), 0});
    }
    if (with_nan) keys.push_back({kNanKey, 0});
    sort_ranked(keys);
    return in_set(keys, yes, no);
  }

  Subtree compile_branch(const Trees::Branch& branch, const Subtree& yes, const Subtree& no) {
    const double threshold = branch.threshold;
    const bool with_nan = branch.missing_is_true;
    if (branch.test == Test::kMember) return among(branch.members, with_nan, yes, no);
    if (branch.test == Test::kUnequal) return among({&threshold, 1}, false, no, yes);
    if (branch.test == Test::kEqual || std::isnan(threshold)) {
      return among({&threshold, 1}, with_nan, yes, no);
    }
    // The threshold may lie between two values of Real, and is then compared as it is.
    const auto nearest = static_cast<Real>(threshold);
    const bool lower_includes = branch.test == Test::kAtMost || branch.test == Test::kAbove;
    const bool nearest_is_lower = lower_includes ? nearest <= threshold : nearest < threshold;
    const Key high = Forest<Real>::key_of(nearest) - (nearest_is_lower ? 0 : 1);
    if (branch.test == Test::kAtMost || branch.test == Test::kBelow) {
      return in_range(with_nan ? kNanKey : 0, high, yes, no);
    }
    return in_range(with_nan ? 0 : kNanKey, high, no, yes);
  }

  Forest<Real>& forest_;
  std::unordered_map<int64_t, int64_t> positions_;
  uint32_t key_ = 0;  // Of the branch that is being compiled.
};

}  // namespace

template <typename Real>
Forest<Real> compile_trees(const Trees& trees, int64_t targets, Aggregation aggregation) {
  if (targets < 1 || targets > INT32_MAX) {
    fail(ErrorCode::kInvalidModel, "the trees have ", targets, " targets");
  }
  Forest<Real> forest;
  forest.targets = targets;
  forest.aggregation = aggregation;
  TreeCompiler<Real>(forest).compile(trees);
  return forest;
}

template Forest<float> compile_trees(const Trees&, int64_t, Aggregation);
template Forest<double> compile_trees(const Trees&, int64_t, Aggregation);

}  // namespace isonnx
