#pragma once

#include <onnx/defs/schema.h>

#include <span>

namespace isonnx {

// An operator that ONNX does not define. Each list holds words that spaces separate.
struct VendorSchema {
  const char* domain;
  const char* op_type;
  // "name:T" or "name:int32". A final "?" makes it optional, and a final "+" repeats it.
  const char* inputs;
  // Likewise. Each has one possible type, or the type variable of an input.
  const char* outputs;
  // "name:kind" is required, "name:kind?" optional and "name:kind=value" has a default. The kinds
  // are int, float, string, ints, floats and strings.
  const char* attributes;
  // "T=float,float16", in ONNX's spelling. A variable that starts with "Any" binds no two inputs.
  const char* types;
  // The output's element type where the input that would bind it is left out.
  int unbound_output = onnx::TensorProto::UNDEFINED;
};

std::span<const VendorSchema> vendor_schemas();

onnx::OpSchema make_schema(const VendorSchema& row);

}  // namespace isonnx
