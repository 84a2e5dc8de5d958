#include "ops/recurrent/gate_weights.h"

#include "base/memory.h"
#include "ops/arguments.h"
#include "ops/recurrent/cell.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

int64_t parts_of(const Node& node, size_t input) {
  return input == 2 && cell_kind_of(node) == CellKind::kGru ? 3 : 1;
}

Tensor pack_bytes(const Tensor& weights, Kernels& host) {
  const Shape matrix = weights.shape().slice(1, 3);
  Tensor packed;
  for (int64_t i = 0; i < weights.shape()[0]; ++i) {
    const Tensor panels = pack_word_panels(weights.part(i * element_count(matrix), matrix), false);
    if (i == 0) packed = allocate_tensor(panels.type(), {weights.shape()[0], panels.size()});
    Tensor place = packed.part(i * panels.size(), panels.shape());
    copy_into(host, panels, place);
  }
  return packed;
}

}  // namespace

GateWeights::GateWeights(const Node& node, size_t input)
    : input_(input), weights_(node, input), parts_(parts_of(node, input)) {
  if (!is_integer(node.input_type(input))) return;
  const bool has_bias = node.has_input(3);
  quantized_.emplace().rescale =
      make_program<4>(kFloat32, [&](Expression sum, Expression a, Expression b, Expression bias) {
        return has_bias ? sum * (a * b) + bias : sum * (a * b);
      });
}

std::optional<Tensor> GateWeights::pack(const Node& node, size_t input, Kernels& host,
                                        const WeightLayout& layout) {
  const Tensor& weights = *node.constant_input(input);
  const Shape& shape = weights.shape();
  if ((input != 1 && input != 2) || shape.size() != 3 || weights.size() == 0) return {};
  if (is_integer(weights.type())) return pack_bytes(weights, host);
  const int64_t parts = parts_of(node, input);
  if (weights.type() != kFloat32 || shape[1] % parts != 0) return {};
  const int64_t columns = shape[1] / parts;
  return pack_panels(host,
                     {kFloat32,
                      weights.data(),
                      shape[0] * parts,
                      columns * shape[2],
                      {shape[2]},
                      {1},
                      columns,
                      shape[2]},
                     layout.panel_width(columns));
}

int64_t GateWeights::depth(Context& context) const {
  expect_rank(weights_.shape(context), 3, input_ == 1 ? "W" : "R");
  return weights_.shape(context)[quantized_ ? 1 : 2];
}

void GateWeights::expect_sizes(Context& context, int64_t directions, int64_t columns,
                               int64_t depth) const {
  const Shape expected =
      quantized_ ? Shape{directions, depth, columns} : Shape{directions, columns, depth};
  expect_shape(weights_.shape(context), expected, input_ == 1 ? "W" : "R");
  if (!quantized_) return;
  for (const size_t index : {scale_input(), scale_input() + 1}) {
    const Shape& shape = context.input_shape(index);
    expect_shape(shape, shape.size() < 2 ? Shape{directions} : Shape{directions, columns},
                 index == scale_input() ? "a scale" : "a zero point");
  }
}

void GateWeights::project(Context& context, Kernels& kernels, int64_t direction, int64_t gate,
                          const View& rows, const void* bias, const View& output) const {
  if (quantized_) return project_bytes(context, direction, rows, bias, output);
  const Tensor& weights = weights_.tensor(context);
  const int64_t depth = rows.shape[1];
  const int64_t columns = output.shape[1];
  const View matrix = weights_.is_packed()
                          ? View(weights).at(0, direction * parts_ + gate)
                          : View(weights).at(0, direction).range(0, gate * columns, columns);
  kernels.gemm({.type = rows.type,
                .rows = rows.shape[0],
                .columns = columns,
                .depth = depth,
                .a = {rows.data, depth, 1},
                .b = {matrix.data, 1, depth},
                .b_is_packed = weights_.is_packed(),
                .bias = bias,
                .output = output.data});
}

void GateWeights::project_bytes(Context& context, int64_t direction, const View& rows,
                                const void* bias, const View& output) const {
  const Tensor floats =
      Tensor::borrow(kFloat32, rows.shape, rows.data, context.input(0).location());
  const auto [bytes, scale, zero_point] = quantized_->quantizer.run(context, floats);

  const View matrix = View(weights_.tensor(context)).at(0, direction);
  const View zeros = View(context.input(scale_input() + 1)).at(0, direction);
  const int64_t depth = rows.shape[1];
  const int64_t columns = output.shape[1];
  const View scales = View(context.input(scale_input())).at(0, direction);
  Epilogue rescale{
      &quantized_->rescale,
      {{scale.data<float>(), 0, 0},
       {reinterpret_cast<const float*>(scales.data), 0, scales.shape.empty() ? 0 : 1}}};
  if (bias != nullptr) rescale.operands.push_back({static_cast<const float*>(bias), 0, 1});
  context.kernels().integer_gemm(
      {.rows = rows.shape[0],
       .columns = columns,
       .depth = depth,
       .a = {kUint8, {bytes.data(), depth, 1}, {zero_point.data(), 0, 0}},
       .b = {zeros.type, {matrix.data, columns, 1}, {zeros.data, 0, zeros.shape.empty() ? 0 : 1}},
       .output = output.data,
       .b_is_packed = weights_.is_packed(),
       .epilogue = rescale});
}

}  // namespace isonnx
