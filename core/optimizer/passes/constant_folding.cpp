// Runs nodes whose inputs are all constant, once, while the model loads.
//
// Keeps bits: the run-time operators and kernels do the work. Random nodes stay, and so do nodes
// that fail, because the run may never reach them. The limits count elements and steps, not bytes
// and time, so that every target folds the same nodes.
#include <algorithm>
#include <map>
#include <utility>

#include "isonnx/error.h"
#include "ops/narrowing.h"
#include "ops/registry.h"
#include "optimizer/evaluate.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

// How many more elements than its inputs have a node may make.
constexpr int64_t kGrowthOfNode = int64_t{1} << 18;
// The model's constants may double, and then grow by this many elements.
constexpr int64_t kGrowthOfModel = int64_t{1} << 23;
// The steps, such as multiply-adds, that folding may take: for the model, for each element of its
// constants, and for each node. The last lets arithmetic on shapes fold when all else is spent.
constexpr double kWorkOfModel = 1 << 26;
constexpr double kWorkOfElement = 32;
constexpr double kWorkOfNode = 1 << 12;

struct Budget {
  int64_t elements;  // That the model may still gain.
  double work;
};

// Room for the widest elements, and for the operator's scratch memory.
size_t memory_for(int64_t elements) {
  constexpr int64_t kBytesPerElement = 64;
  return static_cast<size_t>(std::min<int64_t>(elements * kBytesPerElement, PTRDIFF_MAX));
}

bool is_foldable(const Node& node) {
  const auto is_variable = [](const Variable* input) { return input && !input->constant; };
  // A count of elements does not bound the size of strings.
  const auto is_other_kind = [](const Variable* output) {
    return output && (!output->type.is_tensor() || output->type.element == ElementType::kString);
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

struct InputElements {
  int64_t read = 0;
  int64_t freed = 0;  // Those of the constants that nothing else reads.
};

InputElements count_input_elements(const Node& node, Rewriter& rewriter) {
  InputElements elements;
  std::map<size_t, int64_t> reads;  // By variable id.
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor* input = node.constant_input(i);
    if (input == nullptr) continue;
    const int64_t count = ++reads[node.inputs[i]->id];
    if (count == 1) elements.read += input->size();
    if (count == rewriter.uses(node.inputs[i])) elements.freed += input->size();
  }
  return elements;
}

bool fold(const Node& node, Rewriter& rewriter, Numerics numerics, Budget& budget) {
  const auto [read, freed] = count_input_elements(node, rewriter);
  const int64_t limit = std::min(read + kGrowthOfNode, freed + budget.elements);
  if (node.has_output(0) && is_known_to_exceed(rewriter.analysis().shape(node.outputs[0]), limit)) {
    return false;
  }
  budget.work += kWorkOfNode;
  // One pass over the inputs covers the operators that have short loops of their own.
  const double reading = operator_of(node).has(kView) ? 0 : static_cast<double>(read);
  if (reading > budget.work) return false;
  budget.work -= reading;
  std::vector<Value> results;
  try {
    results = evaluate(node, numerics, memory_for(read + kGrowthOfNode), budget.work);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kAborted) throw;
    return false;
  }
  int64_t made = 0;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) made += results[i].tensor().size();
  }
  if (made > limit) return false;
  budget.elements += freed - made;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) node.outputs[i]->constant = std::move(results[i].tensor());
  }
  return true;
}

}  // namespace

bool widens_matrix(const Node& node) {
  const Tensor* halves = widens_halves(node) ? node.constant_input(0) : nullptr;
  return halves != nullptr && halves->rank() == 2 && halves->size() >= kLargeMatrix;
}

Rule constant_folding(const Model& model, Numerics numerics, bool leaves_matrices) {
  int64_t elements = 0;
  for (const std::unique_ptr<Variable>& variable : model.variables) {
    if (const std::optional<Tensor>& constant = variable->constant) elements += constant->size();
  }
  Budget budget{kGrowthOfModel + elements,
                kWorkOfModel + kWorkOfElement * static_cast<double>(elements)};
  return [numerics, budget, leaves_matrices](const Node& node, Rewriter& rewriter) mutable {
    if (leaves_matrices && widens_matrix(node)) return false;
    return is_foldable(node) && fold(node, rewriter, numerics, budget);
  };
}

}  // namespace isonnx::optimizer
