// Runs nodes whose inputs are all constant, once, while the model loads.
//
// Keeps bits: the run-time operators and kernels do the work. Random nodes stay, and so do nodes
// that fail, because the run may never reach them. The limits count elements, not bytes, so that
// every target folds the same nodes.
#include <algorithm>
#include <utility>

#include "isonnx/error.h"
#include "optimizer/analysis/operator_kinds.h"
#include "optimizer/passes/passes.h"
#include "runtime/evaluate.h"

namespace isonnx::optimizer {
namespace {

// How many more elements than its inputs have a node may make, and all nodes together.
constexpr int64_t kGrowthOfNode = int64_t{1} << 18;
constexpr int64_t kGrowthOfModel = int64_t{1} << 23;

// Room for the widest elements, and for the operator's scratch memory.
size_t memory_for(int64_t elements) {
  constexpr int64_t kBytesPerElement = 64;
  return static_cast<size_t>(std::min<int64_t>(elements * kBytesPerElement, PTRDIFF_MAX));
}

bool is_foldable(const Node& node) {
  const auto is_variable = [](const Variable* input) { return input && !input->constant; };
  const auto is_other_kind = [](const Variable* output) {
    return output && !output->type.is_tensor();
  };
  return std::ranges::none_of(node.inputs, is_variable) &&
         std::ranges::none_of(node.outputs, is_other_kind) && node.subgraphs().empty() &&
         !is_random(node);
}

bool is_known_to_exceed(const Sizes* shape, int64_t limit) {
  if (shape == nullptr || !numbers_of(*shape)) return false;
  double count = 1;
  for (const Size& size : *shape) count *= static_cast<double>(size.value);
  return count > static_cast<double>(limit);
}

bool fold(const Node& node, Analysis& analysis, Numerics numerics, int64_t& growth_left) {
  int64_t input_elements = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (const Tensor* input = node.constant_input(i)) input_elements += input->size();
  }
  const int64_t limit = input_elements + std::min(kGrowthOfNode, growth_left);
  if (node.has_output(0) && is_known_to_exceed(analysis.shape(node.outputs[0]), limit)) {
    return false;
  }
  std::vector<Value> results;
  try {
    results = evaluate(node, numerics, memory_for(input_elements + kGrowthOfNode));
  } catch (const Error&) {
    return false;
  }
  int64_t output_elements = 0;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) output_elements += results[i].tensor().size();
  }
  if (output_elements > limit) return false;
  growth_left -= std::max<int64_t>(output_elements - input_elements, 0);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) node.outputs[i]->constant = std::move(results[i].tensor());
  }
  return true;
}

}  // namespace

Rule constant_folding(Numerics numerics) {
  return [numerics, growth_left = kGrowthOfModel](const Node& node, Rewriter& rewriter) mutable {
    return is_foldable(node) && fold(node, rewriter.analysis(), numerics, growth_left);
  };
}

}  // namespace isonnx::optimizer
