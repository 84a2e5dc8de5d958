// Lets a product run the elementwise chain that follows it, on each tile while that is in cache.
//
// Keeps bits: the dot products are finished and rounded first, and the chain's program is
// unchanged. Operands of shapes that the kernels cannot take make the operator run it afterwards.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ops/registry.h"
#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

enum Role : uint8_t { kProduct };

size_t first_operand_of(const Node& node) {
  const auto find = operator_of(node).epilogue_input;
  return find != nullptr ? find(node) : 0;
}

bool takes_epilogue(const Node& node, const Match& match) {
  return first_operand_of(node) > 0 &&
         !is_repeated_in(node.outputs[0], match.last().outputs[0], *match.analysis);
}

bool gives_floats(const Node& node, const Match& /*match*/) {
  return node.output_type(0) == ElementType::kFloat32 && node.inputs.size() <= kMaxProgramInputs;
}

// The product moves to the place of the chain, where all the operands exist.
std::optional<Node> fuse(const Match& match) {
  std::optional<Chain> chain = chain_of(match.last(), *match.analysis);
  if (!chain || chain->program.type != ElementType::kFloat32) return std::nullopt;
  Node product = *match[kProduct];
  std::vector<Variable*>& inputs = chain->inputs;
  chain->move_to_front(product.outputs[0]);
  const auto is_float32 = [](const Variable* operand) {
    return operand->type.element == ElementType::kFloat32;
  };
  if (!std::all_of(inputs.begin() + 1, inputs.end(), is_float32)) return std::nullopt;
  product.name = product.label();
  product.inputs.resize(first_operand_of(product));
  product.inputs.insert(product.inputs.end(), inputs.begin() + 1, inputs.end());
  product.attributes["epilogue"] = std::make_shared<const Program>(chain->program);
  return product;
}

}  // namespace

int64_t fuse_epilogues(Model& model, Analysis& analysis) {
  // Of two products, as in a residual block, the later one: the other's result is then ready.
  const Pattern product = any_op().where(takes_epilogue).as(kProduct);
  return fuse_matches(model, analysis, any_op().where(gives_floats).after(product), fuse);
}

}  // namespace isonnx::optimizer
