// Turns shape arithmetic into constants, and computed Reshape targets into fixed ones. A size
// that is known only at run time is read once, whichever tensors have it.
//
// Keeps bits: the analysis gives only integers that every successful run would compute. In a
// target, a size that is the input's own at that axis means what a 0 means.
#include <algorithm>
#include <map>
#include <utility>

#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

bool fold_known_values(const Node& node, Analysis& analysis) {
  Variable* output = node.outputs[0];
  const Sizes* values = analysis.values(output);
  if (values == nullptr) return false;
  const std::optional<std::vector<int64_t>> numbers = numbers_of(*values);
  if (!numbers) return false;
  Tensor tensor(output->type.element,
                analysis.shape(output)->empty() ? Shape() : Shape{std::ssize(*numbers)});
  for (size_t i = 0; i < numbers->size(); ++i) {
    const int64_t number = (*numbers)[i];
    switch (tensor.type()) {
      case ElementType::kBool: tensor.data<bool>()[i] = number != 0; break;
      case ElementType::kInt32: tensor.data<int32_t>()[i] = static_cast<int32_t>(number); break;
      default: tensor.data<int64_t>()[i] = number;
    }
  }
  output->constant = std::move(tensor);
  return true;
}

bool fix_reshape_target(const Node& node, Rewriter& rewriter) {
  if (!node.is("Reshape") || !node.has_input(1) || node.constant_input(1) != nullptr) return false;
  Analysis& analysis = rewriter.analysis();
  const Sizes* x = analysis.shape(node.inputs[0]);
  const std::optional<Sizes> target = analysis.symbolic_list(node.inputs[1]);
  if (x == nullptr || !target) return false;
  std::vector<int64_t> fixed;
  for (size_t axis = 0; axis < target->size(); ++axis) {
    const Size& size = (*target)[axis];
    if (size.is(0) && node.flag("allowzero")) return false;
    if (!size.known() && !(axis < x->size() && size == (*x)[axis])) return false;
    fixed.push_back(size.known() ? size.value : 0);
  }
  rewriter.emit_instead(rewriter.reshape(node, node.inputs[0], fixed), node);
  return true;
}

// The variables that hold symbols, by their type, their rank and then their values.
using Holders = std::map<std::vector<int64_t>, Variable*>;

bool reuse_equal_values(const Node& node, Rewriter& rewriter, Holders& holders) {
  Variable* output = node.outputs[0];
  const Sizes* values = rewriter.analysis().values(output);
  if (values == nullptr) return false;
  std::vector<int64_t> key{static_cast<int64_t>(output->type.element),
                           std::ssize(*rewriter.analysis().shape(output))};
  for (const Size& size : *values) key.insert(key.end(), {size.value, size.symbol});
  Variable*& holder = holders[std::move(key)];
  if (rewriter.producer(holder) == nullptr) {
    holder = output;
    return false;
  }
  rewriter.replace(output, holder);
  return true;
}

}  // namespace

Rule shape_folding() {
  return [holders = Holders()](const Node& node, Rewriter& rewriter) mutable {
    // What has only constant inputs is left to constant folding, which checks them.
    const auto is_variable = [](const Variable* input) { return input && !input->constant; };
    if (node.outputs.size() != 1 || !node.has_output(0) ||
        std::ranges::none_of(node.inputs, is_variable)) {
      return false;
    }
    return fold_known_values(node, rewriter.analysis()) ||
           reuse_equal_values(node, rewriter, holders) || fix_reshape_target(node, rewriter);
  };
}

}  // namespace isonnx::optimizer
