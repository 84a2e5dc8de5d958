#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "optimizer/rewriter.h"

namespace isonnx::optimizer {

// Integers, and the constants that say which float32 values they stand for.
struct Codes {
  Variable* values;
  ElementType type;
  std::vector<float> scales;  // One, or one for each index along `axis`.
  int64_t axis;
  int64_t zero_point;  // ONNX Runtime's integer kernels take only one.

  bool are_bytes() const { return type == ElementType::kUint8 || type == ElementType::kInt8; }
  bool have_one_scale() const { return scales.size() == 1; }
  // Whether the scales, if there are several, run along that axis of constant values.
  bool are_scaled_along(int64_t wanted) const;
  // The code that QuantizeLinear gives `value`, for bytes with one scale.
  int64_t code_of(float value) const;

  // Both have the shape that ONNX asks of a scale and its zero point.
  Variable* scale_constant(const Node& origin, Rewriter& rewriter) const;
  Variable* constant_of(int64_t code, const Node& origin, Rewriter& rewriter) const;
};

struct Factors {
  Codes left;
  Codes right;
};

// What a QuantizeLinear node makes, or a DequantizeLinear node reads. Empty for any other node, and
// for forms that integer operators do not have.
std::optional<Codes> codes_of(const Node* node);

}  // namespace isonnx::optimizer
