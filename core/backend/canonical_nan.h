#pragma once

#include "isonnx/tensor.h"

namespace isonnx {

// Makes each NaN of a host tensor positive, quiet and without payload. Processors disagree on the
// bits of the NaNs that they produce, so this precedes whatever lets bits be seen.
void canonicalize_nans(Tensor& tensor);

// The tensor itself if that changes nothing, or else a copy.
Tensor with_canonical_nans(const Tensor& tensor);

}  // namespace isonnx
