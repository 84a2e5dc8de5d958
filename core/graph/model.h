#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "graph/graph.h"

namespace isonnx {

// About what a node takes in memory, with its variables and its step in a plan.
inline constexpr size_t kBytesOfNode = 3 << 10;

struct ModelInput {
  ValueInfo info;
  std::optional<Tensor> default_value;
};

// A graph without function calls, in which every variable has a known type.
struct Model {
  std::vector<std::unique_ptr<Variable>> variables;  // Of all graphs, dead ones included.
  Graph graph;
  std::vector<ModelInput> inputs;  // Parallel to graph.inputs.
  std::vector<ValueInfo> outputs;  // Parallel to graph.outputs. Their shapes may be stale.

  int64_t ir_version = 0;
  std::map<std::string, int> opsets;
  std::vector<std::pair<std::string, std::string>> metadata;

  Variable* add_variable(std::string name, ValueType type);
  Variable* add_constant(std::string name, Tensor value);
};

// Shares the tensors, and nothing else.
Model copy_of(const Model& model);

// Visits a graph and all that are nested in it, inner ones first.
void for_each_graph(Graph& graph, FunctionRef<void(Graph&)> visit);

// In every graph, puts what `append` adds to `nodes` in the place of each chosen node.
void replace_nodes(Model& model, bool (*is_chosen)(const Node&),
                   void (*append)(Model& model, Node node, std::vector<Node>& nodes));

// Visits what a node reads: its inputs, and all that its subgraphs read or return.
void for_each_use(const Node& node, FunctionRef<void(Variable*)> visit);

}  // namespace isonnx
