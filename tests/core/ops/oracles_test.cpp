// Float32 results against the same mathematics in float64, by code that shares nothing with ours.
#include <Eigen/LU>
#include <array>
#include <cmath>

#include "isonnx/eigen.h"
#include "ops/tensors.h"

namespace isonnx::testing {
namespace {

using Matrix = eigen::RowMatrix<double>;

constexpr double kRounding = 0x1p-24;

Matrix wide(const Tensor& tensor) { return eigen::as_matrix<float>(tensor).cast<double>(); }

void expect_within(const Tensor& actual, const Matrix& exact, const Matrix& bound) {
  ASSERT_EQ(actual.size(), exact.size());
  const Matrix error = (wide(actual.reshaped({exact.rows(), exact.cols()})) - exact).cwiseAbs();
  EXPECT_TRUE((error.array() <= bound.array()).all()) << "off by up to " << error.maxCoeff();
}

// A chain of n links errs by at most about n roundings of the sum of its terms' magnitudes.
void expect_product(const Tensor& actual, const Matrix& a, const Matrix& b) {
  expect_within(actual, a * b,
                a.cwiseAbs() * b.cwiseAbs() * static_cast<double>(a.cols() + 1) * kRounding);
}

Matrix softmax(const Matrix& x) {
  const Matrix weights = (x.colwise() - x.rowwise().maxCoeff()).array().exp();
  return weights.array().colwise() / weights.rowwise().sum().array();
}

TEST(Oracles, Products) {
  for (const auto& [rows, depth, columns] :
       {std::array<int64_t, 3>{1, 700, 33}, {67, 129, 50}, {130, 3, 1}}) {
    const Tensor a = noise({rows, depth}, 1);
    const Tensor b = noise({depth, columns}, 2);
    expect_product(run_node("y = MatMul (a, b)", {a, b}), wide(a), wide(b));
    const Tensor turned = eigen::copy_of(eigen::as_matrix<float>(b).transpose());
    expect_product(run_node("y = Gemm <transB = 1> (a, b)", {a, turned}), wide(a), wide(b));
    expect_product(run_node(R"(y = Einsum <equation = "ik,jk->ij"> (a, b))", {a, turned}), wide(a),
                   wide(b));
  }
}

TEST(Oracles, AConvolutionIsAProductWithItsPatches) {
  const Tensor x = noise({1, 5, 9, 11}, 3);
  const Tensor w = noise({7, 5, 3, 2}, 4);
  const auto image = eigen::as_tensor<float, 4>(x);
  Matrix patches(5 * 3 * 2, 4 * 10);
  for (Eigen::Index tap = 0; tap < patches.rows(); ++tap) {
    for (Eigen::Index pixel = 0; pixel < patches.cols(); ++pixel) {
      patches(tap, pixel) = image(0, tap / 6, pixel / 10 * 2 + tap / 2 % 3, pixel % 10 + tap % 2);
    }
  }
  expect_product(run_node("y = Conv <strides = [2, 1]> (a, b)", {x, w}), wide(w.reshaped({7, 30})),
                 patches);
}

TEST(Oracles, Rows) {
  const Tensor x = noise({9, 301}, 5);
  const Matrix weights = softmax(wide(x));
  expect_within(run_node("y = Softmax (a)", {x}), weights, weights * 16 * kRounding);

  const Matrix centered = wide(x).colwise() - wide(x).rowwise().mean();
  const Eigen::ArrayXd deviations =
      (centered.array().square().rowwise().mean() + double{1e-5F}).sqrt();
  const Tensor ones = eigen::copy_of(Eigen::VectorXf::Ones(301));
  expect_within(run_node("y = LayerNormalization (a, b)", {x, ones}),
                centered.array().colwise() / deviations, Matrix::Constant(9, 301, 16 * kRounding));
}

TEST(Oracles, Attention) {
  const Tensor q = noise({1, 1, 70, 16}, 6);
  const Tensor k = noise({1, 1, 45, 16}, 7);
  const Tensor v = noise({1, 1, 45, 8}, 8);
  const Matrix exact = softmax(wide(q) * wide(k).transpose() / 4) * wide(v);
  expect_within(run_node("y = Attention (a, b, c)", {q, k, v}), exact,
                Matrix::Constant(70, 8, 64 * kRounding));
}

TEST(Oracles, Determinants) {
  for (const int64_t size : {1, 2, 7, 40}) {
    const Tensor x = noise({size, size}, 9);
    const double exact = wide(x).partialPivLu().determinant();
    EXPECT_NEAR(run_node("y = Det (a)", {x}).values<float>()[0], exact,
                std::abs(exact) * 2 * kRounding);
  }
}

}  // namespace

}  // namespace isonnx::testing
