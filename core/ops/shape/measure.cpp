// Operators that read a shape.
#include <algorithm>
#include <optional>

#include "ops/definition.h"
#include "ops/shape/axes.h"

namespace isonnx {
namespace {

Operator make_shape(const Node& node) {
  return [reported = ReportedAxes(node)](Context& context) {
    const Shape& shape = context.input_shape(0);
    const Shape sizes = permuted(shape, reported.of_rank(shape.size()));
    std::ranges::copy(sizes, context.output(0, {std::ssize(sizes)}).data<int64_t>());
  };
}

Operator make_size(const Node&) {
  return [](Context& context) {
    *context.output(0, {}).data<int64_t>() = element_count(context.input_shape(0));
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
