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

#include "ops/products/arrangement.h"
#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

enum Role : uint8_t { kScores, kBefore, kBetween };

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

bool is_float_chain(const Node& node, const Match& match) {
  const std::optional<Chain> chain = chain_of(node, *match.analysis);
  return chain && chain->program.type == ElementType::kFloat32;
}

bool maps_floats(const Node& node, const Match& match) {
  return is_float_chain(node, match) && chain_of(node, *match.analysis).value().inputs.size() == 1;
}

bool has_no_epilogue(const Node& node, const Match& /*match*/) {
  return node.find("epilogue") == nullptr;
}

// The chain between the first product and the Softmax, with the product as its input 0.
std::optional<Chain> chain_before(const Match& match) {
  const Node& product = *match[kScores];
  if (match[kBefore] != nullptr) {
    Chain chain = chain_of(*match[kBefore], *match.analysis).value();
    chain.move_to_front(product.outputs[0]);
    return chain;
  }
  const auto* epilogue = product.find_attribute<std::shared_ptr<const Program>>("epilogue");
  if (epilogue == nullptr) return std::nullopt;
  Chain chain{**epilogue, product.outputs};
  for (Variable* operand : operands_of(product)) chain.inputs.push_back(operand);
  return chain;
}

std::optional<Node> fuse(const Match& match, Model& model) {
  const Node& first = *match[kScores];
  const Node& last = match.last();
  Node node{.op_type = "SoftmaxProduct",
            .domain = std::string(kInternalDomain),
            .inputs = {first.inputs[0], first.inputs[1], last.inputs[1]}};
  if (const std::optional<Chain> before = chain_before(match)) {
    node.attributes["before"] = std::make_shared<const Program>(before->program);
    node.inputs.insert(node.inputs.end(), before->inputs.begin() + 1, before->inputs.end());
  }
  node.attributes["operands"] = int64_t{std::ssize(node.inputs) - 3};
  node.attributes["perm_queries"] = permutation_of(first, "perm_a");
  for (const Node* product : {&first, &last}) {
    const std::vector<int64_t> axes = permutation_of(*product, "perm_b");
    std::vector<int64_t> steps;
    if (!axes.empty()) {
      steps.push_back(static_cast<int64_t>(ArrangingStep::kTranspose));
      node.inputs.push_back(
          model.add_constant(product->label(), Tensor::copy_of<int64_t>({std::ssize(axes)}, axes)));
    }
    node.attributes[product == &first ? "key_steps" : "value_steps"] = steps;
  }
  for (Variable* operand : operands_of(last)) node.inputs.push_back(operand);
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
  // An epilogue takes only float32 operands.
  const Pattern masked =
      any_op().where(is_float_chain).after(scores.where(has_no_epilogue)).as(kBefore);
  const Pattern weights = op("Softmax", {scores | masked}).where(is_along_rows);
  const Pattern mapped = any_op().where(maps_floats).after(weights).as(kBetween);
  const Pattern attention =
      op("MatMul", {weights | mapped}).where(is_plain_product).where(reads_rows_in_place);
  return fuse_matches(model, analysis, attention,
                      [&](const Match& match) { return fuse(match, model); });
}

}  // namespace isonnx::optimizer
