// ONNX Runtime's QLinear operators. Each is DequantizeLinear, a standard operator and
// QuantizeLinear, and runs as just that.
#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/quantization/quantize.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// Gives an operator other inputs than the node's, and keeps its one float32 output.
class InnerContext final : public Context {
 public:
  InnerContext(Context& outer, std::span<const Tensor> inputs) : outer_(outer), inputs_(inputs) {}

  const Tensor& result() const { return result_; }

  size_t input_count() const override { return inputs_.size(); }
  size_t output_count() const override { return 1; }
  bool has_input(size_t index) const override { return index < inputs_.size(); }
  bool has_output(size_t index) const override { return index == 0; }
  const Tensor& input(size_t index) override { return inputs_[index]; }
  const Tensor& stored_input(size_t index) override { return input(index); }
  const Shape& input_shape(size_t index) override { return inputs_[index].shape(); }

  Tensor& output(size_t /*index*/, const Shape& shape) override {
    return result_ = scratch(kFloat32, shape);
  }
  Tensor& output_in_place(size_t index, const Shape& shape, size_t /*first_input*/,
                          size_t /*input_count*/) override {
    return output(index, shape);
  }
  bool wants_cache(size_t /*index*/) const override { return false; }
  void set_output(size_t /*index*/, Value value) override { result_ = value.tensor(); }

  Tensor scratch(ElementType type, const Shape& shape) override {
    return outer_.scratch(type, shape);
  }
  Tensor host_scratch(ElementType type, const Shape& shape) override {
    return outer_.host_scratch(type, shape);
  }
  Tensor for_kernels(const Tensor& host) override { return outer_.for_kernels(host); }
  Kernels& kernels() override { return outer_.kernels(); }
  Threads& threads() override { return outer_.threads(); }

  const Tensor& host_input(size_t /*index*/) override { refuse(); }
  const Value& input_value(size_t /*index*/) override { refuse(); }
  Value take_input(size_t /*index*/) override { refuse(); }
  RandomState next_random_state() override { refuse(); }
  void run_graph(const Graph& /*graph*/, std::span<Value> /*inputs*/,
                 std::span<Value> /*outputs*/) override {
    refuse();
  }

 private:
  [[noreturn]] static void refuse() {
    fail(ErrorCode::kInternal, "a quantized operator can only compute on tensors");
  }

  Context& outer_;
  std::span<const Tensor> inputs_;
  Tensor result_;
};

// Runs a program on a tensor, with the scale at input `scale` and the zero point after it.
void run_with_parameters(Context& context, const Program& program, const Tensor& x, size_t scale,
                         Tensor& y) {
  const Tensor factor = as_scalar(context.input(scale), "a scale");
  Tensor zero_point = context.has_input(scale + 1)
                          ? as_scalar(context.input(scale + 1), "a zero point")
                          : context.scratch(kFloat32, {});
  if (!context.has_input(scale + 1)) fill(context.kernels(), zero_point, 0);
  run_program(context.kernels(), program, {&x, &factor, &zero_point}, y);
}

// The inputs are plain ones, triples of values, scale and zero point, and the output's pair.
struct InputLayout {
  explicit InputLayout(const Node& node) : plain(node.op_type == "QLinearWhere" ? 1 : 0) {
    const bool is_concat = node.op_type == "QLinearConcat";
    first_triple = is_concat ? 2 : plain;
    triples = (node.inputs.size() - plain - (is_concat ? 2 : 1)) / 3;
    output_scale = is_concat ? 0 : plain + 3 * triples;
    bool is_whole = triples > 0 && (!is_concat || node.inputs.size() % 3 == 2);
    for (size_t i = first_triple; i < first_triple + 3 * triples; i += 3) {
      is_whole = is_whole && node.has_input(i) && node.has_input(i + 1);
    }
    if (!is_whole) {
      fail(ErrorCode::kInvalidModel, "each input needs values, a scale and a zero point");
    }
  }

  size_t plain;
  size_t first_triple;
  size_t triples;
  size_t output_scale;
};

Operator make_float_operator(Node node, const InputLayout& layout) {
  Variable floats{.type = {kFloat32}};
  node.op_type.erase(0, std::string_view("QLinear").size());
  node.domain = kOnnxDomain;
  // Only QLinearSoftmax names an opset. QLinearAveragePool is AveragePool before opset 19.
  node.version =
      static_cast<int>(std::clamp<int64_t>(node.attribute_or<int64_t>("opset", 18), 1, 22));
  node.inputs.resize(layout.plain);
  node.inputs.resize(layout.plain + layout.triples, &floats);
  node.outputs = {&floats};
  return operator_of(node).make(node);
}

Operator make_qlinear(const Node& node) {
  const InputLayout layout(node);
  const Program dequantize = make_program<3>(
      kFloat32, [](Expression x, Expression scale, Expression zero) { return (x - zero) * scale; });
  const Program quantize =
      make_program<3>(kFloat32, [&](Expression x, Expression scale, Expression zero) {
        return finish_quantizing(x / scale, zero, node.output_type(0));
      });
  return [layout, dequantize, quantize,
          compute = make_float_operator(node, layout)](Context& context) {
    std::vector<Tensor> inputs;
    if (layout.plain > 0) inputs.push_back(context.input(0));
    for (size_t i = layout.first_triple; inputs.size() < layout.plain + layout.triples; i += 3) {
      inputs.push_back(context.scratch(kFloat32, context.input_shape(i)));
      run_with_parameters(context, dequantize, context.input(i), i + 1, inputs.back());
    }
    InnerContext inner(context, inputs);
    compute(inner);
    run_with_parameters(context, quantize, inner.result(), layout.output_scale,
                        context.output(0, inner.result().shape()));
  };
}

constexpr OperatorRow row(std::string_view op_type) {
  return {op_type, make_qlinear, kPortable, nullptr, "com.microsoft"};
}

constexpr OperatorRow kRows[] = {
    row("QLinearAdd"),       row("QLinearAveragePool"), row("QLinearConcat"),
    row("QLinearLeakyRelu"), row("QLinearMul"),         row("QLinearGlobalAveragePool"),
    row("QLinearSigmoid"),   row("QLinearSoftmax"),     row("QLinearWhere"),
};

}  // namespace

OperatorTable qlinear_operators() { return kRows; }

}  // namespace isonnx
