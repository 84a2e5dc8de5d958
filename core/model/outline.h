#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "isonnx/session.h"

// ONNX files as they are written, for tools. Nothing here needs a model that isonnx can run.
namespace isonnx {

struct ModelOutline {
  struct Node {
    std::string op_type;
    std::string name;
    std::vector<std::string> outputs;
  };

  std::string producer;
  int64_t ir_version = 0;
  std::map<std::string, int64_t> opsets;
  std::vector<ValueInfo> inputs;  // Those that have no initializer.
  std::vector<ValueInfo> outputs;
  std::map<std::string, int64_t> operator_counts;  // Subgraphs included.
  double parameters = 0;                           // The elements of initializers and constants.
  std::map<std::string, double> external_bytes;    // By file.
  std::vector<Node> nodes;                         // Of the main graph.
};

ModelOutline outline_model(std::span<const std::byte> bytes);

// The model with the outputs of all nodes of its main graph as its own, and its data embedded.
std::vector<std::byte> expose_values(std::span<const std::byte> bytes,
                                     const ExternalDataReader& external_data);

// A serialized TensorProto, and its name.
std::pair<std::string, Tensor> parse_tensor_file(std::span<const std::byte> bytes);

}  // namespace isonnx
