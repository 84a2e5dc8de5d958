#include "session/model_report.h"

#include "model/schemas.h"
#include "ops/registry.h"
#include "optimizer/convert/to_integer.h"

namespace isonnx {
namespace {

// A model can also mix rows on purpose, by reducing over its batch axis, which no operator can
// tell.
bool mixes_rows(const Node& node) {
  const auto test = operator_of(node).mixes_rows;
  return test != nullptr && test(node);
}

}  // namespace

void describe_model(Model& model, SessionReport& report) {
  for (const auto& [domain, opset] : model.opsets) {
    report.opsets.emplace(displayed_domain(domain), opset);
  }
  for_each_graph(model.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) {
      ++report
            .operator_counts[node.domain.empty() ? node.op_type : node.domain + "." + node.op_type];
      if (mixes_rows(node)) report.batch_dependent_nodes.push_back(node.label());
    }
  });
  if (multiplies_dequantized_values(model)) {
    report.advice.emplace_back(
        "its quantize and dequantize pairs compute in float32, as written; `isonnx convert MODEL "
        "--to-integer` makes a model that multiplies integers, with slightly different outputs");
  }
}

}  // namespace isonnx
