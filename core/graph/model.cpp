#include "graph/model.h"
#include <algorithm>

namespace isonnx {

Variable* Model::add_variable(std::string name, ValueType type) {
  variables.push_back(
      std::make_unique<Variable>(Variable{variables.size(), std::move(name), type, {}, {}}));
  return variables.back().get();
}

Variable* Model::add_constant(std::string name, Tensor value) {
  Variable* variable = add_variable(std::move(name), {value.type()});
  variable->constant = std::move(value);
  return variable;
}

namespace {

void point_into(const Model& model, Graph& graph) {
  const auto repoint = [&](std::vector<Variable*>& variables) {
    for (Variable*& variable : variables) {
      if (variable != nullptr) variable = model.variables[variable->id].get();
    }
  };
  repoint(graph.inputs);
  repoint(graph.outputs);
  for (Node& node : graph.nodes) {
    repoint(node.inputs);
    repoint(node.outputs);
    for (auto& [name, attribute] : node.attributes) {
      auto* subgraph = std::get_if<std::shared_ptr<Graph>>(&attribute);
      if (subgraph != nullptr)
        point_into(model, *(*subgraph = std::make_shared<Graph>(**subgraph)));
    }
  }
}

}  // namespace

Model copy_of(const Model& model) {
  Model copy{{},           model.graph,   model.inputs, model.outputs, model.ir_version,
             model.opsets, model.metadata};
  for (const auto& variable : model.variables)
    copy.variables.push_back(std::make_unique<Variable>(*variable));
  point_into(copy, copy.graph);
  return copy;
}

void for_each_graph(Graph& graph, FunctionRef<void(Graph&)> visit) {
  for (const Node& node : graph.nodes) {
    for (Graph* subgraph : node.subgraphs()) for_each_graph(*subgraph, visit);
  }
  visit(graph);
}

void replace_nodes(Model& model, bool (*is_chosen)(const Node&),
                   void (*append)(Model& model, Node node, std::vector<Node>& nodes)) {
  for_each_graph(model.graph, [&](Graph& graph) {
    if (std::ranges::none_of(graph.nodes, is_chosen)) return;
    for (Node& node : std::exchange(graph.nodes, {})) {
      if (is_chosen(node)) {
        append(model, std::move(node), graph.nodes);
      } else {
        graph.nodes.push_back(std::move(node));
      }
    }
  });
}

void for_each_use(const Node& node, FunctionRef<void(Variable*)> visit) {
  for (Variable* input : node.inputs) {
    if (input != nullptr) visit(input);
  }
  for (const Graph* subgraph : node.subgraphs()) {
    for (const Node& inner : subgraph->nodes) for_each_use(inner, visit);
    for (Variable* output : subgraph->outputs) visit(output);
  }
}

}  // namespace isonnx
