#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "base/function_ref.h"
#include "stream.h"

namespace isonnx::cuda {

// value = action(value, other). Such steps need no register file, so a product can run them on its
// accumulators. They cover biases, batch normalization, residuals, Relu, Clip and HardSwish.
struct EpilogueStep {
  enum class Action : uint8_t {
    kAdd,
    kSubtract,
    kSubtractFrom,
    kMultiply,
    kDivide,
    kMaximum,
    kMinimum,
    kRelu,
  };
  enum class Source : uint8_t { kConstant, kInput, kSaved };

  Epilogue::Input input;
  float constant;
  Action action;
  Source source;  // Of `other`.
  bool saves;     // Keeps the value from before this step, for kSaved.
};

struct EpilogueSteps {
  static constexpr int kCapacity = 14;
  EpilogueStep steps[kCapacity];
  int count;
};

// Has `multiply` write a [rows, columns] product with as much of the epilogue as fits in steps:
// all or nothing. An epilogue that does not fit runs as an elementwise kernel afterwards.
void with_epilogue(Stream& stream, const Epilogue& epilogue, int64_t rows, int64_t columns,
                   void* output, FunctionRef<void(void* target, const EpilogueSteps&)> multiply,
                   ElementType type = ElementType::kFloat32);

}  // namespace isonnx::cuda
