// Products with weights that are quantized in blocks. They stay in their stored width in memory.
#include "gpu/tiles.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

// Serves the tiled product as a source, and dequantizes on the way to shared memory.
struct BlockWeights {
  struct alignas(16) Line {
    int64_t word;
    int64_t block;
  };
  struct Step {
    int64_t word;
    int64_t block;
    uint32_t shift;
  };
  static constexpr bool kHasRuns = true;

  const uint32_t* codes;
  const float* scales;
  const uint8_t* zero_points;
  int64_t blocks;
  int64_t words_in_block;
  Divisor block_length;
  uint32_t bits;
  Runs runs;

  static BlockWeights of(const BlockGemmProblem& problem) {
    return {problem.codes,
            problem.scales,
            problem.zero_points,
            divide_up(problem.depth, problem.block),
            problem.block * problem.bits / 32,
            Divisor::of(std::min<int64_t>(problem.block, INT32_MAX)),
            static_cast<uint32_t>(problem.bits),
            problem.depth % 4 == 0 ? Runs::kAlongDepth : Runs::kNone};
  }

  ISONNX_DEVICE Line line(uint32_t /*batch*/, int64_t column) const {
    const int64_t first_block = column / kWordPanel * blocks * kWordPanel;
    return {first_block * words_in_block + column % kWordPanel, first_block + column % kWordPanel};
  }
  ISONNX_DEVICE Step step(int k) const {
    auto block = static_cast<uint32_t>(k);
    const uint64_t bit = uint64_t{block} * bits;
    block_length.take(block);
    return {static_cast<int64_t>(bit / 32) * kWordPanel, block * kWordPanel,
            static_cast<uint32_t>(bit % 32)};
  }
  ISONNX_DEVICE int32_t zero_point(int64_t block) const {
    return zero_points ? zero_points[block] : 1 << (bits - 1);
  }
  template <int kRun>
  ISONNX_DEVICE Run<float, kRun> load(Line line, Step step) const {
    const uint32_t word = codes[line.word + step.word] >> step.shift;
    const int32_t zero = zero_point(line.block + step.block);
    const float scale = scales[line.block + step.block];
    Run<float, kRun> run;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const auto code = static_cast<int32_t>(word >> (i * bits) & ((1U << bits) - 1));
      run[i] = static_cast<float>(code - zero) * scale;
    }
    return run;
  }
};

struct QuantizedBlock {
  float step;
  int32_t sum;  // Of its integers.
};

// Quantizes one block of one row. A word of weights holds 4 * phases codes, and masking it gives
// every phases-th one in a byte of its own. The integers are stored in that order, for dp4a.
struct QuantizeBlocks {
  const float* a;
  QuantizedBlock* blocks;
  int8_t* integers;
  int64_t depth;
  int64_t block_length;
  int phases;

  ISONNX_DEVICE void operator()(int64_t item) const {
    int64_t row = item;
    const int64_t first = take_coordinate(row, divide_up(depth, block_length)) * block_length;
    const float* values = a + row * depth + first;
    const int64_t count = std::min(block_length, depth - first);
    float peak = 0;
    for (int64_t i = 0; i < count; ++i) peak = simd::maximum(peak, simd::abs(values[i]));

    QuantizedBlock block{peak / 127, 0};
#pragma unroll 1
    for (int64_t i = 0; i < block_length; ++i) {
      const int32_t rounded = i < count ? simd::to_ints(simd::round(values[i] / block.step)) : 0;
      const int32_t integer = rounded < -127 ? -127 : (rounded > 127 ? 127 : rounded);
      const int code = static_cast<int>(i) & (4 * phases - 1);
      integers[item * block_length + (i - code) + code % phases * 4 + code / phases] =
          static_cast<int8_t>(integer);
      block.sum += integer;
    }
    blocks[item] = block;
  }
};

template <bool kFused>
struct MultiplyBlocks {
  const QuantizedBlock* blocks;
  const int32_t* integers;
  BlockWeights weights;
  Finish<float> finish;

  ISONNX_DEVICE void operator()(int64_t item) const {
    int64_t row = item;
    const int64_t column = take_coordinate(row, finish.output_columns);
    const BlockWeights::Line line = weights.line(0, column);
    const uint32_t bits = weights.bits;
    const uint32_t mask = ((1U << bits) - 1) * 0x01010101;
    const uint32_t* word = weights.codes + line.word;
    const int32_t* four = integers + row * weights.blocks * weights.words_in_block * (8 / bits);

    Run<float, 1> sum[1] = {};
#pragma unroll 1
    for (int64_t index = 0; index < weights.blocks; ++index) {
      const QuantizedBlock block = blocks[row * weights.blocks + index];
      const int64_t place = line.block + index * kWordPanel;
      // Flipping the top bits makes the codes signed bytes that are 128 too small.
      int32_t dot = block.sum * (128 - weights.zero_point(place));
#pragma unroll 4
      for (int64_t left = weights.words_in_block; left > 0; --left, word += kWordPanel) {
#pragma unroll 1
        for (uint32_t shift = 0; shift < 8; shift += bits) {
          dot = __dp4a(*four++, static_cast<int32_t>((*word >> shift & mask) ^ 0x80808080), dot);
        }
      }
      sum[0][0] = multiply_add<kFused>(static_cast<float>(dot), block.step * weights.scales[place],
                                       sum[0][0]);
    }
    finish(sum, row, column, 1, 1);
  }
};

size_t quantized_bytes(const BlockGemmProblem& problem) {
  if (!problem.quantizes_a) return 0;
  return problem.rows * divide_up(problem.depth, problem.block) *
         (sizeof(QuantizedBlock) + problem.block);
}

template <bool kFused>
void multiply(Stream& stream, const BlockGemmProblem& problem, const Finish<float>& finish) {
  const BlockWeights weights = BlockWeights::of(problem);
  if (!problem.quantizes_a) {
    const Product<float, MatrixSource<float>, BlockWeights> product{
        {1, problem.rows, problem.columns, problem.depth},
        MatrixSource<float>::left({problem.a, problem.depth, 1}, {}, problem.depth),
        weights,
        finish};
    return launch_fastest<kFused, kMediumTile, kThinTile>(stream, product);
  }
  const int64_t count = problem.rows * weights.blocks;
  auto* blocks = static_cast<QuantizedBlock*>(
      stream.workspace(Workspace::kOperands, quantized_bytes(problem)));
  auto* integers = reinterpret_cast<int32_t*>(blocks + count);
  launch_items(stream, count,
               QuantizeBlocks{problem.a, blocks, reinterpret_cast<int8_t*>(integers), problem.depth,
                              problem.block, 8 / problem.bits});
  launch_items(stream, problem.rows * problem.columns,
               MultiplyBlocks<kFused>{blocks, integers, weights, finish});
}

}  // namespace

void block_gemm(Stream& stream, Numerics numerics, const BlockGemmProblem& problem) {
  with_epilogue(stream, problem.epilogue, problem.rows, problem.columns, problem.output,
                [&](void* output, const EpilogueSteps& steps) {
                  (numerics == Numerics::kFused
                       ? multiply<true>
                       : multiply<false>)(stream, problem,
                                          Finish<float>::of(output, problem.columns,
                                                            problem.columns, problem.bias, steps));
                });
}

}  // namespace isonnx::cuda
