#pragma once

#include <string>
#include <vector>

#include "base/fail.h"
#include "optimizer/graphs/random_graph.h"
#include "support/run.h"

namespace isonnx::testing {

// A model whose one output is "y".
inline std::string model_of(const std::string& inputs, const std::string& body) {
  return text_of(R"(<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]> main ()", inputs,
                 ") => (y) {", body, "}");
}

// The operators that are left, those of subgraphs included.
inline std::string steps_of(const Session& session) {
  std::vector<std::string> steps;
  for (const NodePlacement& step : session.report().placement) steps.push_back(step.op_type);
  return joined(steps, " ");
}

inline std::string steps_of(const std::string& inputs, const std::string& body,
                            const SessionOptions& options = {}) {
  return steps_of(session_from_text(model_of(inputs, body), options));
}

}  // namespace isonnx::testing
