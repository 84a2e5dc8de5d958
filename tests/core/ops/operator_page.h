#pragma once

#include <string>
#include <vector>

namespace isonnx::testing {

// The text of docs/operators.md, from the schemas and the registry.
std::string operator_page();

// The operators of ai.onnx and ai.onnx.ml that do not run in some opset, from 7 on for ai.onnx.
std::vector<std::string> incomplete_operators();

}  // namespace isonnx::testing
