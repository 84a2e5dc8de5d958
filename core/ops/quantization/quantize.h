#pragma once

#include <array>
#include <string_view>

#include "ops/context.h"
#include "ops/elementwise/expression.h"
#include "ops/products/product_output.h"

namespace isonnx {

// The last steps of quantizing to `type`. For an integer type, that rounds to nearest even and adds
// the zero point, which NaN becomes. The program's output conversion then saturates.
Expression finish_quantizing(Expression scaled, Expression zero_point, ElementType type);

inline const Tensor* optional_input(Context& context, size_t index) {
  return context.has_input(index) ? &context.input(index) : nullptr;
}

// Quantizes (sums + bias) * ((a_scale * b_scale) / y_scale), in float32.
class Requantizer {
 public:
  // Each broadcasts against the sums.
  struct Parameters {
    Tensor a_scale;
    Tensor b_scale;
    Tensor y_scale;
    Tensor y_zero_point;
    const Tensor* bias = nullptr;
  };

  Requantizer(ElementType output_type, bool has_bias);

  // The program takes the sums, and then these float32 tensors: the factor, the zero point and the
  // bias.
  const Program& program() const { return quantize_; }
  using Operands = std::array<Tensor, 3>;
  Operands operands(Context& context, const Parameters& parameters) const;

  // Makes output 0 of a product's sums.
  void finish(Context& context, const Parameters& parameters, const ProductResult& sums,
              ProductWork multiply) const;

 private:
  Program find_factor_;
  Program quantize_;
};

// DynamicQuantizeLinear.
class DynamicQuantizer {
 public:
  DynamicQuantizer();

  struct Result {
    Tensor values;
    Tensor scale;
    Tensor zero_point;
  };

  Result run(Context& context, const Tensor& x) const;

 private:
  Program find_scale_;
  Program find_zero_point_;
  Program quantize_;
};

}  // namespace isonnx
