#include "isonnx/eigen.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

using eigen::RowMatrix;

template <typename T>
constexpr bool kCanBeBorrowed = requires { eigen::borrow(std::declval<T>()); };
static_assert(kCanBeBorrowed<RowMatrix<float>&> && !kCanBeBorrowed<RowMatrix<float>>);
static_assert(!kCanBeBorrowed<Eigen::Tensor<float, 3, Eigen::RowMajor>>);

TEST(Eigen, MatricesGoInAndOutWithoutACopy) {
  RowMatrix<float> x(2, 3);
  x << 1, 2, 3, 4, 5, 6;
  const Tensor input = eigen::borrow(x);
  EXPECT_EQ(input.data(), x.data());
  const Tensor y = run_node("y = Transpose (a)", {input});
  EXPECT_EQ(eigen::as_matrix<float>(y).data(), y.data());
  EXPECT_EQ(eigen::as_matrix<float>(y), x.transpose());
  EXPECT_TRUE(same_bits(eigen::borrow(x.row(1)), tensor<float>({3}, {4, 5, 6})));
  EXPECT_TRUE(same_bits(eigen::borrow(x.bottomRows(1)), tensor<float>({1, 3}, {4, 5, 6})));
}

TEST(Eigen, ColumnMajorMatricesKeepTheirMeaning) {
  Eigen::Matrix<int64_t, 2, 3> x;
  x << 1, 2, 3, 4, 5, 6;
  EXPECT_TRUE(same_bits(eigen::copy_of(x), tensor<int64_t>({2, 3}, {1, 2, 3, 4, 5, 6})));
  EXPECT_TRUE(same_bits(eigen::borrow(x.transpose()), tensor<int64_t>({3, 2}, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(same_bits(eigen::copy_of(x.row(1).array() * 2), tensor<int64_t>({3}, {8, 10, 12})));
}

TEST(Eigen, TensorsKeepTheirAxes) {
  Eigen::Tensor<float, 3, Eigen::RowMajor> x(2, 3, 4);
  for (int i = 0; i < 24; ++i) x.data()[i] = static_cast<float>(i);
  const Tensor y = run_node("y = Transpose <perm = [2, 0, 1]> (a)", {eigen::borrow(x)});
  const auto view = eigen::as_tensor<float, 3>(y);
  EXPECT_EQ(view(3, 1, 0), x(1, 0, 3));
  EXPECT_EQ(eigen::borrow(view).data(), y.data());
  EXPECT_EQ(eigen::borrow(view).shape(), y.shape());
  EXPECT_EQ(eigen::as_matrix<float>(y).rows(), 8);
  EXPECT_EQ(eigen::as_vector<float>(y).size(), 24);
}

TEST(Eigen, ScalarsAndEmptyTensorsHaveViews) {
  EXPECT_EQ(eigen::as_matrix<float>(tensor<float>({}, {7})).value(), 7);
  EXPECT_EQ(eigen::as_matrix<float>(Tensor(ElementType::kFloat32, {3, 0})).rows(), 3);
  const RowMatrix<float> none(0, 4);
  EXPECT_EQ(run_node("y = Relu (a)", {eigen::borrow(none)}).shape(), Shape({0, 4}));
}

TEST(Eigen, RefusesWhatDoesNotFit) {
  const RowMatrix<float> x = RowMatrix<float>::Zero(3, 3);
  EXPECT_TRUE(
      fails_with(ErrorCode::kInvalidArgument, "gaps", [&] { eigen::borrow(x.leftCols(2)); }));
  EXPECT_TRUE(fails_with(ErrorCode::kInvalidArgument, "gaps", [&] { eigen::borrow(x.col(1)); }));
  EXPECT_TRUE(fails_with(ErrorCode::kShapeMismatch, "rank 2, not 3",
                         [&] { eigen::as_tensor<float, 3>(eigen::borrow(x)); }));
  EXPECT_THROW(eigen::as_matrix<double>(eigen::borrow(x)), Error);
}

}  // namespace

}  // namespace isonnx::testing
