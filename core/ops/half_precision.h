#pragma once

#include "graph/model.h"

namespace isonnx {

// Puts casts around each kWidensHalves node that reads or writes float16 or bfloat16.
// Planning does this at every optimization level; doing it earlier changes nothing.
void widen_half_precision(Model& model);

}  // namespace isonnx
