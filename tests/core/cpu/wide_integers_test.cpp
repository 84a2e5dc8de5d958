#include "cpu/lane_sweep.h"

namespace isonnx::testing {
namespace {

template <typename Word>
void check_product(Draws& draws) {
  const int64_t batch = draws.between(1, 3);
  const int64_t rows = draws.one_of({0, 1, 2, 7, 40, 90});
  const int64_t depth = draws.one_of({0, 1, 5, 33, 300});
  const int64_t columns = draws.one_of({1, 3, 16, 70});
  const Tensor a = draws.numbers<Word>({batch, rows, depth}, 0);
  const Tensor b = draws.numbers<Word>({batch, depth, columns}, 0);
  const Tensor bias = draws.numbers<Word>({columns}, 0);
  // Dense, transposed, or with one row or one column that stands for all.
  const auto layout = [&](const Tensor& x, int64_t height, int64_t width) {
    const Strides steps =
        draws.one_of<Strides>({{width, 1}, {width, 1}, {1, height}, {0, 1}, {1, 0}, {0, 0}});
    return Matrices{x.data(), steps[0], steps[1], {draws.one_in(3) ? 0 : height * width}};
  };
  const Matrices left = layout(a, rows, depth);
  const Matrices right = layout(b, depth, columns);
  const bool has_bias = draws.one_in(2);

  Tensor expected(a.type(), {batch, rows, columns});
  for (int64_t i = 0; i < expected.size(); ++i) {
    const int64_t matrix = i / columns / rows;
    const Word* x = left.at<Word>({batch}, matrix) + i / columns % rows * left.row_stride;
    const Word* y = right.at<Word>({batch}, matrix) + i % columns * right.column_stride;
    uint64_t sum = has_bias ? bias.data<Word>()[i % columns] : 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += static_cast<uint64_t>(x[k * left.column_stride]) *
             static_cast<uint64_t>(y[k * right.row_stride]);
    }
    expected.data<Word>()[i] = static_cast<Word>(sum);
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& output) {
    kernels.gemm({a.type(),
                  {batch},
                  rows,
                  columns,
                  depth,
                  left,
                  right,
                  false,
                  has_bias ? bias.data() : nullptr,
                  output.data()});
  });
}

TEST(WideIntegerGemm, WrapsInAnyLayout) {
  sweep(150, check_product<int32_t>);
  sweep(150, check_product<int64_t>);
}

}  // namespace

}  // namespace isonnx::testing
