// Removes casts that change nothing, and skips the first of two casts if it loses nothing.
//
// Keeps bits: the skipped cast keeps every value of its input. It must also stay among integers or
// among floats, or be undone, because integers wrap where floats saturate. The 8-bit and 4-bit
// floats take no part: a saturating cast changes an infinity even within its own type.
#include <optional>

#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

struct Format {
  int digits;         // Binary digits, without the sign.
  int exponent_bits;  // 0 for integers.
  bool is_signed;
};

std::optional<Format> format_of(ElementType type) {
  switch (type) {
    case ElementType::kBool: return Format{1, 0, false};
    case ElementType::kFloat16: return Format{11, 5, true};
    case ElementType::kBFloat16: return Format{8, 8, true};
    case ElementType::kFloat32: return Format{24, 8, true};
    case ElementType::kFloat64: return Format{53, 11, true};
    default:
      if (!is_integer(type) || bits_of(type) < 8) return std::nullopt;
      return Format{bits_of(type) - (is_signed_integer(type) ? 1 : 0), 0, is_signed_integer(type)};
  }
}

bool is_lossless(ElementType from, ElementType to) {
  const std::optional<Format> source = format_of(from);
  const std::optional<Format> target = format_of(to);
  return source && target && target->digits >= source->digits &&
         target->exponent_bits >= source->exponent_bits &&
         (target->is_signed || !source->is_signed);
}

}  // namespace

bool eliminate_cast(const Node& node, Rewriter& rewriter) {
  if (!node.has_output(0)) return false;
  if (node.is("CastLike")) {
    Node cast = rewriter.make_node("Cast", node, {node.inputs[0]});
    cast.version = node.version;
    cast.attributes = node.attributes;
    cast.attributes["to"] = static_cast<int64_t>(node.output_type(0));
    rewriter.emit_instead(std::move(cast), node);
    return true;
  }
  if (!node.is("Cast")) return false;
  const ElementType middle = node.input_type(0);
  const ElementType last = node.output_type(0);
  if (!format_of(last)) return false;
  if (middle == last) {
    rewriter.replace(node.outputs[0], node.inputs[0]);
    return true;
  }
  const Node* before = rewriter.producer(node.inputs[0]);
  if (before == nullptr || !before->is("Cast")) return false;
  const ElementType first = before->input_type(0);
  if (!is_lossless(first, middle) || (first != last && is_float(first) != is_float(middle))) {
    return false;
  }
  Node direct = node;
  direct.inputs = before->inputs;
  rewriter.emit(std::move(direct));
  return true;
}

}  // namespace isonnx::optimizer
