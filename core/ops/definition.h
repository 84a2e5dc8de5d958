#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/facts.h"
#include "ops/context.h"
#include "ops/inference.h"

namespace isonnx {

enum Trait : uint16_t {
  // Touches its data only through Context::kernels(), so it runs on any provider.
  kPortable = 1 << 0,
  // Never sees float16 or bfloat16: casts are put around it, so it rounds once from float32.
  kWidensHalves = 1 << 1,
  // May give other results each time, so it is never folded or merged.
  kRandom = 1 << 2,
  // Only moves or selects elements, or reads shapes.
  kNoArithmetic = 1 << 3,
  // An output's shape depends on the data, or on what a subgraph does.
  kSizedByValues = 1 << 4,
  // Gives the first input's elements, in their order, under some shape.
  kView = 1 << 5,
  // A view that refuses some sizes of its input.
  kChecksSizes = 1 << 6,
  // Its last outputs may be left out, and it then has a faster way to the same first one.
  kSparesOutputs = 1 << 7,
};

// The traits of most operators that rearrange a tensor.
inline constexpr unsigned kMoves = kPortable | kNoArithmetic;

// How the axes of the inputs become those of the outputs. With that, a pass can run the operator
// on tensors whose axes are stored in another order, or on blocks of rows.
struct AxisMap {
  enum class Kind : uint8_t {
    kUnknown,
    kElementwise,  // An element depends on those at its place in all inputs, which broadcast.
    kAlong,        // Works along the named axes of input 0. All axes keep their places.
    kRows,         // Likewise, and is fastest along the last axis.
    kJoins,        // Likewise, for all inputs.
    kReduces,      // Combines the named axes in their order. They go unless `keepdims` is set.
    kDrops,        // The named axes go.
    kImage,        // Takes [N, C, ...], or [N, ..., C] if the attribute `channels_last` is set.
    kWindow,       // Likewise, and is fastest with the channels last.
  };

  Kind kind = Kind::kUnknown;
  // The attribute that names axes, whatever the inputs say: the integer "axis", or a list.
  const char* attribute = nullptr;
  // The named axes, if the integer attribute does not tell. Nothing where the map does not hold.
  std::optional<Axes> (*find)(const Node& node, size_t rank, Analysis& analysis) = nullptr;
  // For kReduces: the operator is just this, for float32.
  std::optional<Reduction> reduction;

  // Counted from the front. Nothing unless they are known and valid, and the map holds.
  std::optional<Axes> named(const Node& node, size_t rank, Analysis& analysis) const;
  // Makes the node work on these axes instead.
  void rename(Node& node, const Axes& axes) const;
};

class Expression;

// What an elementwise operator computes, before its result is rounded to the output's type.
struct Formula {
  enum class Kind : uint8_t {
    kArithmetic,  // Integers need their own arithmetic, and results may need rounding.
    kReal,        // Computes with floats even for integers.
    kChoice,      // Compares or picks values, so any type that holds them will do.
    kPower,
    kCast,
  };
  using Inputs = std::span<const Expression>;

  Kind kind = Kind::kArithmetic;
  Expression (*emit)(const Node& node, Inputs x) = nullptr;
  uint8_t typed_input = 0;  // The input whose type decides that of the program.
  // Whether the node is known to be its formula on broadcast inputs. By default its axes tell.
  bool (*applies)(const Node& node, Analysis& analysis) = nullptr;
};

// The signature of an operator that ONNX does not define. Each list has words between spaces.
struct VendorSchema {
  // "name:T" or "name:int32". A final "?" makes it optional, and a final "+" repeats it.
  const char* inputs;
  // Likewise. Each has one possible type, or the type variable of an input.
  const char* outputs;
  // "name:kind" is required, "name:kind?" optional and "name:kind=value" has a default. The kinds
  // are int, float, string, ints, floats and strings.
  const char* attributes = "";
  // "T=float,float16", in ONNX's spelling. A variable that starts with "Any" binds no two inputs.
  const char* types;
  // The output's element type where the input that would bind it is left out.
  ElementType unbound_output = ElementType::kUndefined;
};

// An operator that is DequantizeLinear, a standard operator and QuantizeLinear.
struct QuantizedForm {
  Node standard;  // With the inputs still quantized, and the node's own output.
  // For each of its inputs: the node's input that holds the scale, with the zero point after it.
  // Nothing for one that is not quantized.
  std::vector<std::optional<size_t>> scales;
  size_t output_scale;
};

// All that is known of an operator. One without a definition runs through its ONNX function body.
struct OperatorDef {
  std::string_view name;
  std::string_view domain = kOnnxDomain;
  int first_version = 1;  // Older versions have other semantics, and are refused.
  const VendorSchema* schema = nullptr;

  // Only an operator that is kSizedByValues, or that the optimizer makes, may lack it.
  ShapeRule shape = nullptr;
  // The integers in the first output, for the operators with which models compute shapes.
  ShapeRule values = nullptr;
  AxisMap axes;
  unsigned traits = 0;
  Formula formula;

  // The input that is known to be the first output, bit for bit. The outputs' facts are known.
  std::optional<size_t> (*unchanged_input)(const Node& node, Analysis& analysis) = nullptr;
  // The input at which the operands of the attribute `epilogue` start, or 0 if the node takes none.
  size_t (*epilogue_input)(const Node& node) = nullptr;
  // Whether a row of the result depends on the other rows of its batch, or on its place among them.
  bool (*mixes_rows)(const Node& node) = nullptr;

  // The packed form of a constant input, if the operator has one. The factory then finds the
  // original shape in Variable::unpacked_shape.
  std::optional<Tensor> (*pack)(const Node& node, size_t input, Kernels& host,
                                const WeightLayout& layout) = nullptr;
  // In the place of a factory: the node is lowered to this before it is planned.
  QuantizedForm (*quantized)(const Node& node) = nullptr;
  // Checks the attributes and prepares the operator, once. The node does not outlive the call,
  // but its subgraphs do.
  Operator (*make)(const Node& node) = nullptr;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

// A source file under ops/ returns its definitions from `OperatorTable NAME_operators()`, written
// so at the start of a line. The build finds those functions, and lists them for the registry.
using OperatorTable = std::span<const OperatorDef>;

// For OperatorDef::unchanged_input: the first, if the only output is known to have its shape.
std::optional<size_t> if_shape_stays(const Node& node, Analysis& analysis);

// For OperatorDef::mixes_rows.
inline bool always(const Node& /*node*/) { return true; }

}  // namespace isonnx
