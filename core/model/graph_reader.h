#pragma once

#include <onnx/onnx_pb.h>

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/charge.h"
#include "graph/model.h"
#include "isonnx/session.h"
#include "model/catalog.h"
#include "model/node_order.h"
#include "model/piecewise_parser.h"
#include "model/scope.h"

namespace isonnx {

// Turns protos into checked and typed nodes, and inlines every function call on the way.
class GraphReader {
 public:
  GraphReader(Model& model, const Catalog& catalog, const ExternalDataReader& external_data,
              WeightsByProto weights)
      : model_(model),
        catalog_(catalog),
        external_data_(external_data),
        weights_(std::move(weights)) {}

  // By name. The model's protos lose their data.
  std::map<std::string_view, Tensor> read_initializers(const onnx::GraphProto& proto,
                                                       const Scope& scope);
  // Defines the constants, and reads the nodes and outputs. `scope` has the inputs already.
  void read_body(const onnx::GraphProto& proto, const std::map<std::string_view, Tensor>& constants,
                 Scope& scope, Graph& graph);

 private:
  struct Site;

  void read_nodes(const NodeProtos& protos, Scope& scope, Graph& graph);
  void read_node(Site& site);
  void bind_attributes(Site& site);
  void read_constant_node(Site& site);
  void read_operator(Site& site);
  void inline_call(Site& site, const onnx::FunctionProto& function);
  std::shared_ptr<Graph> read_subgraph(const BoundAttribute& attribute, const Site& site);
  Tensor read_weights(const onnx::TensorProto& proto, bool is_read_once);
  void spend(size_t nodes, size_t bytes);

  Model& model_;
  const Catalog& catalog_;
  const ExternalDataReader& external_data_;
  // Those that the parser has read, and the constants that all calls of a function share.
  WeightsByProto weights_;
  // Kept to the end, so that no later proto has the address of one in `weights_`.
  std::deque<onnx::FunctionProto> bodies_;
  std::deque<onnx::AttributeProto> renamed_attributes_;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
  std::vector<Charge> memory_;
};

}  // namespace isonnx
