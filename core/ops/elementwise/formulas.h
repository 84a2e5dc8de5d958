#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "graph/graph.h"
#include "ops/elementwise/expression.h"

namespace isonnx {

// What one elementwise operator computes, before its result is rounded to the output's type.
struct Formula {
  enum class Kind : uint8_t {
    kArithmetic,  // Integers need their own arithmetic, and results may need rounding.
    kReal,        // Computes with floats even for integers.
    kChoice,      // Compares or picks values, so any type that holds them will do.
    kPower,
    kCast,
  };
  using Inputs = std::span<const Expression>;

  std::string_view op_type;
  Kind kind;
  Expression (*emit)(const Node& node, Inputs x);
};

std::span<const Formula> all_formulas();
// Null if there is none.
const Formula* find_formula(std::string_view op_type);

// The type of the program that computes the node.
ElementType program_type_of(const Formula& formula, const Node& node);

// Whether the node broadcasts as opsets before 7 did, rather than by NumPy's rule.
bool aligns_by_axis(const Node& node);

// The fastest program type that holds every value of `type`.
ElementType holding_type_of(ElementType type);

}  // namespace isonnx
