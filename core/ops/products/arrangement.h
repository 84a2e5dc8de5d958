#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/view.h"

// What the nodes between a cache and attention's products do, without moving an element.
namespace isonnx {

// Each stands for a node. All but the roundings have an operand: a list, or the one factor.
enum class ArrangingStep : uint8_t {
  kReshape,
  kReshapeWithZeros,
  kUnsqueeze,
  kExpand,
  kTranspose,
  kScale,
  kRoundToFloat16,
  kRoundToBFloat16,
};

// A float tensor whose numbers are those of a view, in their order, after a Reading. A step that
// this cannot express is done after all, into scratch memory.
class Arrangement {
 public:
  Arrangement(Context& context, const View& source);

  const Shape& shape() const { return shape_; }
  const Reading& reading() const { return reading_; }

  void apply(ArrangingStep step, const Tensor* operand);
  void expand(const Shape& shape);

  // The sizes of all but the last two axes, split so that one stride serves each.
  Shape finest_batch();
  // Under a shape of the same size. That may change reading().
  View as(const Shape& shape);
  // Of float32, with the reading done.
  const Tensor& dense();

 private:
  // Splits the view's axes where those of the shape end, and returns these ends.
  Axes align();
  bool try_to_align(Axes& ends);
  void transpose(const Axes& permutation);
  void round_to(ElementType type);
  void settle(ElementType type);

  Context& context_;
  Shape shape_;
  View elements_;
  Reading reading_;
  Tensor storage_;
};

// A list of steps in a node's attribute. Step i has input `first_operand + i`.
class ArrangingSteps {
 public:
  ArrangingSteps(const Node& node, std::string_view attribute, size_t first_operand)
      : steps_(node.attribute<std::vector<int64_t>>(attribute)), first_operand_(first_operand) {}

  size_t end_of_operands() const { return first_operand_ + steps_.size(); }
  Arrangement of_input(Context& context, size_t input) const;
  Shape shape_of_input(Context& context, size_t input) const;

 private:
  const Tensor* operand(Context& context, size_t step) const;

  std::vector<int64_t> steps_;
  size_t first_operand_;
};

}  // namespace isonnx
