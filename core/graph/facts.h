#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "base/shapes.h"
#include "graph/model.h"

namespace isonnx {

// An integer that is known now, or a symbol for one that is known at run time.
// Sizes that compare equal are equal in every run. Others may or may not be.
struct Size {
  int64_t value = 0;
  uint32_t symbol = 0;  // 0 where `value` counts.
  bool may_be_negative = false;

  bool known() const { return symbol == 0; }
  bool is(int64_t number) const { return known() && value == number; }
  bool operator==(const Size&) const = default;
};

using Sizes = std::vector<Size>;
using MaybeSizes = std::optional<Sizes>;

Sizes sizes_of(std::span<const int64_t> numbers);
// The result's item i is sizes[permutation[i]].
Sizes rearranged(const Sizes& sizes, std::span<const int64_t> permutation);
// Nothing unless all are known.
std::optional<std::vector<int64_t>> numbers_of(const Sizes& sizes);

// What holds for a variable in every run in which its node succeeds.
struct Facts {
  MaybeSizes shape;
  MaybeSizes values;  // Of a short integer or bool tensor with at most one axis.
};

// Facts start from the constants and from the inputs' ranks and fixed sizes, which runs enforce.
// Annotations and the names of dimensions are often wrong, so they play no part.
class Analysis {
 public:
  static constexpr size_t kMaxValues = 2 * kMaxRank;

  void declare(const Variable* variable, const ModelInput& input);
  // Keeps those of the facts that are possible and are tracked.
  void record(const Variable* variable, Facts facts);

  // Null where unknown, and for a null variable.
  const Sizes* shape(const Variable* variable);
  const Sizes* values(const Variable* variable);
  const Sizes* input_shape(const Node& node, size_t index) {
    return node.has_input(index) ? shape(node.inputs[index]) : nullptr;
  }
  bool have_same_shape(const Variable* left, const Variable* right);

  // A list that old opsets give as an attribute and new ones as an input.
  // It is empty if the node has neither, and nothing if it is not known.
  std::optional<std::vector<int64_t>> list(const Node& node, std::string_view attribute,
                                           size_t input);

  // The items of a short list, with symbols for those that are not known.
  MaybeSizes symbolic_list(const Variable* list);

  Size new_dimension() { return {0, ++symbols_, false}; }
  Size new_integer() { return {0, ++symbols_, true}; }
  Sizes new_shape(size_t rank);

 private:
  struct Entry {
    Facts facts;
    bool is_from_constant = false;
  };

  Facts& facts_of(const Variable* variable);

  std::deque<Entry> entries_;  // By variable id. References outlive growth.
  uint32_t symbols_ = 0;
};

// Counted from the front. Nothing if one is out of range or repeated.
std::optional<Axes> valid_axes(std::span<const int64_t> axes, size_t rank);

}  // namespace isonnx
