#include <algorithm>
#include <cmath>
#include <string>

#include "ops/arguments.h"
#include "ops/indexing/ranking.h"
#include "ops/ml/lists.h"
#include "ops/ml/trees.h"

namespace isonnx {
namespace {

// The columns of the table of nodes that both forms have.
struct NodeColumns {
  std::span<const int64_t> features;
  std::span<const int64_t> if_true;
  std::span<const int64_t> if_false;
  std::span<const int64_t> missing_is_true;

  explicit NodeColumns(const Node& node)
      : features(integer_attribute(node, "nodes_featureids")),
        if_true(integer_attribute(node, "nodes_truenodeids", features.size())),
        if_false(integer_attribute(node, "nodes_falsenodeids", features.size())),
        missing_is_true(integer_attribute(node, "nodes_missing_value_tracks_true")) {
    if (!missing_is_true.empty()) {
      expect_length("nodes_missing_value_tracks_true", missing_is_true.size(), size());
    }
  }

  size_t size() const { return features.size(); }

  Trees::Branch branch(size_t i, Trees::Test test, double threshold) const {
    return {test, !missing_is_true.empty() && missing_is_true[i] != 0, features[i], threshold};
  }
};

// Finds the row of a tree's node.
class NodeIndex {
 public:
  NodeIndex(std::span<const int64_t> trees, std::span<const int64_t> ids) {
    rows_.reserve(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      rows_.push_back({key_of(trees[i], ids[i]), static_cast<int64_t>(i)});
    }
    if (!std::ranges::is_sorted(rows_)) sort_ranked(rows_);
    const auto twice = std::ranges::adjacent_find(rows_, {}, &Ranked::key);
    if (twice != rows_.end()) {
      fail(ErrorCode::kInvalidModel, "tree ", trees[twice->index], " has two nodes numbered ",
           ids[twice->index]);
    }
  }

  // By tree, and then by number.
  const std::vector<Ranked>& rows() const { return rows_; }

  size_t find(int64_t tree, int64_t id) {
    const uint64_t key = key_of(tree, id);
    // Numbers seldom have gaps, and the tree is mostly that of the search before.
    const uint64_t guess = tree_start_ + static_cast<uint64_t>(id);
    if (guess < rows_.size() && rows_[guess].key == key) {
      return static_cast<size_t>(rows_[guess].index);
    }
    const auto row = std::ranges::lower_bound(rows_, key, {}, &Ranked::key);
    if (row == rows_.end() || row->key != key) {
      fail(ErrorCode::kInvalidModel, "tree ", tree, " has no node ", id);
    }
    tree_start_ = static_cast<uint64_t>(row - rows_.begin() - id);
    return static_cast<size_t>(row->index);
  }

 private:
  static uint64_t key_of(int64_t tree, int64_t id) {
    if (!std::in_range<uint32_t>(tree) || !std::in_range<uint32_t>(id)) {
      fail(ErrorCode::kInvalidModel, "node ", id, " of tree ", tree, " is numbered out of range");
    }
    return static_cast<uint64_t>(tree) << 32 | static_cast<uint64_t>(id);
  }

  std::vector<Ranked> rows_;
  uint64_t tree_start_ = 0;
};

Trees::Test test_named(const std::string& name) {
  constexpr std::string_view kNames[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) fail(ErrorCode::kInvalidModel, "'", name, "' is not a node mode");
  return static_cast<Trees::Test>(found - kNames);
}

int64_t checked_position(std::string_view what, int64_t position, size_t count) {
  if (position < 0 || std::cmp_greater_equal(position, count)) {
    fail(ErrorCode::kInvalidModel, "there is no ", what, " ", position, " among ", count);
  }
  return position;
}

}  // namespace

Trees read_listed_trees(const Node& node, const char* prefix) {
  const NodeColumns columns(node);
  const size_t count = columns.size();
  const auto tree_ids = integer_attribute(node, "nodes_treeids", count);
  NodeIndex index(tree_ids, integer_attribute(node, "nodes_nodeids", count));
  const std::vector<double> thresholds = real_attribute(node, "nodes_values", count);
  const auto& modes = node.attribute<std::vector<std::string>>("nodes_modes");
  expect_length("nodes_modes", modes.size(), count);

  Trees trees;
  std::vector<Trees::Link> links;
  for (size_t i = 0; i < count; ++i) {
    const bool is_leaf = modes[i] == "LEAF";
    links.push_back(is_leaf ? ~trees.leaves++ : std::ssize(trees.branches));
    if (!is_leaf) trees.branches.push_back(columns.branch(i, test_named(modes[i]), thresholds[i]));
  }
  std::vector<uint8_t> has_parent(count);
  for (size_t i = 0; i < count; ++i) {
    if (links[i] < 0) continue;
    const auto link_to = [&](int64_t id) {
      const size_t child = index.find(tree_ids[i], id);
      has_parent[child] = 1;
      return links[child];
    };
    trees.branches[links[i]].if_true = link_to(columns.if_true[i]);
    trees.branches[links[i]].if_false = link_to(columns.if_false[i]);
  }
  // A tree starts at its first node without a parent. One that has none loops, and is refused
  // later.
  int64_t rooted = -1;
  for (const Ranked& row : index.rows()) {
    if (has_parent[row.index] != 0 || tree_ids[row.index] == rooted) continue;
    rooted = tree_ids[row.index];
    trees.roots.push_back(links[row.index]);
  }

  const auto targets = integer_attribute(node, text_of(prefix, "_ids"));
  const auto in_tree = integer_attribute(node, text_of(prefix, "_treeids"), targets.size());
  const auto at_node = integer_attribute(node, text_of(prefix, "_nodeids"), targets.size());
  const auto weights = real_attribute(node, text_of(prefix, "_weights"), targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    const Trees::Link link = links[index.find(in_tree[i], at_node[i])];
    if (link < 0) trees.votes.push_back({~link, targets[i], weights[i]});
  }
  return trees;
}

Trees read_linked_trees(const Node& node) {
  const NodeColumns columns(node);
  const size_t count = columns.size();
  const auto true_is_leaf = integer_attribute(node, "nodes_trueleafs", count);
  const auto false_is_leaf = integer_attribute(node, "nodes_falseleafs", count);
  const std::vector<double> thresholds = real_attribute(node, "nodes_splits", count);
  const auto& modes = node.attribute<Tensor>("nodes_modes");
  expect_length("nodes_modes", static_cast<size_t>(modes.size()), count);
  const auto targets = integer_attribute(node, "leaf_targetids");
  const std::vector<double> weights = real_attribute(node, "leaf_weights", targets.size());
  const std::vector<double> members = real_attribute(node, "membership_values");

  Trees trees;
  for (; trees.leaves < std::ssize(targets); ++trees.leaves) {
    trees.votes.push_back({trees.leaves, targets[trees.leaves], weights[trees.leaves]});
  }
  const auto link_to = [&](int64_t position, int64_t is_leaf) {
    return is_leaf != 0 ? ~checked_position("leaf", position, targets.size())
                        : checked_position("node", position, count);
  };
  auto member = members.begin();
  for (size_t i = 0; i < count; ++i) {
    const auto test = static_cast<Trees::Test>(
        checked_position("node mode", integer_at(modes, static_cast<int64_t>(i)), 7));
    Trees::Branch& branch = trees.branches.emplace_back(columns.branch(i, test, thresholds[i]));
    branch.if_true = link_to(columns.if_true[i], true_is_leaf[i]);
    branch.if_false = link_to(columns.if_false[i], false_is_leaf[i]);
    if (test != Trees::Test::kMember) continue;
    if (member == members.end()) {
      fail(ErrorCode::kInvalidModel, "membership_values has no set for node ", i);
    }
    const auto end = std::find_if(member, members.end(), [](double x) { return std::isnan(x); });
    branch.members.assign(member, end);
    member = end == members.end() ? end : end + 1;
  }
  for (const int64_t root : integer_attribute(node, "tree_roots")) {
    trees.roots.push_back(link_to(root, 0));
  }
  return trees;
}

}  // namespace isonnx
