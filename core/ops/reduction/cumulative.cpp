#include <algorithm>
#include <functional>

#include "ops/arguments.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

struct Scan {
  bool multiplies;
  bool exclusive;
  bool reverse;

  // Each result comes from the one before it, so there is only one order.
  template <typename T>
  void run(const AxisSplit& split, const Tensor& input, Tensor& output) const {
    const auto inner = static_cast<ptrdiff_t>(split.inner);
    const ptrdiff_t step = reverse ? -inner : inner;
    const int64_t lag = exclusive ? 1 : 0;
    for (const int64_t slab : Paced(split.outer, split.length * split.inner)) {
      const int64_t start = (slab * split.length + (reverse ? split.length - 1 : 0)) * inner;
      const T* x = input.data<T>() + start;
      T* y = output.data<T>() + start;
      if (exclusive) std::fill_n(y, inner, multiplies ? 1 : 0);
      if (lag < split.length) std::copy_n(x, inner, y + lag * step);
      if (inner == 1 && lag < split.length) {
        T total = *x;
        Pace().in_parts(split.length - lag - 1, [&](int64_t begin, int64_t end) {
          T sum = total;
          for (int64_t i = begin + 1; i <= end; ++i) {
            const T term = x[i * step];
            y[(i + lag) * step] = sum = multiplies ? sum * term : sum + term;
          }
          total = sum;
        });
        continue;
      }
      for (const int64_t done : Paced(split.length - lag - 1, inner)) {
        const int64_t i = done + lag + 1;
        const T* term = x + (i - lag) * step;
        T* result = y + i * step;
        if (multiplies) {
          std::transform(term, term + inner, result - step, result, std::multiplies());
        } else {
          std::transform(term, term + inner, result - step, result, std::plus());
        }
      }
    }
  }
};

Operator make_cumulative(const Node& node) {
  const Scan scan{node.is("CumProd"), node.flag("exclusive"), node.flag("reverse")};
  return [scan](Context& context) {
    const Tensor& x = context.input(0);
    const AxisSplit split = split_at_axis(x.shape(), scalar_integer(context.host_input(1), "axis"));
    Tensor& y = context.output(0, x.shape());
    if (y.size() == 0) return;
    // Unsigned arithmetic wraps, and has the same bits as signed.
    switch (x.type()) {
      case ElementType::kFloat32: return scan.run<float>(split, x, y);
      case ElementType::kFloat64: return scan.run<double>(split, x, y);
      case ElementType::kInt32:
      case ElementType::kUint32: return scan.run<uint32_t>(split, x, y);
      default: return scan.run<uint64_t>(split, x, y);
    }
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "CumProd",
     .shape = same_shape_as<0>,
     .traits = kWidensHalves,
     .make = make_cumulative},
    {.name = "CumSum", .shape = same_shape_as<0>, .traits = kWidensHalves, .make = make_cumulative},
};

}  // namespace

OperatorTable cumulative_operators() { return kOperators; }

}  // namespace isonnx
