#include "model/control_flow_types.h"

#include <utility>

#include "base/fail.h"

namespace isonnx {
namespace {

using enum ErrorCode;

// The type of a value that may come from either of two places.
ValueType either(const Variable& first, const Variable& second) {
  ValueType type = first.type;
  type.optional = second.type.optional;
  if (type != second.type) {
    fail(kInvalidModel, "'", first.name, "' is ", name_of(first.type), " and '", second.name,
         "' is ", name_of(second.type), ", but they must have one type");
  }
  type.optional |= first.type.optional;
  return type;
}

void expect_outputs(const Graph& graph, size_t count) {
  if (graph.outputs.size() != count) {
    fail(kInvalidModel, "subgraph '", graph.name, "' must have ", count, " outputs, not ",
         graph.outputs.size());
  }
}

// The body's outputs are `states` values that feed its inputs from `first_state` on, and then the
// scan outputs. The node returns all but the first `hidden`.
void infer_from_body(Node& node, size_t first_state, size_t states, size_t hidden) {
  const Graph& body = *node.subgraphs()[0];
  expect_outputs(body, node.outputs.size() + hidden);
  if (body.outputs.size() < states) expect_outputs(body, states);
  for (size_t i = 0; i < body.outputs.size(); ++i) {
    const Variable& output = *body.outputs[i];
    if (i < states) {
      either(*body.inputs[first_state + i], output);
    } else if (!output.type.is_tensor()) {
      fail(kInvalidModel, "the scan output '", output.name, "' is ", name_of(output.type));
    }
    if (i >= hidden) node.outputs[i - hidden]->type = output.type;
  }
}

}  // namespace

std::vector<ValueType> subgraph_input_types(const Node& node) {
  std::vector<ValueType> types;
  if (node.is("If")) return types;
  if (node.is("Loop")) types = {{ElementType::kInt64}, {ElementType::kBool}};
  // Scan's first input was the sequence lengths.
  const size_t first = node.is("Scan") && node.version < 9 ? 1 : types.size();
  for (size_t i = first; i < node.inputs.size(); ++i) types.push_back(node.inputs[i]->type);
  return types;
}

void infer_from_subgraphs(Node& node) {
  const std::vector<Graph*> graphs = node.subgraphs();
  if (node.is("If")) {
    for (const Graph* branch : graphs) expect_outputs(*branch, node.outputs.size());
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      node.outputs[i]->type = either(*graphs[0]->outputs[i], *graphs[1]->outputs[i]);
    }
    return;
  }
  const size_t inputs = graphs[0]->inputs.size();
  if (node.is("Loop")) {
    infer_from_body(node, 1, inputs - 1, 1);
    return;
  }
  const auto scanned = node.attribute<int64_t>("num_scan_inputs");
  if (scanned < 1 || std::cmp_greater(scanned, inputs)) {
    fail(kInvalidModel, "num_scan_inputs is ", scanned, ", but must be in [1,", inputs, "]");
  }
  infer_from_body(node, 0, inputs - scanned, 0);
}

}  // namespace isonnx
