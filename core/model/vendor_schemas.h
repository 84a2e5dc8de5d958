#pragma once

#include <onnx/defs/schema.h>

#include "ops/definition.h"

namespace isonnx {

// For a definition that has a VendorSchema.
onnx::OpSchema make_schema(const OperatorDef& def);

}  // namespace isonnx
