// The sizes leave partial vectors and partial tiles in every instruction set.
#include <algorithm>
#include <vector>

#include "backend/problems.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/self_check/trial.h"

namespace isonnx::self_check {
namespace {

using enum Numerics;

template <Numerics kNumerics>
void multiply(const InstructionSet& set, const Operands& operands, Checksum& results) {
  constexpr int kRows = 6;
  constexpr int kColumns = 23;
  constexpr int kDepth = 5;
  constexpr ptrdiff_t kStride = 32;
  const DotKernels& kernels = set.dot(kNumerics);
  const float* numbers = operands.finite.data();
  const float* rows[kRows];
  for (ptrdiff_t i = 0; i < kRows; ++i) rows[i] = numbers + i * kDepth;
  rows[0] = operands.special.data();
  float c[kRows * kColumns]{};
  kernels.multiply({.rows = kRows,
                    .columns = kColumns,
                    .segments = 1,
                    .segment_length = kDepth,
                    .a = rows,
                    .b = numbers + 64,
                    .b_row_stride = kStride,
                    .b_panel_stride = kernels.panel_width,
                    .c = c,
                    .c_row_stride = kColumns,
                    .finishes = true,
                    .bias = numbers + 256});
  results.add(c);
}

void convolve_depthwise(const InstructionSet& set, const Operands& operands, Checksum& results) {
  constexpr int kChannels = 17;
  constexpr int kPixels = 5;
  constexpr ptrdiff_t kLine = ptrdiff_t{kChannels} * kPixels;
  const DotKernels& kernels = set.dot(kFused);
  const float* numbers = operands.finite.data();
  float output[kLine + kChannels]{};
  const float* inputs[DepthwiseLine::kPixels + 2];
  for (size_t i = 0; i < std::size(inputs); ++i) inputs[i] = numbers + i * kChannels;
  const DepthwiseLine::Run run{inputs, numbers + 192};
  const Bounds bounds{0, 1};
  kernels.depthwise_line(
      {&run, 1, 3, 1, kPixels, kChannels, numbers + 256, &bounds, output, kChannels});
  const DepthwisePixel::Tap taps[] = {{numbers, numbers + 16}, {numbers + 32, numbers + 48}};
  kernels.depthwise_pixel({taps, std::ssize(taps), kChannels, nullptr, &output[kLine]});
  results.add(output);
}

// The number of rows and the range of the weights choose the instructions.
[[gnu::noinline]] void multiply_bytes(const InstructionSet& set, const Operands& operands, int rows,
                                      int least, int greatest, Checksum& results) {
  constexpr int kMostRows = 12;
  constexpr int kColumns = kWordPanel;
  constexpr ptrdiff_t kDepth = 12;
  const DotKernels& kernels = set.dot(kFused);
  const auto* bytes = reinterpret_cast<const uint8_t*>(operands.words.data());
  uint8_t weights[kDepth * kColumns];
  std::ranges::transform(bytes, bytes + std::size(weights), weights, [=](int byte) {
    return static_cast<uint8_t>(std::clamp(byte, least, greatest));
  });
  const ByteMatrix b{weights, kColumns, 1, bytes + 256, 1, 0};
  uint32_t words[kDepth / 4 * kColumns];
  kernels.pack_bytes(b, kDepth, kColumns, words);
  uint32_t prepared[(kMostRows + 1) * PreparedRows::size_of_row(kDepth)]{};
  int32_t c[kMostRows * kColumns]{};
  kernels.multiply_integers({.rows = rows,
                             .columns = kColumns,
                             .depth = kDepth,
                             .a = {bytes + 512, kDepth, 1, bytes + 300, 0, 0},
                             .b = b,
                             .b_words = words,
                             .prepared = {prepared, false},
                             .c = c,
                             .c_row_stride = kColumns});
  results.add(c);
}

// 128 codes fit the relaxed dot product everywhere, and 129 only on some engines.
void multiply_narrow_bytes(const InstructionSet& set, const Operands& operands, Checksum& results) {
  for (const int greatest : {191, 192}) multiply_bytes(set, operands, 8, 64, greatest, results);
}

void multiply_any_bytes(const InstructionSet& set, const Operands& operands, Checksum& results) {
  for (const int rows : {1, 12}) multiply_bytes(set, operands, rows, 0, 255, results);
}

constexpr int kBlockColumns = 13;
constexpr ptrdiff_t kBlock = 16;
constexpr ptrdiff_t kBlockDepth = 2 * kBlock;

BlockWeights block_weights(const Operands& operands, int bits) {
  return {kBlockColumns, bits, kBlock, 2, operands.words.data(), operands.finite.data(), nullptr};
}

template <auto DotKernels::* kKernel, Numerics kNumerics, int kBits>
void multiply_by_blocks(const InstructionSet& set, const Operands& operands, Checksum& results) {
  uint32_t prepared[2 * PreparedRows::size_of_row(kBlockDepth)]{};
  float c[kBlockColumns]{};
  (set.dot(kNumerics).*kKernel)({.rows = 1,
                                 .depth = kBlockDepth,
                                 .a = operands.finite.data() + 64,
                                 .b = block_weights(operands, kBits),
                                 .prepared = {prepared, false},
                                 .c = c,
                                 .c_row_stride = kBlockColumns});
  results.add(c);
}

void add_panels(std::span<const float> panels, ptrdiff_t width, ptrdiff_t rows, ptrdiff_t columns,
                Checksum& results) {
  for (ptrdiff_t column = 0; column < columns; ++column) {
    for (ptrdiff_t row = 0; row < rows; ++row) {
      results.add({&panels[(column / width * rows + row) * width + column % width], 1});
    }
  }
}

void dequantize(const InstructionSet& set, const Operands& operands, Checksum& results) {
  const DotKernels& kernels = set.dot(kFused);
  const ptrdiff_t width = kernels.panel_width;
  std::vector<float> panels(kBlock * std::max<ptrdiff_t>(width, kWordPanel));
  kernels.dequantize(block_weights(operands, 4), kBlock, kBlock, panels.data());
  add_panels(panels, width, kBlock, kBlockColumns, results);
}

// As keys, as values, and as a copy for a prompt.
template <ElementType kType>
void read_cache(const InstructionSet& set, const Operands& operands, Checksum& results) {
  constexpr int kRows = 2;
  constexpr int kLine = ThinProduct::kStep;
  constexpr int kTokens = 19;
  const DotKernels& kernels = set.dot(kFused);
  uint16_t halves[kTokens * kLine];
  // No exponent is all ones.
  std::ranges::transform(std::span(operands.words).first(std::size(halves)), halves,
                         [](uint32_t word) { return static_cast<uint16_t>(word & 0xbfff); });
  const bool is_wide = kType == ElementType::kFloat32;
  const void* cache = is_wide ? static_cast<const void*>(operands.finite.data() + 64) : halves;
  const Reading reading{kType, 0.353515625f, !is_wide};
  for (const bool are_keys : {true, false}) {
    float c[kRows * kTokens]{};
    kernels.multiply_thin({.has_dense_columns = are_keys,
                           .rows = kRows,
                           .columns = are_keys ? kTokens : kLine,
                           .depth = are_keys ? kLine : kTokens,
                           .a_row_stride = kTokens,
                           .b_stride = kLine,
                           .c_row_stride = kTokens,
                           .reading = reading,
                           .count = 1,
                           .matrices = {{operands.finite.data(), cache, c}}});
    results.add(c);
  }
  float panel[kLine * kLine]{};
  kernels.copy_matrix({kLine, kLine - 3, cache, 1, kLine, panel, kLine, reading});
  results.add(panel);
}

void multiply_by_narrow_weights(const InstructionSet& set, const Operands& operands,
                                Checksum& results) {
  constexpr int kColumns = 21;
  constexpr int kDepth = 6;
  const DotKernels& kernels = set.dot(kFused);
  const ptrdiff_t width = kernels.panel_width;
  uint32_t words[kDepth * kWordPanel];
  std::ranges::transform(std::span(operands.words).first(std::size(words)), words,
                         [](uint32_t word) { return word & 0xbfffbfff; });
  for (const float unit : {0.0f, 0x1p112f}) {
    const NarrowPanels b{words, kDepth, kColumns, {unit}};
    for (const int rows : {1, 3}) {
      float c[3 * kColumns]{};
      kernels.multiply_narrow({rows, operands.finite.data(), kDepth, b, nullptr, c, kColumns});
      results.add(c);
    }
    std::vector<float> panels(kDepth * round_up(kColumns, width));
    kernels.widen(b, 0, kDepth, panels.data());
    add_panels(panels, width, kDepth, kColumns, results);
  }
}

constexpr auto kQuantizing = &DotKernels::multiply_blocks;
constexpr auto kWidening = &DotKernels::multiply_row_by_blocks;

constexpr Trial kTrials[] = {
    {"fused matrix product", multiply<kFused>, 0xf0719348},
    {"8-bit product", multiply_narrow_bytes, 0xc381631a},
    {"block-quantized product", multiply_by_blocks<kQuantizing, kFused, 4>, 0x99a47f8f},
    {"unfused matrix product", multiply<kUnfused>, 0x5c15ba07},
    {"depthwise convolution", convolve_depthwise, 0x9c986600},
    {"8-bit product", multiply_any_bytes, 0x42987086},
    {"block-quantized product", dequantize, 0xb1566322},
    {"block-quantized product", multiply_by_blocks<kWidening, kFused, 4>, 0xb4f0a0f2},
    {"block-quantized product", multiply_by_blocks<kQuantizing, kUnfused, 8>, 0x3f0f4c8b},
    {"reading of a cache", read_cache<ElementType::kFloat32>, 0xd9ea492a},
    {"reading of a cache", read_cache<ElementType::kFloat16>, 0x9976cd76},
    {"reading of a cache", read_cache<ElementType::kBFloat16>, 0xbdb37c20},
    {"product with 16-bit weights", multiply_by_narrow_weights, 0x7f82dceb},
};

}  // namespace

std::span<const Trial> dot_trials() {
#ifdef __wasm__
  // These have each way in which a kernel uses a relaxed instruction, and all else is the portable
  // code. Compiling more kernels would cost an engine milliseconds.
  return std::span(kTrials).first(3);
#else
  return kTrials;
#endif
}

}  // namespace isonnx::self_check
