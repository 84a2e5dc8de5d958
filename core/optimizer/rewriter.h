#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/facts.h"
#include "graph/model.h"

namespace isonnx::optimizer {

class Rewriter;

// Looks at one node, whose outputs' facts are known. It returns false to keep the node, or true
// once it has provided all the outputs in some other way.
using Rule = std::function<bool(const Node&, Rewriter&)>;

struct CountedRule {
  Rule rule;
  int64_t* rewrites;
};

// Rebuilds a model in one sweep. Each node, and each that a rule makes, is offered to all the rules
// when everything before it is final. So rules feed each other without rounds, in linear time.
class Rewriter {
 public:
  // New nodes take the form that they have in `opset`.
  Rewriter(Model& model, int opset, std::span<const CountedRule> rules);

  // Returns what is then known of the variables.
  Analysis run() &&;

  int opset() const { return opset_; }
  Analysis& analysis() { return analysis_; }
  // Null unless a node in scope makes the variable.
  const Node* producer(const Variable* variable) const;
  // How often it is still read. That may be too high, but never too low.
  int64_t uses(const Variable* variable) { return entry(variable).uses; }

  // A node of the default domain that takes its name from `origin`.
  Node make_node(std::string_view op_type, const Node& origin, std::vector<Variable*> inputs) const;
  Variable* variable(const Node& origin, ElementType type);
  Variable* constant(const Node& origin, Tensor value);
  Variable* integers(const Node& origin, std::span<const int64_t> values);

  // Adds a node before the one being looked at.
  void emit(Node node);
  // Likewise, with one new output. Returns the variable that holds its value.
  Variable* emit_value(Node node, ElementType type);
  // Likewise, with the outputs of `origin`.
  void emit_instead(Node node, const Node& origin);
  // Moves a subgraph's nodes into the present graph.
  void splice(Graph& subgraph);
  // Makes all that read `output` read `value`.
  void replace(Variable* output, Variable* value);
  Variable* resolve(Variable* variable) const;

  Node transpose(const Node& origin, Variable* input, std::span<const int64_t> permutation) const;
  // Zeros in the shape copy the input's sizes.
  Node reshape(const Node& origin, Variable* input, std::span<const int64_t> shape);

 private:
  struct Entry {
    Variable* replacement = nullptr;
    const Node* producer = nullptr;
    int64_t uses = 0;
  };

  Entry& entry(const Variable* variable);
  void rebuild(Graph& graph);
  void process(Node node);
  bool apply_rules(const Node& node);
  void free_unused_constants();

  Model& model_;
  int opset_;
  std::span<const CountedRule> rules_;
  Analysis analysis_;
  std::vector<Entry> entries_;         // By variable id.
  std::deque<Node>* nodes_ = nullptr;  // The present graph, as far as it is rebuilt.
  std::vector<Variable*> released_;
  int depth_ = 0;  // How many rewrites led to the present node.
};

}  // namespace isonnx::optimizer
