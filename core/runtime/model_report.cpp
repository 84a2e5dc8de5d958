#include "runtime/model_report.h"

#include "model/schemas.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

// These take statistics of a whole tensor, or draw by an element's position in it. A model can also
// mix rows on purpose, by reducing over its batch axis, which no list of operators can tell.
bool mixes_rows(const Node& node) {
  if (node.is("BatchNormalization")) return node.flag("training_mode") || node.outputs.size() > 1;
  if (node.is("Dropout")) {
    const Tensor* training = node.constant_input(2);
    return node.has_input(2) &&
           (training == nullptr || training->size() != 1 || *training->data<bool>());
  }
  return node.op_type.starts_with("DynamicQuantize") || operator_of(node).has(kRandom);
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
}

}  // namespace isonnx
