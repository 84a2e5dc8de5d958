// Operators that read a shape.
#include <algorithm>
#include <optional>

#include "ops/definition.h"
#include "ops/shape/axes.h"

namespace isonnx {
namespace {

Operator make_shape(const Node& node) {
  return [reported = ReportedAxes(node)](Context& context) {
    reported.write_output(context, context.input_shape(0));
  };
}

Operator make_size(const Node&) {
  return [](Context& context) {
    *context.output(0, {}).data<int64_t>() = element_count(context.input_shape(0));
  };
}

// The internal operator PickSizes. Each item has two `picks`: an input and a position in it, or
// else -1 and the item itself.
Operator make_pick_sizes(const Node& node) {
  return [picks = node.attribute<std::vector<int64_t>>("picks"),
          is_scalar = node.flag("is_scalar")](Context& context) {
    auto* item =
        context.output(0, is_scalar ? Shape() : Shape{std::ssize(picks) / 2}).data<int64_t>();
    for (size_t i = 0; i < picks.size(); i += 2) {
      *item++ = picks[i] < 0 ? picks[i + 1] : context.input(picks[i]).data<int64_t>()[picks[i + 1]];
    }
  };
}

MaybeSizes reported_sizes(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  return rearranged(*x, ReportedAxes(at.node).of_rank(x->size()));
}

MaybeSizes report_shape(Inference& at) {
  const MaybeSizes sizes = reported_sizes(at);
  return sizes ? Sizes{{std::ssize(*sizes)}} : at.unknown(1);
}

MaybeSizes counted_elements(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  return Sizes{at.product(*x)};
}

constexpr OperatorDef kOperators[] = {
    {.name = "PickSizes",
     .domain = kInternalDomain,
     .traits = kNoArithmetic,
     .make = make_pick_sizes},
    {.name = "Shape",
     .shape = report_shape,
     .values = reported_sizes,
     .traits = kNoArithmetic,
     .make = make_shape},
    {.name = "Size",
     .shape = scalar_shape,
     .values = counted_elements,
     .traits = kNoArithmetic,
     .make = make_size},
};

}  // namespace

OperatorTable measure_operators() { return kOperators; }

}  // namespace isonnx
