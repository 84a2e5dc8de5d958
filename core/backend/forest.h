#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

// Decision trees in a form that is walked without branches, eight paths at a time.
namespace isonnx {

// Enough independent paths to hide the latency of a step's two loads.
inline constexpr uint32_t kForestLanes = 8;

enum class Aggregation : uint8_t { kAverage, kSum, kMin, kMax };

// Real is float or double. Features become unsigned keys in their own order, with NaN last. Keys
// wrap around, so NaN is next to both infinities, and one range can take it along with either side.
template <typename Real>
struct Forest {
  using Key = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  static constexpr Key kNanKey = ~Key{0};

  static Key key_of(Real value) {
    constexpr Key kSign = ~(kNanKey >> 1);
    const auto bits = std::bit_cast<Key>(value + Real{0});
    const Key key = bits ^ ((Key{0} - (bits >> (8 * sizeof(Key) - 1))) | kSign);
    return std::isnan(value) ? kNanKey : key;
  }

  // Leads to node `next` if key - low <= width, and otherwise to the one after that. A leaf has
  // the greatest width and leads to itself, which leaves `low` free to name its first vote.
  struct Node {
    Key low;
    Key width;
    uint32_t key;  // A position in `columns`, times kForestLanes.
    uint32_t next;
  };
  struct Tree {
    uint32_t root;
    uint32_t depth;
  };
  struct Vote {
    double weight;
    uint32_t target;
    bool is_last;  // Of its leaf. Each leaf has a vote, if only for the spare target.
  };

  std::vector<Node> nodes;
  std::vector<Vote> votes;
  std::vector<Tree> trees;
  std::vector<int64_t> columns;  // The features that the trees read. Never empty.
  int64_t targets = 0;
  double steps = 0;  // Of all trees together, at most.
  Aggregation aggregation = Aggregation::kSum;
};

// Each target takes its votes in the order of the trees.
template <typename Real>
struct ForestProblem {
  const Forest<Real>& forest;
  int64_t rows;
  int64_t row_length;
  const Real* features;
  double* scores;  // [rows, targets]
};

}  // namespace isonnx
