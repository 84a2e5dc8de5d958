// ONNX Runtime's MatMulNBits.
#include <optional>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/packing.h"
#include "ops/products/product_output.h"
#include "ops/quantization/block_sizes.h"

namespace isonnx {
namespace {

using enum ElementType;

constexpr size_t kFirstOperand = 6;

// MatMulNBits' inputs B, scales and zero_points. Each holds one column after another.
class NBitsWeights : public BlockSizes {
 public:
  enum Input : uint8_t { kCodes = 1, kScales, kZeroPoints };

  explicit NBitsWeights(const Node& node)
      : BlockSizes(node), bits(node.attribute<int64_t>("bits")), blocks_(divide_up(depth, block)) {
    if (bits != 2 && bits != 4 && bits != 8) {
      fail(ErrorCode::kUnsupported, "bits must be 2, 4 or 8, but is ", bits);
    }
    if (node.has_input(4)) fail(ErrorCode::kUnsupported, "g_idx is not supported");
    if (node.flag("weight_prepacked")) {
      fail(ErrorCode::kUnsupported, "weights that were packed for one GPU are not supported");
    }
    if (node.has_input(kZeroPoints) && node.input_type(kZeroPoints) != kUint8) {
      fail(ErrorCode::kUnsupported, "zero points of ", node.input_type(kZeroPoints),
           " are not supported");
    }
  }

  void check(size_t input, const Shape& shape) const {
    if (input == kCodes) expect_size(shape, columns * blocks_ * block * bits / 8, "B");
    if (input == kScales) expect_size(shape, columns * blocks_, "scales");
    if (input == kZeroPoints) expect_size(shape, columns * zero_point_bytes(), "zero_points");
  }

  WeightView view_of(size_t input, const Tensor& tensor) const {
    const int64_t length = input == kCodes ? blocks_ * block * bits / 32 : blocks_;
    return {.type = input == kCodes ? kUint32 : tensor.type(),
            .data = tensor.data(),
            .depth = {length},
            .depth_strides = {1},
            .columns = columns,
            .column_stride = length};
  }

  Shape zero_point_shape() const { return {columns, blocks_}; }

  // To one byte each, on the host.
  Tensor spread_zero_points(const Tensor& stored, Tensor spread) const {
    auto* target = spread.data<uint8_t>();
    for (int64_t column = 0; column < columns; ++column) {
      const uint8_t* source = stored.data<uint8_t>() + column * zero_point_bytes();
      for (int64_t bit = 0; bit < blocks_ * bits; bit += bits) {
        *target++ = (source[bit >> 3] >> (bit & 7)) & ((1 << bits) - 1);
      }
    }
    return spread;
  }

  int64_t bits;

 private:
  int64_t zero_point_bytes() const { return divide_up(blocks_ * bits, 8); }

  int64_t blocks_;
};

std::optional<Tensor> pack_nbits(const Node& node, size_t input, Kernels& host,
                                 const WeightLayout& /*layout*/) {
  if (input < NBitsWeights::kCodes || input > NBitsWeights::kZeroPoints) return std::nullopt;
  const NBitsWeights weights(node);
  Tensor tensor = *node.constant_input(input);
  weights.check(input, tensor.shape());
  if (input == NBitsWeights::kZeroPoints) {
    tensor = weights.spread_zero_points(tensor, Tensor(kUint8, weights.zero_point_shape()));
  }
  return pack_panels(host, weights.view_of(input, tensor), kWordPanel);
}

Tensor packed_input(Context& context, const NBitsWeights& weights, size_t input,
                    const WeightInput& given) {
  if (given.is_packed()) return given.tensor(context);
  if (input != NBitsWeights::kZeroPoints) {
    return pack_panels(context, weights.view_of(input, given.tensor(context)), kWordPanel);
  }
  const Tensor spread = context.for_kernels(weights.spread_zero_points(
      context.host_input(input), context.host_scratch(kUint8, weights.zero_point_shape())));
  return pack_panels(context, weights.view_of(input, spread), kWordPanel);
}

Operator make_nbits(const Node& node) {
  const auto accuracy_level = node.attribute<int64_t>("accuracy_level");
  if (accuracy_level < 0 || accuracy_level > 4) {
    fail(ErrorCode::kInvalidModel, "accuracy_level must be from 0 to 4, but is ", accuracy_level);
  }
  std::vector<WeightInput> parts;
  for (size_t i = NBitsWeights::kCodes; i <= NBitsWeights::kZeroPoints && node.has_input(i); ++i) {
    parts.emplace_back(node, i);
  }
  return [parts, accuracy_level, weights = NBitsWeights(node),
          output = ProductOutput(node, kFirstOperand)](Context& context) {
    const Shape shape = weights.output_shape(context.input_shape(0));
    for (size_t i = 0; i < parts.size(); ++i) weights.check(i + 1, parts[i].shape(context));
    const bool has_bias = context.has_input(5);
    if (has_bias) expect_shape(context.input_shape(5), {weights.columns}, "the bias");
    output.make(context, {kFloat32, shape}, [&](Tensor& result, const Epilogue& epilogue) {
      Tensor packed[3];
      for (size_t i = 0; i < parts.size(); ++i) {
        packed[i] = packed_input(context, weights, i + 1, parts[i]);
      }
      context.kernels().block_gemm({.rows = result.size() / weights.columns,
                                    .columns = weights.columns,
                                    .depth = weights.depth,
                                    .block = weights.block,
                                    .bits = static_cast<int>(weights.bits),
                                    .quantizes_a = accuracy_level == 4,
                                    .a = context.input(0).data<float>(),
                                    .codes = packed[0].data<uint32_t>(),
                                    .scales = packed[1].data<float>(),
                                    .zero_points = packed[2].data<uint8_t>(),
                                    .bias = has_bias ? context.input(5).data<float>() : nullptr,
                                    .output = result.data<float>(),
                                    .epilogue = epilogue});
    });
  };
}

constexpr VendorSchema kNBits{
    .inputs = "A:T B:uint8 scales:T zero_points:Z? g_idx:int32? bias:T?",
    .outputs = "Y:T",
    .attributes =
        "K:int N:int accuracy_level:int=0 bits:int=4 block_size:int weight_prepacked:int=0",
    .types = "T=float,float16,bfloat16 Z=uint8,float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "MatMulNBits",
     .domain = kMicrosoftDomain,
     .schema = &kNBits,
     .shape = block_product_shape,
     .traits = kPortable | kWidensHalves,
     .epilogue_input = epilogue_of_floats<kFirstOperand>,
     .pack = pack_nbits,
     .make = make_nbits},
};

}  // namespace

OperatorTable block_matmul_operators() { return kOperators; }

}  // namespace isonnx
