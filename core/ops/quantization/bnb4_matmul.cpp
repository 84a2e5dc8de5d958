// ONNX Runtime's MatMulBnb4.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "base/memory.h"
#include "ops/definition.h"
#include "ops/packing.h"
#include "ops/products/product_output.h"
#include "ops/quantization/block_sizes.h"

namespace isonnx {
namespace {

using enum ElementType;

constexpr size_t kFirstOperand = 3;

// The values of bitsandbytes' FP4 and NF4 codes.
constexpr float kBnb4Values[2][16] = {
    {0.0f, 0.0625f / 12, 8.0f / 12, 1.0f, 4.0f / 12, 0.5f, 2.0f / 12, 0.25f, -0.0f, -0.0625f / 12,
     -8.0f / 12, -1.0f, -4.0f / 12, -0.5f, -2.0f / 12, -0.25f},
    {-1.0f, -0.6961928009986877f, -0.5250730514526367f, -0.39491748809814453f,
     -0.28444138169288635f, -0.18477343022823334f, -0.09105003625154495f, 0.0f,
     0.07958029955625534f, 0.16093020141124725f, 0.24611230194568634f, 0.33791524171829224f,
     0.44070982933044434f, 0.5626170039176941f, 0.7229568362236023f, 1.0f}};

// Blocks run through the whole matrix. This many weights of a column always share their scale.
int64_t run_length(const BlockSizes& sizes) { return std::gcd(sizes.depth, sizes.block); }

void check_weights(const BlockSizes& sizes, const Shape& codes, const Shape& scales) {
  const int64_t count = sizes.depth * sizes.columns;
  expect_size(codes, divide_up(count, 2), "B");
  expect_size(scales, divide_up(count, sizes.block), "absmax");
}

// As the codes and scales of a BlockGemmProblem.
std::optional<Tensor> pack_bnb4(const Node& node, size_t input, Kernels& host,
                                const WeightLayout& /*layout*/) {
  const BlockSizes sizes(node);
  const Tensor* codes = node.constant_input(1);
  const Tensor* scales = node.constant_input(2);
  const int64_t run = run_length(sizes);
  if ((input != 1 && input != 2) || codes == nullptr || scales == nullptr || run < 16 ||
      codes->size() == 0)
    return std::nullopt;
  check_weights(sizes, codes->shape(), scales->shape());
  Tensor columns;
  if (input == 1) {
    columns = allocate_tensor(kUint32, {sizes.columns, sizes.depth / 8});
    std::ranges::transform(codes->values<uint8_t>(), columns.data<uint8_t>(),
                           [](uint8_t pair) { return std::rotl(pair, 4); });
  } else {
    columns = allocate_tensor(kFloat32, {sizes.columns, sizes.depth / run});
    for (int64_t i = 0; i < columns.size(); ++i) {
      columns.data<float>()[i] = scales->data<float>()[i * run / sizes.block];
    }
  }
  return pack_panels(host, WeightView::of_matrix(columns, true), kWordPanel);
}

Tensor dequantized(Context& context, const BlockSizes& sizes, const float* values) {
  const int64_t count = sizes.depth * sizes.columns;
  Tensor weights = context.scratch(kFloat32, {round_up(count, 2)});
  context.host_kernels().decode({count, sizes.block, context.input(1).data<uint8_t>(), values,
                                 context.input(2).data<float>(), weights.data<float>()});
  return weights;
}

Operator make_bnb4(const Node& node) {
  const auto kind = node.attribute<int64_t>("quant_type");
  if (kind != 0 && kind != 1) fail(ErrorCode::kUnsupported, "quant_type ", kind, " is not known");
  if (!node.flag("transB")) fail(ErrorCode::kUnsupported, "transB = 0 is only for training");
  return [values = kBnb4Values[kind], sizes = BlockSizes(node), codes = WeightInput(node, 1),
          scales = WeightInput(node, 2),
          output = ProductOutput(node, kFirstOperand)](Context& context) {
    const Tensor& a = context.input(0);
    const Shape shape = sizes.output_shape(a.shape());
    check_weights(sizes, codes.shape(context), scales.shape(context));
    output.make(context, {kFloat32, shape}, [&](Tensor& y, const Epilogue& epilogue) {
      const int64_t rows = y.size() / sizes.columns;
      if (codes.is_packed()) {
        return context.kernels().block_gemm({.rows = rows,
                                             .columns = sizes.columns,
                                             .depth = sizes.depth,
                                             .block = run_length(sizes),
                                             .bits = 4,
                                             .a = a.data<float>(),
                                             .codes = codes.tensor(context).data<uint32_t>(),
                                             .scales = scales.tensor(context).data<float>(),
                                             .output = y.data<float>(),
                                             .epilogue = epilogue,
                                             .values = values});
      }
      const Tensor weights = dequantized(context, sizes, values);
      context.kernels().gemm({.type = kFloat32,
                              .rows = rows,
                              .columns = sizes.columns,
                              .depth = sizes.depth,
                              .a = {a.data(), sizes.depth, 1},
                              .b = {weights.data(), 1, sizes.depth},
                              .output = y.data(),
                              .epilogue = epilogue});
    });
  };
}

constexpr VendorSchema kBnb4{
    .inputs = "A:T B:uint8 absmax:T",
    .outputs = "Y:T",
    .attributes = "K:int N:int block_size:int quant_type:int training_mode:int=0 transB:int=1",
    .types = "T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "MatMulBnb4",
     .domain = kMicrosoftDomain,
     .schema = &kBnb4,
     .shape = block_product_shape,
     .traits = kWidensHalves,
     .epilogue_input = epilogue_of_floats<kFirstOperand>,
     .pack = pack_bnb4,
     .make = make_bnb4},
};

}  // namespace

OperatorTable bnb4_matmul_operators() { return kOperators; }

}  // namespace isonnx
