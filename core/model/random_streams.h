#pragma once

#include "graph/graph.h"

namespace isonnx {

// Names are unique only within a scope. Where unseeded random nodes share one, those in subgraphs
// get a stream named after the way to them.
void separate_random_streams(Graph& main);

}  // namespace isonnx
