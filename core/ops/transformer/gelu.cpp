// ONNX Runtime's Gelu, BiasGelu, FastGelu and QuickGelu, by the formulas of ONNX's Gelu and Swish.
#include <string>

#include "ops/arguments.h"
#include "ops/elementwise/formulas.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Operator make_gelu(const Node& node) {
  Node standard = node;
  standard.attributes["approximate"] = std::string(node.op_type == "FastGelu" ? "tanh" : "none");
  const Formula& formula = *find_formula(node.op_type == "QuickGelu" ? "Swish" : "Gelu");
  const Program program =
      make_program<2>(compute_type_of(node.input_type(0)), [&](Expression x, Expression bias) {
        const Expression sum = node.has_input(1) ? x + bias : x;
        return formula.emit(standard, {&sum, 1});
      });
  return [program](Context& context) {
    const Tensor& x = context.input(0);
    const Tensor& bias = context.has_input(1) ? context.input(1) : x;
    if (context.has_input(1)) {
      expect_least_rank(x.shape(), 1, "the input");
      expect_shape(bias.shape(), {x.shape().back()}, "the bias");
    }
    run_program(context.kernels(), program, {&x, &bias},
                context.output_in_place(0, x.shape(), 0, 1));
  };
}

constexpr OperatorRow kRows[] = {
    {"BiasGelu", make_gelu, kPortable, nullptr, "com.microsoft"},
    {"FastGelu", make_gelu, kPortable, nullptr, "com.microsoft"},
    {"Gelu", make_gelu, kPortable, nullptr, "com.microsoft"},
    {"QuickGelu", make_gelu, kPortable, nullptr, "com.microsoft"},
};

}  // namespace

OperatorTable gelu_operators() { return kRows; }

}  // namespace isonnx
