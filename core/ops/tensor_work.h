#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "ops/context.h"

// The kernels, called on whole tensors. Portable operators may use all of these.
namespace isonnx {

// Broadcasts the inputs to the output's shape.
void run_program(Kernels& kernels, const Program& program, std::span<const Tensor* const> inputs,
                 Tensor& output);
void run_program(Kernels& kernels, const Program& program,
                 std::initializer_list<const Tensor*> inputs, Tensor& output);

// Converts and broadcasts numbers.
void convert_into(Kernels& kernels, const Tensor& source, Tensor& target);
// The tensor itself if it has that type already, or else a scratch tensor.
Tensor converted(Context& context, const Tensor& source, ElementType type);

// Sets all numbers of the tensor.
void fill(Kernels& kernels, Tensor& target, double value);

// The fastest look at all elements of a host tensor. If it is true, each is finite. It is false
// for types other than float32 and float64.
bool has_finite_sum(Kernels& host, const Tensor& tensor);

// Between tensors of one type and size.
void copy_into(Kernels& kernels, const Tensor& source, Tensor& target);

// Axis i of the target is axis permutation[i] of the source.
void transpose_into(Kernels& kernels, const Tensor& source, std::span<const int64_t> permutation,
                    Tensor& target);
// A view if no element has to move, or else a scratch tensor.
Tensor transposed(Context& context, const Tensor& source, std::span<const int64_t> permutation);

// The permutations between [N, C, ...] and [N, ..., C].
Axes to_channels_last(size_t rank);
Axes to_channels_first(size_t rank);

}  // namespace isonnx
