// Merges transposes that follow each other, drops those that move nothing, and lets Gemm read a
// transposed operand in place.
//
// Keeps bits: every element reaches the same place, and a dot product's order does not depend on
// where its operands lie.
#include <algorithm>

#include "ops/shape/axes.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

bool absorb_into_gemm(const Node& node, Rewriter& rewriter) {
  for (const size_t side : {0, 1}) {
    const std::optional<Transposed> operand = as_transposed(node.inputs[side], rewriter);
    if (!operand || !(operand->permutation == Axes{1, 0})) continue;
    Node gemm = node;
    gemm.inputs[side] = operand->source;
    const char* flag = side == 0 ? "transA" : "transB";
    gemm.attributes[flag] = int64_t{node.flag(flag) ? 0 : 1};
    rewriter.emit(std::move(gemm));
    return true;
  }
  return false;
}

}  // namespace

std::optional<Transposed> as_transposed(const Variable* variable, Rewriter& rewriter) {
  const Node* producer = rewriter.producer(variable);
  if (producer == nullptr || !producer->is("Transpose")) return std::nullopt;
  const std::optional<Axes> permutation = permutation_of(*producer, rewriter.analysis());
  if (!permutation) return std::nullopt;
  return Transposed{producer->inputs[0], *permutation};
}

bool eliminate_transpose(const Node& node, Rewriter& rewriter) {
  if (node.is("Gemm")) return absorb_into_gemm(node, rewriter);
  if (!node.is("Transpose") || !node.has_output(0)) return false;
  const std::optional<Axes> permutation = permutation_of(node, rewriter.analysis());
  if (!permutation) return false;
  const std::optional<Transposed> input = as_transposed(node.inputs[0], rewriter);
  if (input && input->permutation.size() == permutation->size()) {
    const Axes both = permuted(input->permutation, *permutation);
    rewriter.emit_instead(rewriter.transpose(node, input->source, both), node);
    return true;
  }
  // Where the rank is unknown, the node still has to check it.
  if (!std::ranges::is_sorted(*permutation) || !rewriter.analysis().shape(node.inputs[0])) {
    return false;
  }
  rewriter.replace(node.outputs[0], node.inputs[0]);
  return true;
}

}  // namespace isonnx::optimizer
