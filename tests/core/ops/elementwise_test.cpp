// What ONNX's own tests leave out: special values, extreme integers, old opsets and bad input.
#include <cmath>
#include <string>
#include <vector>

#include "base/fail.h"
#include "ops/values.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;
using std::string;

TEST(IntegerArithmetic, WrapsInItsOwnWidth) {
  const Tensor bytes = list<int8_t>({127, -128, 100});
  expect_gives("y = Add (a, a)", {bytes}, list<int8_t>({-2, 0, -56}));
  expect_gives("y = Abs (a)", {bytes}, bytes);
  expect_gives("s = Add (a, a) y = Less (s, a)", {bytes}, list<bool>({true, false, true}));
  expect_gives("n = BitwiseNot (a) y = Div (n, a)", {list<uint8_t>({5})}, list<uint8_t>({50}));
  expect_gives("y = Div (a, b)", {list<int64_t>({INT64_MIN, -7}), list<int64_t>({-1, 2})},
               list<int64_t>({INT64_MIN, -3}));
  expect_gives("y = Div (a, b)", {list<uint64_t>({UINT64_MAX}), list<uint64_t>({UINT64_MAX})},
               list<uint64_t>({1}));
  expect_gives("y = Mod (a, b)", {list<int64_t>({INT64_MIN, -7, 7}), list<int64_t>({-1, 3, -3})},
               list<int64_t>({0, 2, -2}));
  expect_gives(R"(y = BitShift <direction = "LEFT"> (a, b))",
               {list<uint32_t>({3, 3, 3}), list<uint32_t>({31, 32, 64})},
               list<uint32_t>({1U << 31, 0, 0}));
}

TEST(IntegerArithmetic, Powers) {
  expect_gives("y = Pow (a, b)", {list<int32_t>({2, -1, 1, 2}), list<int32_t>({-1, -3, -5, 32})},
               list<int32_t>({0, -1, 1, 0}));
  expect_gives("y = Pow (a, b)", {list<int64_t>({3, 2}), list<uint64_t>({uint64_t{1} << 63 | 2})},
               list<int64_t>({9, 0}));
  expect_gives("y = Pow (a, b)", {list<int32_t>({9, 2}), floats({0.5f, 100.f})},
               list<int32_t>({3, INT32_MAX}));
  expect_gives("y = Pow (a, b)", {floats({-1.f}), list<int64_t>({16777217})}, floats({-1.f}));
}

TEST(IntegerArithmetic, DivisionByZeroIsAnError) {
  const Tensor operands = list<int32_t>({4, 0, -1});
  expect_refused("y = Div (a, a)", {operands}, kDivisionByZero, "Div");
  expect_refused("y = Mod (a, a)", {operands}, kDivisionByZero, "Mod");
  const Tensor many = zeros({5000}, ElementType::kInt32);
  expect_refused("y = Div (a, a)", {many}, kDivisionByZero, "Div");
  expect_refused("y = Mod (a, b)", {many, list<int32_t>({0})}, kDivisionByZero, "Mod");
  expect_refused("y = Pow (a, b)", {operands, list<int32_t>({-1})}, kDivisionByZero, "Pow");
  expect_gives("y = Div (a, b)", {zeros({0}, ElementType::kInt32), list<int32_t>({0})},
               zeros({0}, ElementType::kInt32));
}

TEST(Activations, SpecialValues) {
  const Tensor x = floats({-0.f, NAN, INFINITY, -INFINITY});
  expect_gives("y = Relu (a)", {x}, floats({0, NAN, INFINITY, 0}));
  expect_gives("y = HardSigmoid (a)", {x}, floats({0.5f, NAN, 1, 0}));
  expect_gives("y = LeakyRelu (a)", {x}, x);
  expect_gives("y = Elu (a)", {x}, floats({-0.f, NAN, INFINITY, -1}));
  expect_gives("y = Clip (a)", {x}, x);
  expect_gives("y = Clip <max = 6.0> (a)", {x}, floats({-0.f, NAN, 6, -INFINITY}), 7);
  expect_gives("y = Clip (a, , b)", {floats({0.f, 1.f}), tensor({}, {-0.f})}, floats({-0.f, -0.f}));
  expect_gives("y = Shrink <bias = 0.5, lambd = 1.5> (a)", {list<int8_t>({-3, -2, -1, 1, 2, 127})},
               list<int8_t>({-2, -1, 0, 0, 1, 126}));
}

TEST(Variadic, HalvesRoundOnceHoweverManyInputs) {
  const std::vector<Value> inputs{floats({2048.f}), floats({1.f})};
  const string halves = "p = Cast <to = 10> (a) q = Cast <to = 10> (b) ";
  expect_gives(halves + "s = Sum (p, q, q) y = Cast <to = 1> (s)", inputs, floats({2050.f}));
  expect_gives(halves + "s = Sum (p, q, q, q, q, q, q, q, q, q, q) y = Cast <to = 1> (s)", inputs,
               floats({2058.f}));
  expect_gives("y = Mean (a, b, b, b, b, b, b, b, b, b)", {floats({11.f, 21.f}), floats({1.f})},
               floats({2.f, 3.f}));
  expect_gives("y = Min (a, a, a, a, a, a, a, a, b)", inputs, floats({1.f}));
}

TEST(Broadcasting, OldOpsetsAlignAtAnAxis) {
  const Tensor x = tensor<float>({1, 2, 2}, {-1, -2, -3, -4});
  const Tensor scaled = tensor<float>({1, 2, 2}, {-10, -20, -300, -400});
  expect_gives("y = Mul <broadcast = 1, axis = 1> (a, b)", {x, floats({10.f, 100.f})}, scaled, 6);
  expect_gives("y = PRelu (a, b)", {x, floats({10.f, 100.f})}, scaled, 6);
  expect_refused("y = Add (a, b)", {zeros({2, 3}), zeros({2})}, kShapeMismatch, "[2,3]");
}

TEST(Selection, StringsAndComplexNumbers) {
  const Tensor words = list<string>({"x", "y"});
  expect_gives("y = Equal (a, b)", {words, list<string>({"y"})}, list<bool>({false, true}));
  expect_gives("y = Where (a, b, c)", {list<bool>({false, true}), words, list<string>({"z"})},
               list<string>({"z", "y"}));
  const auto complex = [](std::initializer_list<float> parts) {
    const auto count = static_cast<int64_t>(parts.size() / 2);
    return Tensor::copy_of(ElementType::kComplex64, {count}, parts.begin(), count);
  };
  expect_gives("y = Where (a, b, c)",
               {list<bool>({false, true}), complex({1, 2, 3, 4}), complex({5, 6})},
               complex({5, 6, 3, 4}));
}

TEST(Cast, RoundsOnce) {
  expect_gives("h = Cast <to = 10> (a) y = Cast <to = 1> (h)", {list<double>({2049.0000001})},
               floats({2050.f}));
  expect_gives("y = Cast <to = 1> (a)",
               {list<int64_t>({(int64_t{1} << 60) + (int64_t{1} << 36) + 1})},
               floats({0x1.000002p60f}));
  expect_gives("h = Cast <to = 10> (a) y = Cast <to = 1> (h)",
               {list<string>({"2049", "2049.00000000000000000001", "2050.99999999999999999999"})},
               floats({2048.f, 2050.f, 2050.f}));
  expect_gives("h = Cast <to = 17> (a) y = Cast <to = 1> (h)",
               {list<string>({"100", "100.000000000000000001", "99.99999999999999999999"})},
               floats({96.f, 104.f, 96.f}));
}

TEST(Cast, Strings) {
  expect_gives("y = Cast <to = 8> (a)", {floats({0.1f, -0.f, 1e20f, NAN, -INFINITY})},
               list<string>({"0.1", "-0", "1e+20", "NaN", "-INF"}));
  expect_gives("h = Cast <to = 10> (a) y = Cast <to = 8> (h)", {floats({0.1f, 3.14159f, 65504.f})},
               list<string>({"0.1", "3.14", "65504"}));
  expect_gives("y = Cast <to = 8> (a)", {list<uint64_t>({UINT64_MAX})},
               list<string>({"18446744073709551615"}));
  expect_gives("y = Cast <to = 7> (a)",
               {list<string>({"9007199254740993", "+5", "-100.5", "1e30"})},
               list<int64_t>({9007199254740993, 5, -100, INT64_MAX}));
  expect_gives("y = Cast <to = 1> (a)", {list<string>({"1e50", "-1e-50"})},
               floats({INFINITY, -0.f}));
  for (const char* text : {"", "1,5", " 1", "+-1", "0x10", "f"}) {
    expect_refused("y = Cast <to = 1> (a)", {list<string>({text})}, kInvalidArgument,
                   text_of("'", text, "'"));
  }
}

TEST(Cast, BitCastSeesCanonicalNans) {
  expect_gives("q = Div (a, a) y = BitCast <to = 6> (q)", {floats({0.f, 2.f})},
               list<int32_t>({0x7fc00000, 0x3f800000}), 26);
  expect_gives("u = Cast <to = 21> (a) s = BitCast <to = 22> (u) y = Cast <to = 1> (s)",
               {floats({15.f, 7.f})}, floats({-1.f, 7.f}), 26);
}

}  // namespace

}  // namespace isonnx::testing
