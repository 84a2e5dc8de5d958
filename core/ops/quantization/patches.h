#pragma once

#include "ops/products/conv_plan.h"

namespace isonnx {

// What each output of a convolution reads of channels-last bytes, as [images, output extent,
// groups, taps, channels of a group]. The padding holds the zero point, or 0 if that is null.
Tensor patches_of(Context& context, const ConvPlan& plan, const Tensor& x,
                  const Tensor* zero_point);

}  // namespace isonnx
