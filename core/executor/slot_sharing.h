#pragma once

#include "executor/plan.h"

namespace isonnx {

// Gives a dead variable's slot to the next new one. A decoder's weights drive all else out of the
// caches in each run, so that every slot that is touched costs a trip to memory.
void share_slots(Plan& plan);

}  // namespace isonnx
