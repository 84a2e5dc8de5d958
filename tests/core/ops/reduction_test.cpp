#include <cmath>

#include "base/fail.h"
#include "ops/values.h"
#include "support/draws.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;
using std::string;

TEST(Reduce, OfNothing) {
  expect_gives("y = ReduceMax (a)", {zeros({0}, ElementType::kInt32)}, list<int32_t>({INT32_MIN}));
  expect_gives("y = ReduceMin (a)", {zeros({0}, ElementType::kUint8)}, list<uint8_t>({255}));
  expect_gives("y = ReduceMax (a)", {zeros({0}, ElementType::kBool)}, list<bool>({false}));
  expect_gives("y = ReduceMean (a)", {zeros({0})}, floats({NAN}));
  expect_gives("y = ReduceLogSumExp (a)", {zeros({0})}, floats({-INFINITY}));
  expect_refused("y = ArgMax (a)", {zeros({0, 2})}, kInvalidArgument, "no element");
}

TEST(Reduce, ExtremeValues) {
  expect_gives("y = ReduceSum <noop_with_empty_axes = 1> (a)", {floats({-0.f, 1.f})},
               floats({-0.f, 1.f}));
  expect_gives("y = ReduceMean (a)", {list<int32_t>({INT32_MAX, INT32_MAX - 1})},
               list<int32_t>({INT32_MAX - 1}));
  expect_gives("y = ReduceMin (a)", {list<int64_t>({INT64_MAX, -INT64_MAX})},
               list<int64_t>({-INT64_MAX}));
  expect_gives("y = ReduceLogSumExp (a)", {floats({1000, -INFINITY})}, floats({1000.f}));
  expect_gives("y = ReduceLogSumExp (a)", {floats({INFINITY, 1})}, floats({INFINITY}));
  const Tensor x = floats({INFINITY, NAN, -INFINITY, NAN, 1});
  expect_gives("y = ArgMin (a)", {x}, list<int64_t>({1}));
  expect_gives("y = ArgMax <select_last_index = 1> (a)", {x}, list<int64_t>({3}));
  expect_gives("y = ArgMax (a)", {list<int64_t>({INT64_MAX - 1, INT64_MAX})}, list<int64_t>({1}));
  expect_gives("y = Hardmax (a)", {x}, floats({0, 1, 0, 0, 0}));
}

TEST(Reduce, LayoutDoesNotChangeTheOrder) {
  const Tensor x = Draws(1).numbers<float>({5, 37, 3, 21}, 0);
  expect_gives(
      "y = ReduceSum <keepdims = 0> (a, b)", {x, list<int64_t>({3, 1})},
      run_node("t = Transpose <perm = [0, 2, 1, 3]> (a) y = ReduceSum <keepdims = 0> (t, b)",
               {x, list<int64_t>({2, 3})}));
  for (const string name : {"Softmax", "LogSoftmax"}) {
    const string swap = "Transpose <perm = [0, 3, 2, 1]>";
    expect_gives(
        "y = " + name + " <axis = 1> (a)", {x},
        run_node(text_of("t = ", swap, " (a) s = ", name, " (t) y = ", swap, " (s)"), {x}));
  }
}

TEST(Softmax, OldOpsetsFlattenFromTheAxis) {
  const Tensor quarters = tensor({1, 2, 2}, {0.25f, 0.25f, 0.25f, 0.25f});
  expect_gives("y = Softmax (a)", {zeros({1, 2, 2})}, quarters, 11);
  expect_gives("y = Hardmax (a)", {quarters}, tensor<float>({1, 2, 2}, {1, 0, 0, 0}), 11);
}

TEST(Normalization, ParametersMustFit) {
  const Tensor x = zeros({1, 4, 2});
  expect_refused("y = BatchNormalization (a, b, b, b, b)", {x, zeros({2})}, kShapeMismatch,
                 "scale");
  expect_refused("y = InstanceNormalization (a, b, b)", {x, zeros({2})}, kShapeMismatch, "scale");
  expect_refused("y = GroupNormalization <num_groups = 3> (a, b, b)", {x, zeros({4})},
                 kShapeMismatch, "3 groups");
  expect_refused("y = LayerNormalization (a, b)", {x, zeros({3})}, kShapeMismatch, "[3]");
}

TEST(Normalization, EmptyRowsTakeNoTime) {
  const Tensor x = zeros({int64_t{1} << 40, 0});
  expect_gives("y = RMSNormalization (a, b)", {x, zeros({0})}, x);
  expect_gives("y = LayerNormalization (a, b)", {x, zeros({0})}, x);
  expect_gives("y = InstanceNormalization (a, b, b)", {x, zeros({0})}, x);
  expect_gives("y = BatchNormalization (a, b, b, b, b)", {x, zeros({0})}, x);
  expect_gives("y = MeanVarianceNormalization <axes = [1]> (a)", {x}, x);
  expect_gives("y = LRN <size = 3> (a)", {x}, x);
  for (const char* name : {"LpNormalization", "Softmax", "Hardmax", "Relu"}) {
    expect_gives(text_of("y = ", name, " (a)"), {x}, x);
  }
}

TEST(Normalization, LayerScaleMayBroadcast) {
  expect_gives("y = LayerNormalization <epsilon = 0.0> (a, b)",
               {tensor<float>({2, 2}, {1, 3, 8, 4}), tensor<float>({2, 1}, {2, 3})},
               tensor<float>({2, 2}, {-2, 2, 3, -3}));
}

TEST(Pooling, IndicesAndUnpooling) {
  const Tensor x = tensor<float>({1, 2, 4}, {1, 1, 2, NAN, -INFINITY, -INFINITY, 0, 5});
  const string pool = "m, i = MaxPool <kernel_shape = [2], strides = [2]> (a) ";
  expect_gives(pool + "y = Identity (i)", {x}, tensor<int64_t>({1, 2, 2}, {0, 3, 4, 7}));
  expect_gives(pool + "y = MaxUnpool <kernel_shape = [2], strides = [2]> (m, i)", {x},
               tensor<float>({1, 2, 4}, {1, 0, 0, NAN, -INFINITY, 0, 0, 5}));
  expect_refused("y = MaxUnpool <kernel_shape = [2]> (a, b)",
                 {zeros({1, 1, 1}), tensor<int64_t>({1, 1, 1}, {2})}, kIndexOutOfRange, "index 2");
  expect_gives("y = LpPool <kernel_shape = [2], strides = [2], ceil_mode = 1> (a)",
               {tensor<float>({1, 1, 3}, {3, -4, -2})}, tensor<float>({1, 1, 2}, {5, 2}));
}

}  // namespace

}  // namespace isonnx::testing
