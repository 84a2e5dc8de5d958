#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/view.h"

namespace isonnx {
namespace {

Operator make_det(const Node& /*node*/) {
  return [](Context& context) {
    const Tensor& x = context.input(0);
    expect_least_rank(x.shape(), 2, "X");
    const int64_t size = x.shape().back();
    if (x.shape()[x.rank() - 2] != size) {
      fail(ErrorCode::kShapeMismatch, "X must hold square matrices, but has shape ", x.shape());
    }
    const Tensor& y = context.output(0, x.shape().slice(0, x.rank() - 2));
    Tensor matrices = copied(context, x, ElementType::kFloat64);
    Tensor results = context.scratch(ElementType::kFloat64, y.shape());
    context.host_kernels().determinants(
        {y.size(), size, matrices.data<double>(), results.data<double>()});
    assign(context, results, y);
  };
}

MaybeSizes det_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr || x->size() < 2) return std::nullopt;
  return Sizes(x->begin(), x->end() - 2);
}

constexpr OperatorDef kOperators[] = {
    {.name = "Det", .shape = det_shape, .traits = kWidensHalves, .make = make_det},
};

}  // namespace

OperatorTable det_operators() { return kOperators; }

}  // namespace isonnx
