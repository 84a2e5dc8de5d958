#pragma once

#include <cstdint>

#include "isonnx/element_type.h"

// The forms of a product's second operand that only the host's kernels take.
namespace isonnx {

// How a matrix's elements become float32 numbers: they are widened, and multiplied by the factor.
struct Reading {
  ElementType type = ElementType::kFloat32;  // Or float16 or bfloat16.
  float factor = 1;
  bool rounds = false;  // Whether the product is rounded to `type`.

  constexpr bool is_plain() const { return type == ElementType::kFloat32 && factor == 1; }
};

// Finite float32 weights that lose nothing in 16 bits, as codes in word panels. The depth is even.
struct NarrowWeights {
  // The bits of a float32 that hold a code of the second kind.
  static constexpr uint32_t kFineBits = 0x8fffe000;

  // With 0, a code is a bfloat16. Otherwise it has a float16's fields, and stands for the float32
  // that has them in its kFineBits, times this power of two. So widening needs no instruction for
  // float16, and meets no subnormals unless the weights span more than 31 binades.
  float unit = 0;
};

}  // namespace isonnx
