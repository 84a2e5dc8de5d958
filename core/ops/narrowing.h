#pragma once

#include <cstdint>
#include <optional>

#include "ops/packing.h"

// Keeping float32 weights in 16 bits, where that loses nothing.
namespace isonnx {

// In elements. A smaller one stays in a core's own cache as it is.
inline constexpr int64_t kLargeMatrix = 32 << 10;

// A list of uint32: the word panels of NarrowWeights, and then its unit. Nothing unless the matrix
// has that form, and is large enough to gain from it.
std::optional<Tensor> pack_narrow(const WeightView& matrix);

// Nothing unless pack_narrow made these packed float32 weights.
std::optional<NarrowWeights> narrowing_of(const Tensor& packed);

// One column of a matrix that pack_float_matrix has packed for the host.
void read_packed_column(const Tensor& packed, int64_t depth, int64_t column, float* target);

}  // namespace isonnx
