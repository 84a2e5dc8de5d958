#include <algorithm>

#include "cpu/product_sweep.h"
#include "math/formats.h"
#include "ops/packing.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

struct ByteSide {
  ByteSide(Draws& draws, int64_t batches, int64_t rows, int64_t columns, bool is_left)
      : values(draws.bytes(batches * rows * columns)),
        zero_points(draws.bytes(std::max(rows, columns) + 1)) {
    side.type = draws.one_in(2) ? kInt8 : kUint8;
    side.values = {values.data(), columns, 1, {batches == 1 ? 0 : rows * columns}};
    if (draws.one_in(4)) side.values = {values.data(), 1, rows, side.values.batch_strides};
    const int64_t stride = draws.between(0, 1);
    side.zero_points = {draws.one_in(4) ? nullptr : zero_points.data(),
                        is_left ? stride : 0,
                        is_left ? 0 : stride,
                        {0}};
  }

  int32_t read(const Matrices& matrices, int64_t batch, int64_t row, int64_t column) const {
    if (matrices.data == nullptr) return 0;
    const uint8_t byte = static_cast<const uint8_t*>(
        matrices.data)[batch * matrices.batch_strides[0] + row * matrices.row_stride +
                       column * matrices.column_stride];
    return side.type == kInt8 && byte >= 128 ? byte - 256 : byte;
  }

  int32_t at(int64_t batch, int64_t row, int64_t column) const {
    return read(side.values, batch, row, column) - read(side.zero_points, batch, row, column);
  }

  std::vector<uint8_t> values;
  std::vector<uint8_t> zero_points;
  IntegerGemmProblem::Side side;
};

// Many extremes, whose pairs of products only just fit 16 bits. At times one code is out of range.
void narrow_to_seven_bits(Draws& draws, ByteSide& a, ByteSide& b) {
  for (uint8_t& byte : a.values) {
    if (draws.one_in(2)) byte = static_cast<uint8_t>(draws.one_of<int64_t>({0, 127, 128, 255}));
  }
  const int64_t least = draws.one_of<int64_t>({0, 64, 126}) + (b.side.type == kInt8 ? 128 : 0);
  for (uint8_t& byte : b.values) {
    byte = static_cast<uint8_t>(least + (draws.one_in(2) ? 128 * (byte % 2) : byte / 2));
  }
  if (!b.values.empty() && draws.one_in(3)) {
    b.values[draws.between(0, std::ssize(b.values) - 1)] = static_cast<uint8_t>(least + 129);
  }
}

TEST(IntegerGemm, IsExact) {
  const Program add = sum_of_two();
  for (int seed = 0; seed < 250 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    int64_t sizes[] = {draws.between(0, 20), draws.between(0, 70), draws.between(0, 40)};
    if (seed % 4 == 0) sizes[seed / 4 % 3] = draws.one_of<int64_t>({128, 257, 1031});
    const bool is_narrow = seed % 3 == 1;
    if (is_narrow && seed % 5 != 0) {
      sizes[1] = draws.one_of<int64_t>({16, 48, 272});
      sizes[2] += -sizes[2] & 3;
    }
    const auto [rows, columns, depth] = sizes;
    const int64_t batches = draws.between(1, 2);
    const bool packs = draws.one_in(2);
    ByteSide a(draws, batches, rows, depth, true);
    ByteSide b(draws, packs ? 1 : batches, depth, columns, false);
    if (is_narrow) narrow_to_seven_bits(draws, a, b);
    const std::vector<float> operand = draws.floats(batches * rows * columns + 1);
    std::vector<int32_t> sums;
    std::vector<float> finished;
    for (int64_t i = 0; i < batches * rows * columns; ++i) {
      const int64_t batch = i / columns / rows;
      int32_t sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += a.at(batch, i / columns % rows, k) * b.at(batch, k, i % columns);
      }
      sums.push_back(sum);
      finished.push_back(static_cast<float>(sum) + operand[i]);
    }
    IntegerGemmProblem problem{{batches}, rows, columns, depth, a.side, b.side, nullptr, packs};
    const bool by_columns = b.side.values.column_stride != 1;
    const Shape stored = by_columns ? Shape{columns, depth} : Shape{depth, columns};
    const Tensor packed =
        pack_word_panels(Tensor::borrow(b.side.type, stored, b.values.data()), by_columns);
    if (packs) problem.b.values.data = packed.data();
    const auto run = [&](Kernels& kernels, void* output) {
      problem.output = output;
      kernels.integer_gemm(problem);
    };
    expect_everywhere(Numerics::kFused, sums, run);
    problem.epilogue = {&add, {{operand.data(), columns, 1}}};
    expect_everywhere(Numerics::kFused, finished, run);
    problem.epilogue_type = kInt16;
    std::vector<int16_t> narrowed(finished.size());
    std::ranges::transform(finished, narrowed.begin(),
                           [](float x) { return math::convert<int16_t>(x); });
    expect_everywhere(Numerics::kFused, narrowed, run);
  }
}

TEST(IntegerGemm, Wraps) {
  constexpr int64_t kDepth = 40000;
  const std::vector<uint8_t> bytes(kDepth, 255);
  const auto wrapped = static_cast<int32_t>(kDepth * 255 * 255);
  expect_everywhere<int32_t>(Numerics::kFused, {wrapped}, [&](Kernels& kernels, int32_t* output) {
    kernels.integer_gemm(
        {{}, 1, 1, kDepth, {kUint8, {bytes.data(), 0, 1}}, {kUint8, {bytes.data(), 1, 0}}, output});
  });
}

float plain_block_chain(const BlockGemmProblem& problem, Numerics numerics, int64_t row,
                        int64_t column) {
  const int64_t blocks = divide_up(problem.depth, problem.block);
  const int64_t in_word = 32 / problem.bits;
  const auto place = [&](int64_t index, int64_t count) {
    return (column / kWordPanel * count + index) * kWordPanel + column % kWordPanel;
  };
  const float* a = problem.a + row * problem.depth;
  float chain = 0;
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t end = std::min(problem.depth, (block + 1) * problem.block);
    const float scale = problem.scales[place(block, blocks)];
    const int zero = problem.zero_points == nullptr ? 1 << (problem.bits - 1)
                                                    : problem.zero_points[place(block, blocks)];
    float largest = 0;
    for (int64_t k = block * problem.block; k < end; ++k) {
      if (std::isnan(a[k]) || std::abs(a[k]) > largest) largest = std::abs(a[k]);
    }
    const float step = largest / 127;
    int32_t sum = 0;
    for (int64_t k = block * problem.block; k < end; ++k) {
      const uint32_t word = problem.codes[place(k / in_word, blocks * problem.block / in_word)];
      const int weight =
          static_cast<int>(word >> (k % in_word * problem.bits) & ((1 << problem.bits) - 1)) - zero;
      const float q = std::rint(a[k] / step);
      if (!std::isnan(q)) sum += static_cast<int32_t>(std::clamp(q, -127.0f, 127.0f)) * weight;
      if (problem.quantizes_a) continue;
      const float number =
          problem.values != nullptr ? problem.values[weight + zero] : static_cast<float>(weight);
      chain = link(numerics, chain, a[k], number * scale);
    }
    if (problem.quantizes_a) chain = link(numerics, chain, static_cast<float>(sum), step * scale);
  }
  return (chain + 0.0f) + problem.bias[column];
}

TEST(BlockGemm, MatchesPlainChains) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    BlockGemmProblem problem{.rows = seed % 16 == 0 ? 70 : draws.between(1, 9),
                             .columns = draws.between(1, seed % 5 == 0 ? 300 : 40),
                             .depth = draws.between(0, seed % 7 == 0 ? 600 : 100),
                             .block = draws.one_of<int64_t>({16, 32, 128}),
                             .bits = static_cast<int>(draws.one_of<int64_t>({2, 4, 8})),
                             .quantizes_a = seed % 2 == 1};
    if (seed % 6 == 2) {
      problem.rows = 1;
      problem.depth = round_up(problem.depth, 16);
    }
    const int64_t count =
        round_up(problem.columns, kWordPanel) * divide_up(problem.depth, problem.block);
    const std::vector<float> a = draws.floats(problem.rows * problem.depth);
    const std::vector<float> scales = draws.floats(count);
    const std::vector<float> bias = draws.floats(problem.columns);
    std::vector<uint8_t> zero_points = draws.bytes(count);
    for (uint8_t& zero : zero_points) zero &= (1 << problem.bits) - 1;
    std::vector<uint32_t> codes(count * problem.block * problem.bits / 32);
    codes.reserve(1);
    for (uint32_t& word : codes) word = draws.one_in(4) ? ~0u : draws.bits();
    problem.a = a.data();
    problem.codes = codes.data();
    problem.scales = scales.data();
    problem.zero_points = draws.one_in(2) ? zero_points.data() : nullptr;
    problem.bias = bias.data();
    const std::vector<float> values = draws.floats(16);
    if (problem.bits == 4 && !problem.quantizes_a && draws.one_in(2)) {
      problem.values = values.data();
      problem.zero_points = nullptr;
    }
    std::vector<float> expected(problem.rows * problem.columns);
    for (int64_t i = 0; i < problem.rows * problem.columns; ++i) {
      expected[i] =
          plain_block_chain(problem, numerics_for(seed), i / problem.columns, i % problem.columns);
    }
    expect_everywhere(numerics_for(seed), expected, [&](Kernels& kernels, float* output) {
      problem.output = output;
      kernels.block_gemm(problem);
    });
  }
}

}  // namespace
}  // namespace isonnx::testing
