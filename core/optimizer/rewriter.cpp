#include "optimizer/rewriter.h"

#include <iterator>
#include <utility>

#include "base/job.h"
#include "ops/registry.h"
#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

// Bounds the work for one node, whatever chain lies before it.
constexpr int kMaxRewriteDepth = 8;

}  // namespace

Rewriter::Rewriter(Model& model, int opset, std::span<const CountedRule> rules)
    : model_(model), opset_(opset), rules_(rules) {}

Analysis Rewriter::run() && {
  for (size_t i = 0; i < model_.inputs.size(); ++i) {
    analysis_.declare(model_.graph.inputs[i], model_.inputs[i]);
  }
  for (const int64_t uses : count_uses(model_)) entries_.push_back({.uses = uses});
  rebuild(model_.graph);
  return std::move(analysis_);
}

const Node* Rewriter::producer(const Variable* variable) const {
  return variable != nullptr && variable->id < entries_.size() ? entries_[variable->id].producer
                                                               : nullptr;
}

Node Rewriter::make_node(std::string_view op_type, const Node& origin,
                         std::vector<Variable*> inputs) const {
  return {.op_type = std::string(op_type),
          .version = opset_,
          .name = origin.label(),
          .inputs = std::move(inputs)};
}

Variable* Rewriter::variable(const Node& origin, ElementType type) {
  return model_.add_variable(origin.label(), {type});
}

Variable* Rewriter::constant(const Node& origin, Tensor value) {
  return model_.add_constant(origin.label(), std::move(value));
}

Variable* Rewriter::integers(const Node& origin, std::span<const int64_t> values) {
  return constant(origin, Tensor::copy_of({std::ssize(values)}, values));
}

void Rewriter::emit(Node node) {
  for (Variable* input : node.inputs) {
    if (input != nullptr) ++entry(resolve(input)).uses;
  }
  ++depth_;
  process(std::move(node));
  --depth_;
}

Variable* Rewriter::emit_value(Node node, ElementType type) {
  Variable* output = variable(node, type);
  node.outputs = {output};
  emit(std::move(node));
  return resolve(output);
}

void Rewriter::emit_instead(Node node, const Node& origin) {
  node.outputs = origin.outputs;
  emit(std::move(node));
}

void Rewriter::splice(Graph& subgraph) {
  for (Node& node : std::exchange(subgraph.nodes, {})) {
    process(std::move(node));
    free_unused_constants();
  }
}

void Rewriter::replace(Variable* output, Variable* value) {
  value = resolve(value);
  const int64_t uses = std::exchange(entry(output).uses, 0);
  entry(value).uses += uses;
  entry(output).replacement = value;
}

Variable* Rewriter::resolve(Variable* variable) const {
  if (variable == nullptr || variable->id >= entries_.size()) return variable;
  Variable* replacement = entries_[variable->id].replacement;
  return replacement != nullptr ? replacement : variable;
}

Node Rewriter::transpose(const Node& origin, Variable* input,
                         std::span<const int64_t> permutation) const {
  Node node = make_node("Transpose", origin, {input});
  node.attributes["perm"] = std::vector<int64_t>(permutation.begin(), permutation.end());
  return node;
}

Node Rewriter::reshape(const Node& origin, Variable* input, std::span<const int64_t> shape) {
  Node node = make_node("Reshape", origin, {input});
  if (opset_ >= 5) {
    node.inputs.push_back(integers(origin, shape));
  } else {
    node.attributes["shape"] = std::vector<int64_t>(shape.begin(), shape.end());
  }
  if (opset_ >= 14) node.attributes["allowzero"] = int64_t{0};
  return node;
}

Rewriter::Entry& Rewriter::entry(const Variable* variable) {
  if (variable->id >= entries_.size()) entries_.resize(model_.variables.size());
  return entries_[variable->id];
}

void Rewriter::rebuild(Graph& graph) {
  std::deque<Node> nodes;
  std::deque<Node>* const outer = std::exchange(nodes_, &nodes);
  splice(graph);
  nodes_ = outer;
  for (Variable*& output : graph.outputs) output = resolve(output);
  for (const Node& node : nodes) {
    for (const Variable* output : node.outputs) {
      if (output != nullptr) entry(output).producer = nullptr;
    }
  }
  graph.nodes.assign(std::make_move_iterator(nodes.begin()), std::make_move_iterator(nodes.end()));
}

void Rewriter::process(Node node) {
  check_abort();
  for (Variable*& input : node.inputs) input = resolve(input);
  const std::vector<Graph*> subgraphs = node.subgraphs();
  if (subgraphs.empty()) infer_facts(node, analysis_);
  if (apply_rules(node)) {
    for (Variable* input : node.inputs) {
      if (input != nullptr && --entry(input).uses == 0) released_.push_back(input);
    }
    return;
  }
  for (Graph* subgraph : subgraphs) rebuild(*subgraph);
  if (!subgraphs.empty()) infer_facts(node, analysis_);
  const Node& kept = nodes_->emplace_back(std::move(node));
  for (const Variable* output : kept.outputs) {
    if (output != nullptr) entry(output).producer = &kept;
  }
}

bool Rewriter::apply_rules(const Node& node) {
  if (depth_ >= kMaxRewriteDepth) return false;
  for (const auto& [rule, rewrites] : rules_) {
    if (!rule(node, *this)) continue;
    ++*rewrites;
    return true;
  }
  return false;
}

// Weights that folding has converted go at once, so that a model is never held twice. That waits
// for the end of a rewrite, since a rule may use a variable again.
void Rewriter::free_unused_constants() {
  for (Variable* variable : released_) {
    if (entry(variable).uses == 0) variable->constant.reset();
  }
  released_.clear();
}

}  // namespace isonnx::optimizer
