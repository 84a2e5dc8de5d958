#pragma once

#include <onnx/defs/schema.h>

#include <vector>

#include "graph/graph.h"

// A node against its schema. Only types are inferred: a shape is known for certain only at run
// time.
namespace isonnx {

using AttributeProtos = std::vector<const onnx::AttributeProto*>;

// Checks the number and types of the inputs and the number of outputs.
void check_signature(const onnx::OpSchema& schema, const Node& node);

// Checks the attributes' names and kinds, and that none is missing.
void check_attributes(const onnx::OpSchema& schema, const AttributeProtos& attributes);

// Sets the types of the node's outputs.
void infer_types(const onnx::OpSchema& schema, const AttributeProtos& attributes, Node& node);

// The body that the schema defines for these attributes and input types.
onnx::FunctionProto function_body(const onnx::OpSchema& schema, int opset,
                                  const AttributeProtos& attributes, const Node& node);

// Whether an input or output at this position may be left out.
bool is_optional(const std::vector<onnx::OpSchema::FormalParameter>& parameters, size_t index);

}  // namespace isonnx
