// Makes the nodes that repeat, transpose, scale and round the keys and values of a fused attention
// into steps of that node, which then reads its operands where they lie.
//
// Keeps bits: each step is its node's own movement, multiplication or rounding, in the same order.
// Which strides that comes to is found in each run, so nothing is assumed of any size.
#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "ops/products/arrangement.h"
#include "ops/shape/axes.h"
#include "optimizer/chain.h"
#include "optimizer/passes/passes.h"
#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

using enum ArrangingStep;

constexpr size_t kMaxNodes = 12;

bool holds_numbers(const Variable* variable) {
  return variable->type.element == ElementType::kFloat32 || is_half(variable->type.element);
}

// What some nodes do to `source`.
struct Steps {
  Variable* source;
  std::vector<int64_t> kinds;
  std::vector<Variable*> operands;

  Steps& add(ArrangingStep kind, Variable* operand = nullptr) {
    kinds.push_back(static_cast<int64_t>(kind));
    operands.push_back(operand);
    return *this;
  }
  void append(const Steps& later) {
    kinds.insert(kinds.end(), later.kinds.begin(), later.kinds.end());
    operands.insert(operands.end(), later.operands.begin(), later.operands.end());
  }
};

class Absorber {
 public:
  Absorber(Model& model, Graph& graph, Analysis& analysis, const UseCounts& uses)
      : model_(model), graph_(graph), analysis_(analysis), uses_(uses), producers_(graph) {
    for (Node& node : graph.nodes) {
      if (node.is("Shape")) measurers_[node.inputs[0]].push_back(&node);
    }
  }

  int64_t run() {
    for (Node& node : graph_.nodes) {
      if (node.domain != kInternalDomain || node.op_type != "SoftmaxProduct") continue;
      auto place = static_cast<ptrdiff_t>(3 + node.attribute<int64_t>("operands"));
      absorb(node, 1, "key_steps", place);
      absorb(node, 2, "value_steps", place);
    }
    return static_cast<int64_t>(
        std::erase_if(graph_.nodes, [](const Node& node) { return node.op_type.empty(); }));
  }

 private:
  // Puts the new steps before those that the node has, whose operands start at `place`.
  void absorb(Node& attention, size_t input, const char* attribute, ptrdiff_t& place) {
    std::vector<std::pair<Node*, Steps>> absorbed;
    Steps all{attention.inputs[input]};
    while (absorbed.size() < kMaxNodes && is_private(all.source)) {
      Node* node = producers_.of(all.source);
      const std::optional<Steps> steps = node != nullptr ? steps_of(*node) : std::nullopt;
      if (!steps) break;
      absorbed.emplace_back(node, *steps);
      all.source = steps->source;
    }
    for (; !absorbed.empty(); absorbed.pop_back()) {
      const auto& [node, steps] = absorbed.back();
      all.append(steps);
      for (Node* shape : measurers_[node->outputs[0]]) measure_instead(*shape, all);
      *node = Node();
    }
    attention.inputs[input] = all.source;
    attention.inputs.insert(attention.inputs.begin() + place, all.operands.begin(),
                            all.operands.end());
    auto& kinds = std::get<std::vector<int64_t>>(attention.attributes[attribute]);
    kinds.insert(kinds.begin(), all.kinds.begin(), all.kinds.end());
    place += std::ssize(kinds);
  }

  // Only one node reads its elements.
  bool is_private(const Variable* variable) {
    return uses_[variable->id] == 1 + std::ssize(measurers_[variable]);
  }

  static void measure_instead(Node& shape, const Steps& steps) {
    shape.lowered_from = std::exchange(shape.op_type, "ArrangedShape");
    shape.domain = kInternalDomain;
    shape.inputs = steps.operands;
    shape.inputs.insert(shape.inputs.begin(), steps.source);
    shape.attributes["steps"] = steps.kinds;
  }

  std::optional<Steps> steps_of(const Node& node) {
    if (node.inputs.empty() || node.outputs.size() != 1) return std::nullopt;
    Steps steps{node.inputs[0]};
    const auto listed = [&](ArrangingStep kind, const char* attribute) {
      const auto* fixed = node.find_attribute<std::vector<int64_t>>(attribute);
      if (fixed == nullptr && !node.has_input(1)) return std::optional<Steps>();
      return std::optional(steps.add(kind, fixed != nullptr ? list(node, *fixed) : node.inputs[1]));
    };
    if (node.is("Reshape"))
      return listed(node.flag("allowzero") ? kReshapeWithZeros : kReshape, "shape");
    if (node.is("Unsqueeze")) return listed(kUnsqueeze, "axes");
    if (node.is("Expand")) return listed(kExpand, "shape");
    if (!node.is("Transpose")) return scaling_of(node);
    const std::optional<Axes> permutation = permutation_of(node, analysis_);
    if (!permutation) return std::nullopt;
    return steps.add(kTranspose, list(node, *permutation));
  }

  // A chain of casts, and of multiplications by single numbers.
  std::optional<Steps> scaling_of(const Node& node) {
    const std::optional<Chain> chain = chain_of(node, analysis_);
    if (!chain || chain->program.type != ElementType::kFloat32 ||
        !std::ranges::all_of(chain->inputs, holds_numbers)) {
      return std::nullopt;
    }
    const auto is_many = [&](const Variable* input) { return !is_one_number(input); };
    if (std::ranges::count_if(chain->inputs, is_many) != 1) return std::nullopt;
    const auto source = std::ranges::find_if(chain->inputs, is_many);
    Operand value{Operand::Kind::kInput, static_cast<uint8_t>(source - chain->inputs.begin())};
    const auto is_value = [&](Operand x) { return x.kind == value.kind && x.index == value.index; };
    Steps steps{*source};
    size_t inputs_read = 1;
    for (const auto& [opcode, target, x] : chain->program.instructions) {
      const Operand factor = x[is_value(x[0]) ? 1 : 0];
      if (is_value(x[0]) &&
          (opcode == Opcode::kRoundToFloat16 || opcode == Opcode::kRoundToBFloat16)) {
        steps.add(opcode == Opcode::kRoundToFloat16 ? kRoundToFloat16 : kRoundToBFloat16);
      } else if (opcode != Opcode::kMul || !(is_value(x[0]) || is_value(x[1]))) {
        return std::nullopt;
      } else if (factor.kind == Operand::Kind::kConstant) {
        const auto number = static_cast<float>(chain->program.constants[factor.index].real);
        steps.add(kScale, model_.add_constant(node.label(), Tensor::copy_of<float>({}, {number})));
      } else if (factor.kind == Operand::Kind::kInput && !is_many(chain->inputs[factor.index])) {
        steps.add(kScale, chain->inputs[factor.index]);
        inputs_read |= size_t{2} << factor.index;
      } else {
        return std::nullopt;
      }
      value = {Operand::Kind::kRegister, target};
    }
    if (!is_value(chain->program.result) ||
        std::cmp_not_equal(std::popcount(inputs_read), chain->inputs.size()))
      return std::nullopt;
    if (node.output_type(0) == ElementType::kFloat16) steps.add(kRoundToFloat16);
    if (node.output_type(0) == ElementType::kBFloat16) steps.add(kRoundToBFloat16);
    return steps;
  }

  bool is_one_number(const Variable* variable) {
    const Sizes* shape = analysis_.shape(variable);
    return shape != nullptr && std::ranges::all_of(*shape, [](Size size) { return size.is(1); });
  }

  Variable* list(const Node& origin, std::span<const int64_t> items) {
    return model_.add_constant(origin.label(), Tensor::copy_of({std::ssize(items)}, items));
  }

  Model& model_;
  Graph& graph_;
  Analysis& analysis_;
  const UseCounts& uses_;
  Producers producers_;
  std::unordered_map<const Variable*, std::vector<Node*>> measurers_;  // Shape nodes, by input.
};

}  // namespace

int64_t absorb_attention_operands(Model& model, Analysis& analysis) {
  const UseCounts uses = count_uses(model);
  int64_t count = 0;
  for_each_graph(model.graph,
                 [&](Graph& graph) { count += Absorber(model, graph, analysis, uses).run(); });
  return count;
}

}  // namespace isonnx::optimizer
