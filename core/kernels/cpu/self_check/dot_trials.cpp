// The sizes leave partial vectors and partial tiles in every instruction set.
#include <algorithm>

#include "kernels/cpu/self_check/trial.h"
#include "kernels/dot/dot_kernels.h"
#include "kernels/problems.h"

namespace isonnx::self_check {
namespace {

using enum Numerics;

template <Numerics kNumerics>
Results multiply(const InstructionSet& set, const Operands& operands) {
  constexpr int kRows = 6;
  constexpr int kColumns = 23;
  constexpr int kDepth = 5;
  constexpr ptrdiff_t kStride = 32;
  const DotKernels& kernels = set.dot(kNumerics);
  const float* numbers = operands.finite.data();
  float b[kDepth * kStride];
  kernels.copy_matrix({kDepth, kColumns, numbers + 64, 1, kDepth, b, kStride});
  const float* rows[kRows];
  for (ptrdiff_t i = 0; i < kRows; ++i) rows[i] = numbers + i * kDepth;
  rows[0] = operands.special.data();
  Results c(size_t{kRows} * kColumns);
  kernels.multiply({.rows = kRows,
                    .columns = kColumns,
                    .segments = 1,
                    .segment_length = kDepth,
                    .a = rows,
                    .b = b,
                    .b_row_stride = kStride,
                    .b_panel_stride = kernels.panel_width,
                    .c = c.data(),
                    .c_row_stride = kColumns,
                    .finishes = true,
                    .bias = numbers + 256});
  return c;
}

Results convolve_depthwise(const InstructionSet& set, const Operands& operands) {
  constexpr int kChannels = 3;
  constexpr int kPixels = 5;
  constexpr ptrdiff_t kLine = ptrdiff_t{kChannels} * kPixels;
  const DotKernels& kernels = set.dot(kFused);
  const float* numbers = operands.finite.data();
  Results output(kLine + kChannels);
  kernels.depthwise_tile({.height = {2, -1, 1, 3, 1},
                          .width = {kPixels, -1, kPixels, 3, 1},
                          .channels = kChannels,
                          .image = numbers,
                          .weights = numbers + 128,
                          .bias = numbers + 256,
                          .output = output.data(),
                          .output_line_stride = kLine});
  const DepthwisePixel::Tap taps[] = {{numbers, numbers + 16}, {numbers + 32, numbers + 48}};
  kernels.depthwise_pixel({taps, std::ssize(taps), kChannels, nullptr, &output[kLine]});
  return output;
}

// The number of rows and the range of the weights choose the instructions.
template <int kRows, int kLeastWeight, int kGreatestWeight>
Results multiply_bytes(const InstructionSet& set, const Operands& operands) {
  constexpr int kColumns = kWordPanel;
  constexpr ptrdiff_t kDepth = 12;
  const DotKernels& kernels = set.dot(kFused);
  const auto* bytes = reinterpret_cast<const uint8_t*>(operands.words.data());
  uint8_t weights[kDepth * kColumns];
  std::ranges::transform(bytes, bytes + std::size(weights), weights, [](int byte) {
    return static_cast<uint8_t>(std::clamp(byte, kLeastWeight, kGreatestWeight));
  });
  const ByteMatrix b{weights, kColumns, 1, bytes + 256, 1, 0};
  uint32_t words[kDepth / 4 * kColumns];
  kernels.pack_bytes(b, kDepth, kColumns, words);
  uint32_t prepared[(kRows + 1) * PreparedRows::size_of_row(kDepth)]{};
  int32_t c[kRows * kColumns]{};
  kernels.multiply_integers({.rows = kRows,
                             .columns = kColumns,
                             .depth = kDepth,
                             .a = {bytes + 512, kDepth, 1, bytes + 300, 0, 0},
                             .b = b,
                             .b_words = words,
                             .prepared = {prepared, false},
                             .c = c,
                             .c_row_stride = kColumns});
  return {std::begin(c), std::end(c)};
}

constexpr int kBlockColumns = 13;
constexpr ptrdiff_t kBlock = 16;
constexpr ptrdiff_t kBlockDepth = 2 * kBlock;

BlockWeights block_weights(const Operands& operands, int bits) {
  return {kBlockColumns, bits, kBlock, 2, operands.words.data(), operands.finite.data(), nullptr};
}

template <auto DotKernels::* kKernel, Numerics kNumerics, int kBits>
Results multiply_by_blocks(const InstructionSet& set, const Operands& operands) {
  uint32_t prepared[2 * PreparedRows::size_of_row(kBlockDepth)]{};
  Results c(kBlockColumns);
  (set.dot(kNumerics).*kKernel)({.rows = 1,
                                 .depth = kBlockDepth,
                                 .a = operands.finite.data() + 64,
                                 .b = block_weights(operands, kBits),
                                 .prepared = {prepared, false},
                                 .c = c.data(),
                                 .c_row_stride = kBlockColumns});
  return c;
}

Results dequantize(const InstructionSet& set, const Operands& operands) {
  const DotKernels& kernels = set.dot(kFused);
  const ptrdiff_t width = kernels.panel_width;
  Results panels(kBlock * std::max<ptrdiff_t>(width, kWordPanel));
  kernels.dequantize(block_weights(operands, 4), kBlock, kBlock, panels.data());
  Results weights;
  for (ptrdiff_t column = 0; column < kBlockColumns; ++column) {
    for (ptrdiff_t row = 0; row < kBlock; ++row) {
      weights.push_back(panels[(column / width * kBlock + row) * width + column % width]);
    }
  }
  return weights;
}

constexpr auto kQuantizing = &DotKernels::multiply_blocks;

constexpr Trial kTrials[] = {
    {"fused matrix product", multiply<kFused>},
    {"unfused matrix product", multiply<kUnfused>},
    {"depthwise convolution", convolve_depthwise},
    {"8-bit product", multiply_bytes<1, 0, 255>},
    {"8-bit product", multiply_bytes<12, 0, 255>},
    {"8-bit product", multiply_bytes<8, 64, 191>},
    {"8-bit product", multiply_bytes<8, 64, 192>},
    {"block-quantized product", dequantize},
    {"block-quantized product", multiply_by_blocks<&DotKernels::multiply_row_by_blocks, kFused, 4>},
    {"block-quantized product", multiply_by_blocks<kQuantizing, kFused, 4>},
    {"block-quantized product", multiply_by_blocks<kQuantizing, kUnfused, 8>},
};

}  // namespace

std::span<const Trial> dot_trials() { return kTrials; }

}  // namespace isonnx::self_check
