#pragma once

#include <cstdint>
#include <vector>

#include "backend/forest.h"
#include "graph/graph.h"

namespace isonnx {

// What the attributes of all three tree operators come down to.
struct Trees {
  enum class Test : uint8_t { kAtMost, kBelow, kAtLeast, kAbove, kEqual, kUnequal, kMember };

  // A branch's position, or the complement of a leaf's.
  using Link = int64_t;

  struct Branch {
    Test test;
    bool missing_is_true;
    int64_t feature;
    double threshold;
    Link if_true;
    Link if_false;
    std::vector<double> members;
  };
  struct Vote {
    int64_t leaf;
    int64_t target;
    double weight;
  };

  // Links and leaves are in range, but may still form cycles.
  std::vector<Branch> branches;
  std::vector<Link> roots;
  std::vector<Vote> votes;
  int64_t leaves = 0;
};

// `prefix` is "class" or "target".
Trees read_listed_trees(const Node& node, const char* prefix);
Trees read_linked_trees(const Node& node);

// Throws if a tree loops, or a feature or target is out of range.
template <typename Real>
Forest<Real> compile_trees(const Trees& trees, int64_t targets, Aggregation aggregation);

}  // namespace isonnx
