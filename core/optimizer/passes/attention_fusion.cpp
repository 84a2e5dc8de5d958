// Joins a MatMul, a Softmax along the last axis and the MatMul that reads it, with the elementwise
// nodes between them. The scores then exist only a few rows at a time.
//
// Keeps bits: each row goes through the same chains, programs and Softmax as before. Nothing is
// rescaled on the way, as it is in flash attention.
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

enum Role : uint8_t { kScores, kBetween };

std::vector<int64_t> permutation_of(const Node& node, std::string_view attribute) {
  return node.attribute_or<std::vector<int64_t>>(attribute, {});
}

// Those of its epilogue.
std::span<Variable* const> operands_of(const Node& product) {
  return std::span(product.inputs).subspan(std::min<size_t>(3, product.inputs.size()));
}

// Constant weights gain more from being packed once.
bool is_plain_product(const Node& node, const Match& /*match*/) {
  return node.input_type(0) == ElementType::kFloat32 && !node.inputs[1]->constant;
}

bool reads_rows_in_place(const Node& node, const Match& /*match*/) {
  return node.find("perm_a") == nullptr;
}

bool is_along_rows(const Node& softmax, const Match& match) {
  const auto axis = softmax.attribute<int64_t>("axis");
  const Sizes* shape = match.analysis->shape(softmax.inputs[0]);
  return axis == -1 || (shape != nullptr && axis == std::ssize(*shape) - 1);
}

bool maps_floats(const Node& node, const Match& match) {
  const std::optional<Chain> chain = chain_of(node, *match.analysis);
  return chain && chain->inputs.size() == 1 && chain->program.type == ElementType::kFloat32;
}

std::optional<Node> fuse(const Match& match) {
  const Node& first = *match[kScores];
  const Node& last = match.last();
  Node node{.op_type = "SoftmaxProduct",
            .domain = std::string(kInternalDomain),
            .inputs = {first.inputs[0], first.inputs[1], last.inputs[1]}};
  for (const Node* product : {&first, &last}) {
    for (Variable* operand : operands_of(*product)) node.inputs.push_back(operand);
  }
  node.attributes["operands"] = int64_t{std::ssize(operands_of(first))};
  node.attributes["perm_queries"] = permutation_of(first, "perm_a");
  node.attributes["perm_keys"] = permutation_of(first, "perm_b");
  node.attributes["perm_values"] = permutation_of(last, "perm_b");
  if (const Attribute* program = first.find("epilogue")) node.attributes["before"] = *program;
  if (const Attribute* program = last.find("epilogue")) node.attributes["epilogue"] = *program;
  if (const Node* between = match[kBetween]) {
    node.attributes["after"] =
        std::make_shared<const Program>(chain_of(*between, *match.analysis).value().program);
  }
  return node;
}

}  // namespace

int64_t fuse_attention(Model& model, Analysis& analysis) {
  const Pattern scores = op("MatMul").where(is_plain_product).as(kScores);
  const Pattern weights = op("Softmax", {scores}).where(is_along_rows);
  const Pattern mapped = any_op().where(maps_floats).after(weights).as(kBetween);
  const Pattern attention =
      op("MatMul", {weights | mapped}).where(is_plain_product).where(reads_rows_in_place);
  return fuse_matches(model, analysis, attention, fuse);
}

}  // namespace isonnx::optimizer
