#include "ops/tensors.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

TEST(Einsum, ChainsLikeMatMul) {
  const Tensor a = noise({2, 3, 4, 10}, 1);
  const Tensor b = noise({4, 10, 6}, 2);
  expect_gives(R"(y = Einsum <equation = "...jk, jkl -> ...l"> (a, b))", {a, b},
               run_node("y = MatMul (a, b)", {a.reshaped({2, 3, 40}), b.reshaped({40, 6})}));
  const Tensor square = noise({5, 5}, 3);
  expect_gives(R"(y = Einsum <equation = "ij,jk,kl"> (a, a, a))", {square},
               run_node("t = MatMul (a, a) y = MatMul (t, a)", {square}));
}

TEST(Einsum, TakesDiagonalsWrapsAndBroadcasts) {
  expect_gives(R"(y = Einsum <equation = "ii"> (a))", {counting({3, 3})}, tensor<float>({}, {12}));
  expect_gives(R"(y = Einsum <equation = "i,i"> (a, a))", {list<int8_t>({100, 3})},
               tensor<int8_t>({}, {25}));
  expect_gives(R"(y = Einsum <equation = "i,i"> (a, b))", {floats({2}), floats({1, 2, 3})},
               tensor<float>({}, {12}));
  expect_gives(R"(y = Einsum <equation = "ij->i"> (a))", {counting({2, 0})}, floats({0, 0}));
  expect_refused(R"(y = Einsum <equation = "i,i"> (a, b))", {counting({2}), counting({3})},
                 kShapeMismatch, "input 1");
  expect_refused(R"(y = Einsum <equation = "i->j"> (a))", {counting({2})}, kInvalidModel, "'j'");
  expect_refused(R"(y = Einsum <equation = "i.j"> (a))", {counting({2})}, kInvalidModel,
                 "only letters");
}

TEST(Det, PivotsAndOverflowsOnlyWithItsResult) {
  expect_gives("y = Det (a)", {tensor<float>({2, 2, 2}, {0, 2, 3, 1, 1, 2, 2, 4})},
               floats({-6, 0}));
  expect_gives("y = Det (a)",
               {tensor<double>({3, 3}, {0x1p900, 0, 0, 0, 0x1p900, 0, 0, 0, 0x1p-900})},
               tensor<double>({}, {0x1p900}));
  expect_gives("y = Det (a)", {tensor<float>({2, 2}, {0, kNan, 0, 1})}, tensor<float>({}, {kNan}));
  expect_gives("y = Det (a)", {counting({0, 0})}, tensor<float>({}, {1}));
  expect_refused("y = Det (a)", {counting({2, 3})}, kShapeMismatch, "square");
}

}  // namespace

}  // namespace isonnx::testing
