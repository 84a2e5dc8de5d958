// Sweeps of the matrix products and convolutions.
#include <algorithm>

#include "rig.h"

namespace isonnx::testing {
namespace {

using enum ElementType;
using Products = DeviceTest;

struct Sizes {
  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;

  // Which tile is chosen depends on how many blocks there are, so some products are large.
  static Sizes random(Rig& rig) {
    if (rig.one_in(12)) {
      const int64_t side = is_emulated() ? 512 : 2048;
      return {{}, rig.between(side / 4, side), side - rig.pick({0, 0, 3, 4}), rig.size(70)};
    }
    Shape batch;
    while (batch.size() < 2 && rig.one_in(3)) batch.push_back(rig.size(3));
    return {batch, rig.one_in(4) ? 1 : rig.size(140), rig.size(140), rig.size(270)};
  }
  int64_t all_rows() const { return element_count(batch) * rows; }
};

Shape broadcast_batch(Rig& rig, Shape batch) {
  for (int64_t& size : batch) size = rig.one_in(3) ? 1 : size;
  return batch;
}

Strides batch_strides(const Shape& own, const Shape& batch, int64_t matrix_size) {
  Strides strides = broadcast_strides(own, batch);
  for (int64_t& stride : strides) stride *= matrix_size;
  return strides;
}

Matrices random_matrices(Rig& rig, ElementType type, const Shape& batch, int64_t rows,
                         int64_t columns) {
  const bool is_transposed = rig.one_in(3);
  const int64_t line = (is_transposed ? rows : columns) + rig.pick({0, 0, 0, 1, 4});
  const int64_t size = line * (is_transposed ? columns : rows);
  const Shape own = broadcast_batch(rig, batch);
  return {rig.input(type, element_count(own) * size), is_transposed ? 1 : line,
          is_transposed ? line : 1, batch_strides(own, batch, size)};
}

// `count` random matrices, packed for the rig's kernels.
Matrices packed_matrices(Rig& rig, int64_t count, int64_t depth, int64_t columns) {
  const Tensor plain = rig.numbers(kFloat32, count * depth * columns);
  const int64_t width = rig.kernels().panel_width(columns);
  const int64_t size = round_up(columns, width) * depth;
  Tensor packed(kFloat32, {count * size});
  for (int64_t i = 0; i < plain.size(); ++i) {
    const int64_t column = i % columns;
    const int64_t k = i / columns % depth;
    packed.data<float>()[i / columns / depth * size + (column / width * depth + k) * width +
                         column % width] = plain.data<float>()[i];
  }
  return {rig.place(packed, false), 0, 0, {size}};
}

// Leaves half of all products without one. `program` must outlive the result.
Epilogue random_epilogue(Rig& rig, Program& program, int64_t rows, int64_t columns) {
  if (rig.one_in(2)) return {};
  Epilogue epilogue{&program};
  for (int64_t left = rig.between(0, 3); left > 0; --left) {
    const int64_t own_rows = rig.one_in(2) ? rows : 1;
    const int64_t own_columns = rig.one_in(4) ? 1 : columns;
    epilogue.operands.push_back({static_cast<float*>(rig.input(kFloat32, own_rows * own_columns)),
                                 own_rows == 1 ? 0 : own_columns, own_columns == 1 ? 0 : 1});
  }
  program = random_program(rig, kFloat32, std::ssize(epilogue.operands) + 1);
  return epilogue;
}

const void* random_bias(Rig& rig, ElementType type, int64_t columns) {
  return rig.one_in(2) ? rig.input(type, columns) : nullptr;
}

TEST_F(Products, Gemm) {
  expect_same_as_cpu(600, [](Rig& rig) {
    const ElementType type = rig.one_in(4) ? rig.pick({kFloat64, kInt32, kUint64}) : kFloat32;
    const Sizes sizes = Sizes::random(rig);
    GemmProblem problem{type, sizes.batch, sizes.rows, sizes.columns, sizes.depth};
    problem.a = random_matrices(rig, type, sizes.batch, sizes.rows, sizes.depth);
    problem.b_is_packed = type == kFloat32 && rig.one_in(2);
    if (problem.b_is_packed) {
      const Shape own = broadcast_batch(rig, sizes.batch);
      problem.b = packed_matrices(rig, element_count(own), sizes.depth, sizes.columns);
      problem.b.batch_strides = batch_strides(own, sizes.batch, problem.b.batch_strides[0]);
    } else {
      problem.b = random_matrices(rig, type, sizes.batch, sizes.depth, sizes.columns);
    }
    problem.bias = random_bias(rig, type, sizes.columns);
    problem.output = rig.output(type, sizes.all_rows() * sizes.columns);
    Program program;
    if (type == kFloat32) {
      problem.epilogue = random_epilogue(rig, program, sizes.all_rows(), sizes.columns);
    }
    rig.kernels().gemm(problem);
  });
}

// Random codes in word panels, with zeros past the last column and the last code.
const uint32_t* random_codes(Rig& rig, int64_t columns, int64_t depth, int64_t padded_depth,
                             int bits) {
  const int64_t words = padded_depth * bits / 32;
  Tensor codes(kUint32, {round_up(columns, kWordPanel) * words});
  for (int64_t column = 0; column < columns; ++column) {
    uint32_t* first = codes.data<uint32_t>() + column / kWordPanel * words * kWordPanel;
    for (int64_t bit = 0; bit < depth * bits; bit += bits) {
      first[bit / 32 * kWordPanel + column % kWordPanel] |= rig.between(0, (1 << bits) - 1)
                                                            << bit % 32;
    }
  }
  return static_cast<uint32_t*>(rig.place(codes, false));
}

Matrices random_zero_points(Rig& rig, ElementType type, const Sizes& sizes, bool by_row) {
  const Strides none(sizes.batch.size(), 0);
  if (rig.one_in(3)) return {nullptr, 0, 0, none};
  if (rig.one_in(2)) return {rig.input(type, 1), 0, 0, none};
  return {rig.input(type, by_row ? sizes.rows : sizes.columns), by_row ? 1 : 0, by_row ? 0 : 1,
          none};
}

TEST_F(Products, IntegerGemm) {
  expect_same_as_cpu(300, [](Rig& rig) {
    const Sizes sizes = Sizes::random(rig);
    const auto random_side = [&](bool is_left) -> IntegerGemmProblem::Side {
      const ElementType type = rig.pick({kInt8, kUint8});
      return {type,
              random_matrices(rig, type, sizes.batch, is_left ? sizes.rows : sizes.depth,
                              is_left ? sizes.depth : sizes.columns),
              random_zero_points(rig, type, sizes, is_left)};
    };
    IntegerGemmProblem problem{sizes.batch, sizes.rows,        sizes.columns,
                               sizes.depth, random_side(true), random_side(false)};
    problem.b_is_packed = rig.one_in(2);
    if (problem.b_is_packed) {
      problem.b.values = {
          random_codes(rig, sizes.columns, sizes.depth, round_up(sizes.depth, 4), 8), 0, 0,
          Strides(sizes.batch.size(), 0)};
    }
    Program program;
    problem.epilogue = random_epilogue(rig, program, sizes.all_rows(), sizes.columns);
    problem.output = static_cast<int32_t*>(
        rig.output(problem.epilogue.program ? kFloat32 : kInt32, sizes.all_rows() * sizes.columns));
    rig.kernels().integer_gemm(problem);
  });
}

TEST_F(Products, BlockGemm) {
  expect_same_as_cpu(300, [](Rig& rig) {
    const auto [batch, rows, columns, depth] = Sizes::random(rig);
    BlockGemmProblem problem{
        rows, columns, depth, rig.pick({16, 32, 128}), rig.pick({2, 4, 8}), rig.one_in(2)};
    const int64_t blocks = divide_up(depth, problem.block);
    const int64_t scales = round_up(columns, kWordPanel) * blocks;
    problem.a = static_cast<float*>(rig.input(kFloat32, rows * depth));
    problem.codes = random_codes(rig, columns, depth, blocks * problem.block, problem.bits);
    problem.scales = static_cast<float*>(rig.place(rig.numbers(kFloat32, scales), false));
    Tensor zero_points = rig.numbers(kUint8, scales);
    for (uint8_t& zero : zero_points.values<uint8_t>()) zero &= (1 << problem.bits) - 1;
    problem.zero_points = rig.one_in(2) ? static_cast<uint8_t*>(rig.place(zero_points)) : nullptr;
    problem.bias = static_cast<const float*>(random_bias(rig, kFloat32, columns));
    problem.output = static_cast<float*>(rig.output(kFloat32, rows * columns));
    Program program;
    problem.epilogue = random_epilogue(rig, program, rows, columns);
    rig.kernels().block_gemm(problem);
  });
}

ConvProblem random_conv_sizes(Rig& rig) {
  ConvProblem problem{rig.one_in(8) ? rig.pick({kFloat64, kInt32}) : kFloat32, rig.one_in(4)};
  problem.window = random_window(rig, problem.transposed);
  problem.images = rig.size(2);
  if (rig.one_in(4)) {
    problem.groups = problem.input_channels = problem.output_channels = 1 + rig.size(39);
    return problem;
  }
  problem.groups = rig.pick({1, 1, 1, 2, 3});
  problem.input_channels = problem.groups * rig.size(20);
  problem.output_channels = problem.groups * rig.size(problem.transposed ? 12 : 70);
  if (!problem.transposed && problem.type == kFloat32 && rig.one_in(10)) {
    const int64_t pixels = is_emulated() ? 1000 : 16'000;
    problem.images = divide_up(pixels, product_over(problem.window, &WindowAxis::output));
    problem.output_channels = problem.groups * rig.pick({64, 125, 128});
  }
  return problem;
}

TEST_F(Products, Conv) {
  expect_same_as_cpu(600, [](Rig& rig) {
    ConvProblem problem = random_conv_sizes(rig);
    const ElementType type = problem.type;
    const int64_t pixels = problem.images * product_over(problem.window, &WindowAxis::output);
    const int64_t depth =
        product_over(problem.window, &WindowAxis::taps) * problem.input_channels / problem.groups;
    problem.input = rig.input(type, problem.images * problem.input_channels *
                                        product_over(problem.window, &WindowAxis::input));
    problem.weights =
        type == kFloat32 && !problem.is_depthwise()
            ? packed_matrices(rig, problem.groups, depth, problem.output_channels / problem.groups)
                  .data
            : rig.input(type, depth * problem.output_channels);
    problem.bias = random_bias(rig, type, problem.output_channels);
    problem.output = rig.output(type, pixels * problem.output_channels);
    Program program;
    if (type == kFloat32) {
      problem.epilogue = random_epilogue(rig, program, pixels, problem.output_channels);
    }
    rig.kernels().conv(problem);
  });
}

}  // namespace
}  // namespace isonnx::testing
