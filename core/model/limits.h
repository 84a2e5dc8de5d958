#pragma once

#include <cstddef>

#include "base/fail.h"

// A small file with nested functions can stand for a graph of any size.
namespace isonnx {

// Of subgraphs and function calls, counted together.
inline constexpr int kMaxNesting = 64;
// Each subgraph is a message in an attribute in a node.
inline constexpr int kMaxMessageDepth = 3 * kMaxNesting + 16;

inline void check_nesting(int depth) {
  if (depth > kMaxNesting) {
    fail(ErrorCode::kUnsupported, "subgraphs and functions nest more than ", kMaxNesting, " deep");
  }
}

inline void check_node_count(size_t count) {
  constexpr size_t kMaxNodes = 1'000'000;
  if (count > kMaxNodes) {
    fail(ErrorCode::kUnsupported, "with its functions inlined, the model has more than ", kMaxNodes,
         " nodes");
  }
}

inline void check_inlined_bytes(size_t bytes) {
  constexpr size_t kMaxMegabytes = 256;
  if (bytes > kMaxMegabytes << 20) {
    fail(ErrorCode::kUnsupported, "with its functions inlined, the model has more than ",
         kMaxMegabytes, " MB of names and attributes");
  }
}

}  // namespace isonnx
