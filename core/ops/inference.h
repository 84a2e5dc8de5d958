#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "graph/facts.h"

namespace isonnx {

// What a shape rule works with. A rule says what holds in every run in which its node succeeds, so
// it need not check what the operator checks, and may throw for a node that cannot succeed.
// Where it does not know, it gives nothing, or a new symbol.
class Inference {
 public:
  Inference(const Node& inferred, Analysis& known)
      : node(inferred), analysis(known), outputs_(inferred.outputs.size()) {}

  // Null unless the input is there and its rank is known.
  const Sizes* shape(size_t input) { return analysis.input_shape(node, input); }
  // Of an input that must have this rank.
  Sizes shape(size_t input, size_t rank);
  // The axis may count from the end.
  Size size(size_t input, int64_t axis);
  // The items of an input that is a short list of integers.
  MaybeSizes items(size_t input);
  // The only element of an input of integers.
  Size integer(size_t input);
  // See Analysis::list.
  std::optional<std::vector<int64_t>> list(std::string_view attribute, size_t input) {
    return analysis.list(node, attribute, input);
  }

  Size unknown() { return analysis.new_dimension(); }
  Sizes unknown(size_t rank) { return analysis.new_shape(rank); }
  Size sum(Size left, Size right);
  Size product(Size left, Size right);
  Size product(const Sizes& sizes);
  // Rounds down.
  Size quotient(Size dividend, Size divisor);
  // What a function makes of a size, if that is known.
  Size apply(Size size, FunctionRef<int64_t(int64_t)> function);
  Sizes broadcast(const Sizes& left, const Sizes& right);

  // For the outputs after the first. One that the node lacks is ignored.
  void set_shape(size_t output, MaybeSizes sizes);
  MaybeSizes take_shape(size_t output) { return std::move(outputs_[output]); }

  const Node& node;
  Analysis& analysis;

 private:
  std::vector<MaybeSizes> outputs_;
};

// Returns the first output's shape, and sets those of the others.
using ShapeRule = MaybeSizes (*)(Inference& at);

template <size_t kInput>
MaybeSizes same_shape_as(Inference& at) {
  const Sizes* shape = at.shape(kInput);
  return shape != nullptr ? MaybeSizes(*shape) : std::nullopt;
}
// Of all inputs, by NumPy's rule.
MaybeSizes broadcast_shape(Inference& at);
MaybeSizes scalar_shape(Inference& at);
// For operators that give only sequences, maps and optionals.
MaybeSizes no_tensors(Inference& at);

// For OperatorDef::values.
MaybeSizes same_values(Inference& at);

// With the sizes `inner` in the place of one axis.
Sizes with_axis_replaced(Sizes sizes, int64_t axis, const Sizes& inner);

}  // namespace isonnx
