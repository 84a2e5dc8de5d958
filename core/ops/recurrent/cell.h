#pragma once

#include <cstdint>
#include <vector>

#include "backend/program.h"
#include "graph/graph.h"

namespace isonnx {

enum class CellKind : uint8_t { kSimple, kGru, kGruLinearBeforeReset, kLstm };

CellKind cell_kind_of(const Node& node);
int64_t gate_count(CellKind kind);

// The elementwise work of one time step. x and r are a gate's products with the input and with
// the hidden state h, each with its bias.
//
//   Kind                   `inner`                       `hidden`, the next h
//   kSimple                                              (x, r)
//   kGru                   h after reset: (xr, rr, h)    (xz, rz, xh, rh, h)
//   kGruLinearBeforeReset                                (xz, rz, xh, rh, h, xr, rr)
//   kLstm, on sums x + r   c: (i, f, g, c, pi, pf)       (o, c, po)
//
// The peepholes p are read only if the node has them.
struct Cell {
  Program inner;
  Program hidden;
};

// One for each direction.
std::vector<Cell> make_cells(const Node& node, int64_t directions);

}  // namespace isonnx
