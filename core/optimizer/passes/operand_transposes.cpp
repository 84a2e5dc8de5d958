// Lets MatMul read a transposed operand where it lies, as attention's heads need.
//
// Keeps bits: a dot product runs over the same elements in the same order, whatever their strides.
#include <utility>

#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {

bool absorb_operand_transposes(const Node& node, Rewriter& rewriter) {
  if (!node.is("MatMul")) return false;
  for (const size_t side : {0, 1}) {
    const char* key = side == 0 ? "perm_a" : "perm_b";
    const std::optional<Transposed> operand = as_transposed(node.inputs[side], rewriter);
    if (!operand || operand->permutation.size() < 2 || node.find(key) != nullptr) continue;
    Node product = node;
    product.inputs[side] = operand->source;
    product.attributes[key] =
        std::vector<int64_t>(operand->permutation.begin(), operand->permutation.end());
    rewriter.emit(std::move(product));
    return true;
  }
  return false;
}

}  // namespace isonnx::optimizer
