#pragma once

#include <string>
#include <string_view>

#include "base/fail.h"
#include "support/run.h"

namespace isonnx::testing {

// A model from the text of its graph and functions, which may use the domain "local".
inline std::string model_text(std::string_view body, int opset = 18) {
  return text_of("<ir_version: 10, opset_import: [\"\": ", opset, ", \"local\": 1]>\n", body);
}

inline Session load(std::string_view body, const SessionOptions& options = {}) {
  return session_from_text(model_text(body), options);
}

// The output "y" for the input "x", which must not depend on the optimizer.
inline Tensor y_of(std::string_view body, const Tensor& x, int opset = 18) {
  const auto run = [&](bool optimize) {
    const SessionOptions options{.optimize = optimize, .poison_freed_memory = true};
    return session_from_text(model_text(body, opset), options).run({{"x", x}}).at("y").tensor();
  };
  Tensor y = run(false);
  EXPECT_TRUE(same_bits(run(true), y));
  return y;
}

inline std::string function_text(std::string_view definition) {
  return text_of("\n<domain: \"local\", opset_import: [\"\": 18, \"local\": 1]>\n", definition);
}

}  // namespace isonnx::testing
