// Drops changes of shape that change nothing, and merges those that follow each other.
//
// Keeps bits: none of these nodes moves an element, so only the last shape matters. A merged target
// is used only if it gives that shape for all sizes, 0 included.
#include <algorithm>

#include "ops/registry.h"
#include "ops/shape/axes.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

bool keeps_element_order(const Node& node, Analysis& analysis) {
  if (operator_of(node).has(kView)) return true;
  if (!node.is("Transpose")) return false;
  const Sizes* x = analysis.input_shape(node, 0);
  const std::optional<Axes> permutation = permutation_of(node, analysis);
  if (x == nullptr || !permutation) return false;
  Axes long_axes;
  for (const int64_t axis : *permutation) {
    if (!(*x)[axis].is(1)) long_axes.push_back(axis);
  }
  return std::ranges::is_sorted(long_axes);
}

// Whether the node may refuse sizes that a target with a -1 would take.
bool checks_sizes(const Node& node, Analysis& analysis) {
  if (!operator_of(node).has(kChecksSizes)) return false;
  const auto target = node.is("Reshape") ? analysis.list(node, "shape", 1) : std::nullopt;
  if (target && std::ranges::count(*target, -1) > 0) return false;
  const auto without_ones = [&](const Variable* variable) -> std::optional<Sizes> {
    const Sizes* shape = analysis.shape(variable);
    if (shape == nullptr) return std::nullopt;
    Sizes sizes = *shape;
    std::erase(sizes, Size{1});
    return sizes;
  };
  const std::optional<Sizes> before = without_ones(node.inputs[0]);
  return !before || before != without_ones(node.outputs[0]);
}

std::optional<std::vector<int64_t>> fixed_target(const Sizes& shape, const Sizes* input) {
  std::vector<int64_t> target;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Size& size = shape[axis];
    if (size.known() && size.value > 0) {
      target.push_back(size.value);
    } else {
      target.push_back(input != nullptr && axis < input->size() && size == (*input)[axis] ? 0 : -1);
    }
  }
  // A -1 has no answer beside a size that turns out to be 0.
  const auto open = std::ranges::count(target, -1);
  if (open > 1 || (open == 1 && std::ranges::count(target, 0) > 0)) return std::nullopt;
  return target;
}

}  // namespace

bool eliminate_reshape(const Node& node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis();
  if (!node.has_output(0) || !keeps_element_order(node, analysis)) return false;
  Variable* output = node.outputs[0];
  const Sizes* shape = analysis.shape(output);
  if (shape == nullptr) return false;
  const Node* before = rewriter.producer(node.inputs[0]);
  const bool follows_view = before != nullptr && keeps_element_order(*before, analysis);
  Variable* source = follows_view ? before->inputs[0] : node.inputs[0];
  for (Variable* candidate : {source, node.inputs[0]}) {
    if (!analysis.have_same_shape(candidate, output)) continue;
    rewriter.replace(output, candidate);
    return true;
  }
  // A computed target is a check on the model's inputs, and stays.
  if (!follows_view || (node.has_input(1) && node.constant_input(1) == nullptr)) return false;
  const std::optional<std::vector<int64_t>> target = fixed_target(*shape, analysis.shape(source));
  if (!target || (std::ranges::count(*target, -1) > 0 &&
                  (checks_sizes(*before, analysis) || checks_sizes(node, analysis)))) {
    return false;
  }
  rewriter.emit_instead(rewriter.reshape(node, source, *target), node);
  return true;
}

}  // namespace isonnx::optimizer
