#include "gpu/tiles.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

template <class T>
using MatrixProduct = Product<T, MatrixSource<T>, MatrixSource<T>>;

template <class T>
MatrixProduct<T> product_of(const GemmProblem& problem, void* output, const EpilogueSteps& steps) {
  Matrices b = problem.b;
  int64_t readable_columns = problem.columns;
  if (problem.b_is_packed) {
    readable_columns = b.row_stride = packed_width(problem.columns);
    b.column_stride = 1;
  }
  return {ProductSizes::of(problem), MatrixSource<T>::left(problem.a, problem.batch, problem.depth),
          MatrixSource<T>::right(b, problem.batch, problem.depth, readable_columns),
          Finish<T>::of(output, problem.columns, problem.columns, problem.bias, steps)};
}

void multiply_floats(Stream& stream, Numerics numerics, MatrixProduct<float> product) {
  if (numerics == Numerics::kFused) {
    launch_fastest<true, kLargeTile, kMediumTile, kSmallTile, kThinTile>(stream, product);
  } else {
    launch_fastest<false, kMediumTile, kThinTile>(stream, product);
  }
}

template <class T>
void multiply_others(Stream& stream, const GemmProblem& problem) {
  constexpr Tile kTile{32, 32, 16, 4, 2, 4};
  launch_product<kTile, false>(stream, product_of<T>(problem, problem.output, {}));
}

}  // namespace

void gemm(Stream& stream, Numerics numerics, const GemmProblem& problem) {
  const int64_t rows = element_count(problem.batch) * problem.rows;
  if (rows == 0 || problem.columns == 0) return;
  if (problem.type == ElementType::kFloat32) {
    with_epilogue(stream, problem.epilogue, rows, problem.columns, problem.output,
                  [&](void* output, const EpilogueSteps& steps) {
                    multiply_floats(stream, numerics, product_of<float>(problem, output, steps));
                  });
  } else if (problem.type == ElementType::kFloat64) {
    multiply_others<double>(stream, problem);
  } else if (size_of(problem.type) == sizeof(uint32_t)) {
    multiply_others<uint32_t>(stream, problem);
  } else {
    multiply_others<uint64_t>(stream, problem);
  }
}

}  // namespace isonnx::cuda
