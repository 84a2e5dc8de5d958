// The internal operator TurnHalves. Each row's elements from `cut` on are negated, and come first.
#include <algorithm>
#include <limits>

#include "ops/definition.h"

namespace isonnx {
namespace {

template <typename Bits>
void turn_rows(const Tensor& x, int64_t cut, Tensor& y) {
  constexpr Bits kSign = std::numeric_limits<Bits>::max() / 2 + 1;
  const auto length = static_cast<size_t>(x.shape().back());
  const auto front = static_cast<size_t>(std::min(cut, x.shape().back()));
  const Bits* __restrict source = x.data<Bits>();
  Bits* __restrict target = y.data<Bits>();
  for (const Bits* end = source + x.size(); source != end; source += length, target += length) {
    for (size_t i = front; i < length; ++i) target[i - front] = source[i] ^ kSign;
    std::copy_n(source, front, target + length - front);
  }
}

Operator make_turn_halves(const Node& node) {
  const auto turn =
      node.output_type(0) == ElementType::kFloat32 ? turn_rows<uint32_t> : turn_rows<uint16_t>;
  return [turn, cut = node.attribute<int64_t>("cut")](Context& context) {
    const Tensor& x = context.input(0);
    turn(x, cut, context.output(0, x.shape()));
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "TurnHalves", .domain = kInternalDomain, .make = make_turn_halves},
};

}  // namespace

OperatorTable turn_halves_operators() { return kOperators; }

}  // namespace isonnx
