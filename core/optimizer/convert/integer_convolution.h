#pragma once

#include <optional>

#include "optimizer/convert/codes.h"

namespace isonnx::optimizer {

// The QLinearConv that gives `y` from the factors of `conv`, still without its output. Empty if
// there is none.
std::optional<Node> integer_convolution(const Node& conv, Factors factors, const Codes& y,
                                        Rewriter& rewriter);

}  // namespace isonnx::optimizer
