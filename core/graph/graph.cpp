#include "graph/graph.h"

#include "base/elements.h"
#include "base/fail.h"

namespace isonnx {

ElementType Node::input_type(size_t index) const {
  return has_input(index) ? inputs[index]->type.element : ElementType::kUndefined;
}

ElementType Node::output_type(size_t index) const {
  return has_output(index) ? outputs[index]->type.element : ElementType::kUndefined;
}

const Tensor* Node::constant_input(size_t index) const {
  if (!has_input(index)) return nullptr;
  const std::optional<Tensor>& constant = inputs[index]->constant;
  return constant ? &*constant : nullptr;
}

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> graphs;
  for (const auto& [key, value] : attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<Graph>>(&value)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

const std::string& Node::label() const {
  return name.empty() && has_output(0) ? outputs[0]->name : name;
}

std::string Node::describe() const { return text_of(reported_type(), " node '", label(), "'"); }

const Attribute* Node::find(std::string_view key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? nullptr : &found->second;
}

void Node::fail_missing(std::string_view key) {
  fail(ErrorCode::kInvalidModel, "attribute '", key, "' is missing or has the wrong type");
}

bool widens_halves(const Node& node) {
  return node.is("Cast") && is_half(node.input_type(0)) &&
         node.output_type(0) == ElementType::kFloat32;
}

}  // namespace isonnx
