#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/context.h"

namespace isonnx {

enum Trait : uint8_t {
  // Touches its data only through Context::kernels(), so it runs on any provider.
  kPortable = 1,
  // Never sees float16 or bfloat16: casts are put around it, so it rounds once from float32.
  kWidensHalves = 2,
  // May give other results each time, so it is never folded or merged.
  kRandom = 4,
  // Only moves or selects elements, or reads shapes.
  kNoArithmetic = 8,
};

// Checks the attributes and prepares the operator, once. The node does not outlive the call,
// but its subgraphs do.
using OperatorFactory = Operator (*)(const Node& node);

// The packed form of a constant input, if the operator has one. The factory then finds the
// original shape in Variable::unpacked_shape.
using WeightPacker = std::optional<Tensor> (*)(const Node& node, size_t input, Kernels& host,
                                               const WeightLayout& layout);

// An operator without a row runs through its ONNX function body, if it has one.
struct OperatorRow {
  std::string_view op_type;
  OperatorFactory make;
  unsigned traits = 0;
  WeightPacker pack = nullptr;
  std::string_view domain = kOnnxDomain;
  int first_version = 1;  // Older versions have other semantics, and are refused.

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

using OperatorTable = std::span<const OperatorRow>;

// Null if there is no such row.
const OperatorRow* find_operator(std::string_view domain, std::string_view op_type, int version);
const OperatorRow& operator_of(const Node& node);

// Sorted by domain and name.
const std::vector<const OperatorRow*>& all_operators();

}  // namespace isonnx
