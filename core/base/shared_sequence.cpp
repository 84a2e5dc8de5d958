#include "base/shared_sequence.h"

#include <utility>

#include "base/charge.h"
#include "base/job.h"

namespace isonnx {

struct SharedSequence::Node {
  std::shared_ptr<const Value> item;
  std::shared_ptr<Node> sides[2];
  int64_t size = 1;
};

namespace {

using Node = SharedSequence::Node;
using Tree = std::shared_ptr<Node>;
// Inside a Value, which does not know the node's type.
using Root = std::shared_ptr<void>;

int64_t size_of(const Tree& tree) { return tree != nullptr ? tree->size : 0; }

Tree make_node(Node node) {
  return std::allocate_shared<Node>(ChargedAllocator<Node>(), std::move(node));
}

// The root, which no other version has from now on.
Node& own(Tree& tree) {
  if (tree.use_count() > 1) tree = make_node(*tree);
  return *tree;
}

void count(Node& node) { node.size = 1 + size_of(node.sides[0]) + size_of(node.sides[1]); }

// Makes the child on that side the root.
void lift(Tree& tree, int side) {
  Node& top = own(tree);
  Node& child = own(top.sides[side]);
  Tree lifted = std::exchange(top.sides[side], std::move(child.sides[1 - side]));
  count(top);
  child.sides[1 - side] = std::exchange(tree, std::move(lifted));
  count(child);
}

// A weight-balanced tree with the ratios 3 and 2. The root is owned, and one side has changed by
// one.
void rebalance(Tree& tree) {
  count(*tree);
  const auto weight = [](const Tree& part) { return size_of(part) + 1; };
  for (const int side : {0, 1}) {
    Tree& heavy = tree->sides[side];
    if (weight(heavy) <= 3 * weight(tree->sides[1 - side])) continue;
    if (weight(heavy->sides[1 - side]) >= 2 * weight(heavy->sides[side])) lift(heavy, 1 - side);
    return lift(tree, side);
  }
}

void insert_into(Tree& tree, int64_t position, Tree leaf) {
  if (tree == nullptr) {
    tree = std::move(leaf);
    return;
  }
  Node& node = own(tree);
  const int64_t before = size_of(node.sides[0]);
  const bool goes_after = position > before;
  insert_into(node.sides[goes_after ? 1 : 0], goes_after ? position - before - 1 : position,
              std::move(leaf));
  rebalance(tree);
}

std::shared_ptr<const Value> take_from(Tree& tree, int64_t position) {
  Node& node = own(tree);
  const int64_t before = size_of(node.sides[0]);
  std::shared_ptr<const Value> item;
  if (position != before) {
    const bool is_after = position > before;
    item = take_from(node.sides[is_after ? 1 : 0], is_after ? position - before - 1 : position);
  } else if (node.sides[1] != nullptr) {
    item = std::exchange(node.item, take_from(node.sides[1], 0));
  } else {
    item = std::move(node.item);
    tree = Tree(std::move(node.sides[0]));
    return item;
  }
  rebalance(tree);
  return item;
}

}  // namespace

SharedSequence::SharedSequence(Value value) {
  if (is_in(value)) {
    root_ = std::static_pointer_cast<Node>(std::get<Root>(std::move(value.content_)));
    return;
  }
  for (Value& item : value.sequence()) push_back(std::move(item));
}

bool SharedSequence::is_in(const Value& value) {
  return std::holds_alternative<Root>(value.content_);
}

Value SharedSequence::as_value() && {
  Value value;
  value.content_.emplace<Root>(std::move(root_));
  return value;
}

int64_t SharedSequence::size() const { return size_of(root_); }

const Value& SharedSequence::at(int64_t position) const {
  const Node* node = root_.get();
  for (int64_t before = 0; (before = size_of(node->sides[0])) != position;) {
    node = node->sides[position > before ? 1 : 0].get();
    if (position > before) position -= before + 1;
  }
  return *node->item;
}

void SharedSequence::insert(int64_t position, Value item) {
  auto kept = std::allocate_shared<Value>(ChargedAllocator<Value>(), std::move(item));
  insert_into(root_, position, make_node({.item = std::move(kept)}));
}

void SharedSequence::push_back(Value item) {
  if (size() % 256 == 255) spend_work(256 * 64);
  insert(size(), std::move(item));
}

void SharedSequence::erase(int64_t position) { take_from(root_, position); }

}  // namespace isonnx
