#pragma once

#include "cpu/elementwise_shortcuts.h"

namespace isonnx {

// A program of one instruction on integers of one type needs no wider type. False for others.
bool try_integer_step(const FlatProblem& flat, Threads& threads);

}  // namespace isonnx
