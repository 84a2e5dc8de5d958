#include <algorithm>
#include <cstddef>
#include <limits>

#include "base/job.h"
#include "base/shapes.h"
#include "cpu/host/cpu_host_kernels.h"
#include "simd/simd.h"

namespace isonnx {
namespace {

constexpr size_t kLanes = kForestLanes;
// A block of rows passes each tree together. Its keys and totals should stay in cache meanwhile.
constexpr size_t kBlockBytes = 24 << 10;

// Feature f of row r is at keys[f * kLanes + r]. The lanes are rows if kLaneStride is 1, and
// trees of one row if it is 0.
template <size_t kLaneStride, typename Node, typename Key>
[[gnu::always_inline]] inline void descend(const Node* nodes, const Key* keys, uint32_t depth,
                                           const Node* (&at)[kLanes]) {
  for (Key narrowest = 0; depth > 0 && narrowest != ~Key{0}; --depth) {
    narrowest = ~Key{0};
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const Node& node = *at[lane];
      const Key key = keys[node.key + lane * kLaneStride];
      narrowest &= node.width;
      at[lane] = nodes + (node.next + (key - node.low > node.width ? 1 : 0));
    }
  }
}

template <typename Real>
class Block {
 public:
  using Key = Forest<Real>::Key;
  using Node = Forest<Real>::Node;

  static size_t bytes_for(const Forest<Real>& forest, int64_t rows) {
    const auto keys = static_cast<int64_t>(forest.columns.size() * sizeof(Key) / 4);
    return checked_byte_size(ElementType::kInt32, {rows, 2 * (forest.targets + 1) + keys});
  }

  // `capacity` is a multiple of kLanes.
  Block(const Forest<Real>& forest, void* memory, size_t capacity)
      : forest_(forest),
        width_(static_cast<size_t>(forest.targets) + 1),
        totals_(static_cast<double*>(memory)),
        keys_(reinterpret_cast<Key*>(totals_ + capacity * width_)) {}

  void predict(const Real* features, size_t rows, int64_t row_length, double* scores) {
    for (size_t row = 0; row < rows; ++row, features += row_length) {
      Key* key = keys_of(row);
      for (const int64_t column : forest_.columns) {
        *key = Forest<Real>::key_of(features[column]);
        key += kLanes;
      }
    }
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Aggregation aggregation = forest_.aggregation;
    const double start = aggregation == Aggregation::kMin   ? kInfinity
                         : aggregation == Aggregation::kMax ? -kInfinity
                                                            : 0;
    std::fill_n(totals_, rows * width_, start);
    const size_t grouped = rows / kLanes * kLanes;
    if (grouped > 0) walk_rows_together(grouped);
    for (size_t row = grouped; row < rows; ++row) walk_trees_together(row);

    const auto divisor = static_cast<double>(
        aggregation == Aggregation::kAverage ? std::max<size_t>(forest_.trees.size(), 1) : 1);
    for (size_t row = 0; row < rows; ++row) {
      for (size_t target = 0; target + 1 < width_; ++target) {
        const double total = totals_[row * width_ + target];
        *scores++ = total == start ? 0 : total / divisor;
      }
    }
  }

 private:
  Key* keys_of(size_t row) const {
    return keys_ + row / kLanes * kLanes * forest_.columns.size() + row % kLanes;
  }

  [[gnu::always_inline]] void count_votes(const Node* leaf, double* totals) const {
    const auto* vote = forest_.votes.data() + leaf->low;
    do {
      double& total = totals[vote->target];
      if (forest_.aggregation <= Aggregation::kSum) [[likely]] {
        total += vote->weight;
      } else {
        total = forest_.aggregation == Aggregation::kMin ? simd::minimum(total, vote->weight)
                                                         : simd::maximum(total, vote->weight);
      }
    } while (!vote++->is_last);
  }

  void walk_rows_together(size_t rows) const {
    const Node* nodes = forest_.nodes.data();
    for (const auto& tree : forest_.trees) {
      for (size_t row = 0; row < rows; row += kLanes) {
        const Node* at[kLanes];
        std::ranges::fill(at, nodes + tree.root);
        descend<1>(nodes, keys_of(row), tree.depth, at);
        for (size_t lane = 0; lane < kLanes; ++lane) {
          count_votes(at[lane], totals_ + (row + lane) * width_);
        }
      }
    }
  }

  void walk_trees_together(size_t row) const {
    const Node* nodes = forest_.nodes.data();
    for (size_t first = 0; first < forest_.trees.size(); first += kLanes) {
      const size_t count = std::min(kLanes, forest_.trees.size() - first);
      const Node* at[kLanes];
      uint32_t depth = 0;
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const auto& tree = forest_.trees[first + std::min(lane, count - 1)];
        at[lane] = nodes + tree.root;
        depth = std::max(depth, tree.depth);
      }
      descend<0>(nodes, keys_of(row), depth, at);
      for (size_t lane = 0; lane < count; ++lane) count_votes(at[lane], totals_ + row * width_);
    }
  }

  const Forest<Real>& forest_;
  size_t width_;
  double* totals_;
  Key* keys_;
};

template <typename Real>
void predict_rows(const ForestProblem<Real>& problem, Threads& threads) {
  const Forest<Real>& forest = problem.forest;
  constexpr auto kGroup = static_cast<int64_t>(kLanes);
  const size_t group_bytes = Block<Real>::bytes_for(forest, kGroup);
  const size_t groups = std::max<size_t>(kBlockBytes / group_bytes, 1);
  const auto capacity = static_cast<int64_t>(groups) * kGroup;
  const auto predict_groups = [&](int64_t begin, int64_t end, int worker) {
    Block<Real> block(forest, threads.scratch(worker, groups * group_bytes), groups * kLanes);
    const int64_t last = std::min(end * kGroup, problem.rows);
    for (int64_t row = begin * kGroup; row < last; row += capacity) {
      block.predict(problem.features + row * problem.row_length,
                    static_cast<size_t>(std::min(capacity, last - row)), problem.row_length,
                    problem.scores + row * forest.targets);
    }
  };
  spend_work(static_cast<double>(problem.rows) * forest.steps);
  threads.for_ranges(divide_up(problem.rows, kGroup), kGroup * forest.steps, predict_groups);
}

}  // namespace

void CpuHostKernels::predict(const ForestProblem<float>& problem) {
  predict_rows(problem, threads_);
}
void CpuHostKernels::predict(const ForestProblem<double>& problem) {
  predict_rows(problem, threads_);
}

}  // namespace isonnx
