#include <algorithm>
#include <cfloat>

#include "base/memory.h"
#include "cpu/float_sweep.h"
#include "cpu/host/cpu_host_kernels.h"
#include "math/formats.h"
#include "ops/narrowing.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

float rounded_to(ElementType type, float x) {
  if (type == kFloat16) return math::convert<float>(math::convert<Float16>(x));
  return type == kBFloat16 ? math::convert<float>(math::convert<BFloat16>(x)) : x;
}

// Matrices as a cache holds them, and the float32 numbers that a kernel should read from them.
struct Cached {
  Cached(Draws& draws, int64_t batches, int64_t rows, int64_t columns, bool by_columns) {
    const int64_t line = (by_columns ? rows : columns) + draws.one_of<int64_t>({0, 0, 5});
    const int64_t size = line * (by_columns ? columns : rows);
    reading.type = draws.one_of({kFloat32, kFloat16, kBFloat16});
    reading.factor = draws.one_of({1.0f, 1.0f, 0.353515625f, 3.0f});
    reading.rounds = reading.type != kFloat32 && draws.one_in(2);
    floats = numbers = draws.floats(batches * size);
    for (float& number : numbers) {
      halves.push_back(reading.type == kFloat16 ? math::convert<Float16>(number).bits
                                                : math::convert<BFloat16>(number).bits);
      number = rounded_to(reading.type, number) * reading.factor;
      if (reading.rounds) number = rounded_to(reading.type, number);
    }
    stored = read = {numbers.data(), by_columns ? 1 : line, by_columns ? line : 1, {size}};
    stored.data = floats.data();
    if (reading.type != kFloat32) stored.data = halves.data();
  }

  std::vector<float> floats;
  std::vector<uint16_t> halves;
  std::vector<float> numbers;
  Reading reading;
  Matrices stored;
  Matrices read;
};

void expect_gemm_everywhere(Draws& draws, Numerics numerics, GemmProblem problem,
                            const Matrices& plain_b) {
  GemmProblem plain = problem;
  plain.b = plain_b;
  std::vector<float> expected = plain_gemm(plain, numerics);
  std::vector<float> operand;
  problem.epilogue = random_epilogue(draws, problem.columns, operand, expected);
  expect_everywhere(numerics, expected, [&](Kernels& kernels, float* output) {
    problem.output = output;
    kernels.gemm(problem);
  });
}

TEST(Gemm, ReadsACacheWhereItLies) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const bool are_keys = seed % 2 == 0;
    const int64_t batches = draws.one_of<int64_t>({1, 1, 2, 3, 11});
    const int64_t rows = draws.between(1, seed % 5 == 0 ? 14 : 4);
    const int64_t head = draws.one_of<int64_t>({7, 16, 32, 48, 64, 80});
    // The long ones are shared between threads, and end in any part of a vector.
    const int64_t tokens = draws.between(1, 150) + (seed % 7 == 0 ? 1024 : 0);
    const int64_t depth = are_keys ? head : tokens;
    const int64_t columns = are_keys ? tokens : head;
    const Cached b(draws, batches, depth, columns, are_keys);
    const std::vector<float> a = draws.floats(batches * rows * depth);
    GemmProblem problem{kFloat32, {batches}, rows, columns, depth};
    problem.a = {a.data(), depth, 1, {rows * depth}};
    problem.b = b.stored;
    problem.b_reading = b.reading;
    expect_gemm_everywhere(draws, numerics_for(seed), problem, b.read);
  }
}

TEST(Gemm, WidensNarrowWeights) {
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const int64_t rows = seed % 2 == 0 ? 1 : draws.one_of<int64_t>({2, 3, 8, 9, 17, 30});
    const int64_t columns = draws.one_of<int64_t>({16, 23, 64, 130, 2100});
    const int64_t depth = round_up(divide_up(33000, columns), 2) + 2 * draws.below(3);
    const ElementType type = draws.one_in(3) ? kBFloat16 : kFloat16;
    const int exponent = draws.one_of({-20, 0, 0, 11});
    std::vector<float> weights(depth * columns);
    for (float& weight : weights)
      weight = rounded_to(type, static_cast<float>(std::ldexp(draws.real(0), exponent)));
    std::vector<float> a = draws.floats(rows * depth);
    // The product is finite, but not the activation times the weights' unit.
    if (draws.one_in(3)) a[draws.below(depth)] = 0x1p100f;
    const std::vector<float> bias = draws.floats(columns);

    const Matrices plain = draws.one_in(2) ? Matrices{weights.data(), 1, depth, {0}}
                                           : Matrices{weights.data(), columns, 1, {0}};
    const Tensor packed =
        pack_narrow(
            {kFloat32, plain.data, 1, 0, {depth}, {plain.row_stride}, columns, plain.column_stride})
            .value_or(Tensor(kFloat32, {}));
    GemmProblem problem{kFloat32, {1}, rows, columns, depth};
    problem.a = {a.data(), depth, 1, {0}};
    problem.b = {packed.data(), 0, 0, {0}};
    problem.b_is_packed = problem.b_is_finite = true;
    problem.b_narrowing = narrowing_of(packed);
    problem.bias = draws.one_in(2) ? bias.data() : nullptr;
    ASSERT_TRUE(problem.b_narrowing);
    expect_gemm_everywhere(draws, numerics_for(seed), problem, plain);

    const int64_t column = draws.below(columns);
    std::vector<float> line(depth);
    read_packed_column(packed, depth, column, line.data());
    for (int64_t k = 0; k < depth; ++k) ASSERT_EQ(line[k], element(plain, 0, k, column));
  }
}

// A causal mask, but that a row may see a late key, or no key at all.
std::vector<float> random_mask(Draws& draws, int64_t rows, int64_t length) {
  const float hidden = draws.one_of<float>({-INFINITY, -FLT_MAX, -65504, -10000});
  std::vector<float> mask(rows * length);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t seen = draws.one_in(3 * rows) ? 0 : std::min(row + 1, length);
    std::fill_n(mask.begin() + row * length + seen, length - seen, hidden);
  }
  if (draws.one_in(4)) mask[draws.below(rows * length)] = 0;
  return mask;
}

TEST(SoftmaxProduct, SkipsOnlyKeysThatChangeNothing) {
  const Program before =
      make_program<2>(kFloat32, [](Expression x, Expression mask) { return x * 0.25 + mask; });
  for (int seed = 0; seed < 80 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const Numerics numerics = numerics_for(seed);
    const int64_t batches = draws.between(1, 2);
    const int64_t rows = draws.between(8, 140);
    const int64_t length = draws.between(60, 230);
    const int64_t head = draws.one_of<int64_t>({5, 16, 24});
    std::vector<float> queries = draws.floats(batches * rows * head);
    // Scores that outweigh a mild mask.
    if (draws.one_in(4)) queries[draws.below(std::ssize(queries))] = 1e6f;
    const Cached keys(draws, batches, head, length, !draws.one_in(3));
    const Cached values(draws, batches, length, head, false);
    const std::vector<float> mask = random_mask(draws, rows, length);
    const Matrices q{queries.data(), head, 1, {rows * head}};

    std::vector<float> scores =
        plain_gemm({kFloat32, {batches}, rows, length, head, q, keys.read}, numerics);
    for (size_t i = 0; i < scores.size(); ++i)
      scores[i] = scores[i] * 0.25f + mask[i % mask.size()];
    Threads one(1);
    CpuKernels(available_instruction_sets().front(), numerics, one)
        .softmax({kFloat32, batches * rows, length, false, scores.data(), scores.data()});
    const Matrices weights{scores.data(), length, 1, {rows * length}};
    const std::vector<float> expected =
        plain_gemm({kFloat32, {batches}, rows, head, length, weights, values.read}, numerics);

    const SoftmaxProductProblem::Operand operands[] = {{{mask.data(), length, 1, {0}}, kFloat32}};
    expect_on_each_set(expected, [&](const InstructionSet& set, Threads& threads, float* output) {
      CpuKernels kernels(set, numerics, threads);
      CpuHostKernels(set, numerics, threads, kernels, allocate_tensor)
          .softmax_product({{batches},
                            rows,
                            head,
                            length,
                            head,
                            q,
                            keys.stored,
                            keys.reading,
                            values.stored,
                            values.reading,
                            &before,
                            operands,
                            nullptr,
                            output});
    });
  }
}

}  // namespace
}  // namespace isonnx::testing
