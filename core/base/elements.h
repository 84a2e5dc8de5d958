#pragma once

#include <cstdint>

#include "isonnx/tensor.h"

// Single elements of host tensors.
namespace isonnx {

constexpr bool is_complex(ElementType type) {
  return type == ElementType::kComplex64 || type == ElementType::kComplex128;
}

constexpr bool is_half(ElementType type) {
  return type == ElementType::kFloat16 || type == ElementType::kBFloat16;
}

// Element `index` of a tensor of any integer type, or of bool.
int64_t integer_at(const Tensor& tensor, int64_t index);

// Between tensors of one type, for runs that are too short to be worth a kernel call.
void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count);

// A bool tensor from outside, with 1 for each byte that is not 0. It is copied only if need be.
Tensor with_plain_truths(const Tensor& flags);

}  // namespace isonnx
