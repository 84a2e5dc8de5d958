// What ONNX's own tests leave out: special values, extreme integers, old opsets and bad input.
#include <string>

#include "lanes/sweep.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;
using std::string;

template <typename T = float>
Tensor list(std::initializer_list<T> values) {
  return tensor<T>({static_cast<int64_t>(values.size())}, values);
}

Tensor zeros(const Shape& shape, ElementType type = ElementType::kFloat32) { return {type, shape}; }

void expect(std::string_view node, const std::vector<Value>& inputs, const Tensor& expected,
            int opset = 23) {
  EXPECT_TRUE(same_bits(run_node(node, inputs, opset), expected)) << node;
}

void expect_error(std::string_view node, const std::vector<Value>& inputs, ErrorCode code,
                  std::string_view text) {
  EXPECT_TRUE(fails_with(code, text, [&] { run_node(node, inputs); })) << node;
}

TEST(IntegerArithmetic, WrapsInItsOwnWidth) {
  const Tensor bytes = list<int8_t>({127, -128, 100});
  expect("y = Add (a, a)", {bytes}, list<int8_t>({-2, 0, -56}));
  expect("y = Abs (a)", {bytes}, bytes);
  expect("s = Add (a, a) y = Less (s, a)", {bytes}, list<bool>({true, false, true}));
  expect("n = BitwiseNot (a) y = Div (n, a)", {list<uint8_t>({5})}, list<uint8_t>({50}));
  expect("y = Div (a, b)", {list<int64_t>({INT64_MIN, -7}), list<int64_t>({-1, 2})},
         list<int64_t>({INT64_MIN, -3}));
  expect("y = Div (a, b)", {list<uint64_t>({UINT64_MAX}), list<uint64_t>({UINT64_MAX})},
         list<uint64_t>({1}));
  expect("y = Mod (a, b)", {list<int64_t>({INT64_MIN, -7, 7}), list<int64_t>({-1, 3, -3})},
         list<int64_t>({0, 2, -2}));
  expect(R"(y = BitShift <direction = "LEFT"> (a, b))",
         {list<uint32_t>({3, 3, 3}), list<uint32_t>({31, 32, 64})},
         list<uint32_t>({1U << 31, 0, 0}));
}

TEST(IntegerArithmetic, Powers) {
  expect("y = Pow (a, b)", {list<int32_t>({2, -1, 1, 2}), list<int32_t>({-1, -3, -5, 32})},
         list<int32_t>({0, -1, 1, 0}));
  expect("y = Pow (a, b)", {list<int64_t>({3, 2}), list<uint64_t>({uint64_t{1} << 63 | 2})},
         list<int64_t>({9, 0}));
  expect("y = Pow (a, b)", {list<int32_t>({9, 2}), list({0.5f, 100.f})},
         list<int32_t>({3, INT32_MAX}));
  expect("y = Pow (a, b)", {list({-1.f}), list<int64_t>({16777217})}, list({-1.f}));
}

TEST(IntegerArithmetic, DivisionByZeroIsAnError) {
  const Tensor operands = list<int32_t>({4, 0, -1});
  expect_error("y = Div (a, a)", {operands}, kDivisionByZero, "Div");
  expect_error("y = Mod (a, a)", {operands}, kDivisionByZero, "Mod");
  expect_error("y = Pow (a, b)", {operands, list<int32_t>({-1})}, kDivisionByZero, "Pow");
  expect("y = Div (a, b)", {zeros({0}, ElementType::kInt32), list<int32_t>({0})},
         zeros({0}, ElementType::kInt32));
}

TEST(Activations, SpecialValues) {
  const Tensor x = list<float>({-0.f, NAN, INFINITY, -INFINITY});
  expect("y = Relu (a)", {x}, list<float>({0, NAN, INFINITY, 0}));
  expect("y = HardSigmoid (a)", {x}, list<float>({0.5f, NAN, 1, 0}));
  expect("y = LeakyRelu (a)", {x}, x);
  expect("y = Elu (a)", {x}, list<float>({-0.f, NAN, INFINITY, -1}));
  expect("y = Clip (a)", {x}, x);
  expect("y = Clip <max = 6.0> (a)", {x}, list<float>({-0.f, NAN, 6, -INFINITY}), 7);
  expect("y = Clip (a, , b)", {list({0.f, 1.f}), tensor({}, {-0.f})}, list({-0.f, -0.f}));
  expect("y = Shrink <bias = 0.5, lambd = 1.5> (a)", {list<int8_t>({-3, -2, -1, 1, 2, 127})},
         list<int8_t>({-2, -1, 0, 0, 1, 126}));
}

TEST(Variadic, HalvesRoundOnceHoweverManyInputs) {
  const std::vector<Value> inputs{list({2048.f}), list({1.f})};
  const string halves = "p = Cast <to = 10> (a) q = Cast <to = 10> (b) ";
  expect(halves + "s = Sum (p, q, q) y = Cast <to = 1> (s)", inputs, list({2050.f}));
  expect(halves + "s = Sum (p, q, q, q, q, q, q, q, q, q, q) y = Cast <to = 1> (s)", inputs,
         list({2058.f}));
  expect("y = Mean (a, b, b, b, b, b, b, b, b, b)", {list({11.f, 21.f}), list({1.f})},
         list({2.f, 3.f}));
  expect("y = Min (a, a, a, a, a, a, a, a, b)", inputs, list({1.f}));
}

TEST(Broadcasting, OldOpsetsAlignAtAnAxis) {
  const Tensor x = tensor<float>({1, 2, 2}, {-1, -2, -3, -4});
  const Tensor scaled = tensor<float>({1, 2, 2}, {-10, -20, -300, -400});
  expect("y = Mul <broadcast = 1, axis = 1> (a, b)", {x, list({10.f, 100.f})}, scaled, 6);
  expect("y = PRelu (a, b)", {x, list({10.f, 100.f})}, scaled, 6);
  expect_error("y = Add (a, b)", {zeros({2, 3}), zeros({2})}, kShapeMismatch, "[2,3]");
}

TEST(Selection, StringsAndComplexNumbers) {
  const Tensor words = list<string>({"x", "y"});
  expect("y = Equal (a, b)", {words, list<string>({"y"})}, list<bool>({false, true}));
  expect("y = Where (a, b, c)", {list<bool>({false, true}), words, list<string>({"z"})},
         list<string>({"z", "y"}));
  const auto complex = [](std::initializer_list<float> parts) {
    const auto count = static_cast<int64_t>(parts.size() / 2);
    return Tensor::copy_of(ElementType::kComplex64, {count}, parts.begin(), count);
  };
  expect("y = Where (a, b, c)", {list<bool>({false, true}), complex({1, 2, 3, 4}), complex({5, 6})},
         complex({5, 6, 3, 4}));
}

TEST(Cast, RoundsOnce) {
  expect("h = Cast <to = 10> (a) y = Cast <to = 1> (h)", {list({2049.0000001})}, list({2050.f}));
  expect("y = Cast <to = 1> (a)", {list<int64_t>({(int64_t{1} << 60) + (int64_t{1} << 36) + 1})},
         list({0x1.000002p60f}));
  expect("h = Cast <to = 10> (a) y = Cast <to = 1> (h)",
         {list<string>({"2049", "2049.00000000000000000001", "2050.99999999999999999999"})},
         list({2048.f, 2050.f, 2050.f}));
  expect("h = Cast <to = 17> (a) y = Cast <to = 1> (h)",
         {list<string>({"100", "100.000000000000000001", "99.99999999999999999999"})},
         list({96.f, 104.f, 96.f}));
}

TEST(Cast, Strings) {
  expect("y = Cast <to = 8> (a)", {list<float>({0.1f, -0.f, 1e20f, NAN, -INFINITY})},
         list<string>({"0.1", "-0", "1e+20", "NaN", "-INF"}));
  expect("h = Cast <to = 10> (a) y = Cast <to = 8> (h)", {list({0.1f, 3.14159f, 65504.f})},
         list<string>({"0.1", "3.14", "65504"}));
  expect("y = Cast <to = 8> (a)", {list<uint64_t>({UINT64_MAX})},
         list<string>({"18446744073709551615"}));
  expect("y = Cast <to = 7> (a)", {list<string>({"9007199254740993", "+5", "-100.5", "1e30"})},
         list<int64_t>({9007199254740993, 5, -100, INT64_MAX}));
  expect("y = Cast <to = 1> (a)", {list<string>({"1e50", "-1e-50"})},
         list<float>({INFINITY, -0.f}));
  for (const char* text : {"", "1,5", " 1", "+-1", "0x10", "f"}) {
    expect_error("y = Cast <to = 1> (a)", {list<string>({text})}, kInvalidArgument,
                 text_of("'", text, "'"));
  }
}

TEST(Cast, BitCastSeesCanonicalNans) {
  expect("q = Div (a, a) y = BitCast <to = 6> (q)", {list({0.f, 2.f})},
         list<int32_t>({0x7fc00000, 0x3f800000}), 26);
  expect("u = Cast <to = 21> (a) s = BitCast <to = 22> (u) y = Cast <to = 1> (s)",
         {list({15.f, 7.f})}, list({-1.f, 7.f}), 26);
}

TEST(Reduce, OfNothing) {
  expect("y = ReduceMax (a)", {zeros({0}, ElementType::kInt32)}, list<int32_t>({INT32_MIN}));
  expect("y = ReduceMin (a)", {zeros({0}, ElementType::kUint8)}, list<uint8_t>({255}));
  expect("y = ReduceMax (a)", {zeros({0}, ElementType::kBool)}, list<bool>({false}));
  expect("y = ReduceMean (a)", {zeros({0})}, list<float>({NAN}));
  expect("y = ReduceLogSumExp (a)", {zeros({0})}, list<float>({-INFINITY}));
  expect_error("y = ArgMax (a)", {zeros({0, 2})}, kInvalidArgument, "no element");
}

TEST(Reduce, ExtremeValues) {
  expect("y = ReduceSum <noop_with_empty_axes = 1> (a)", {list({-0.f, 1.f})}, list({-0.f, 1.f}));
  expect("y = ReduceMean (a)", {list<int32_t>({INT32_MAX, INT32_MAX - 1})},
         list<int32_t>({INT32_MAX - 1}));
  expect("y = ReduceMin (a)", {list<int64_t>({INT64_MAX, -INT64_MAX})},
         list<int64_t>({-INT64_MAX}));
  expect("y = ReduceLogSumExp (a)", {list<float>({1000, -INFINITY})}, list({1000.f}));
  expect("y = ReduceLogSumExp (a)", {list<float>({INFINITY, 1})}, list<float>({INFINITY}));
  const Tensor x = list<float>({INFINITY, NAN, -INFINITY, NAN, 1});
  expect("y = ArgMin (a)", {x}, list<int64_t>({1}));
  expect("y = ArgMax <select_last_index = 1> (a)", {x}, list<int64_t>({3}));
  expect("y = ArgMax (a)", {list<int64_t>({INT64_MAX - 1, INT64_MAX})}, list<int64_t>({1}));
  expect("y = Hardmax (a)", {x}, list<float>({0, 1, 0, 0, 0}));
}

TEST(Reduce, LayoutDoesNotChangeTheOrder) {
  const Tensor x = Draws(1).numbers<float>({5, 37, 3, 21}, 0);
  expect("y = ReduceSum <keepdims = 0> (a, b)", {x, list<int64_t>({3, 1})},
         run_node("t = Transpose <perm = [0, 2, 1, 3]> (a) y = ReduceSum <keepdims = 0> (t, b)",
                  {x, list<int64_t>({2, 3})}));
  for (const string name : {"Softmax", "LogSoftmax"}) {
    const string swap = "Transpose <perm = [0, 3, 2, 1]>";
    expect("y = " + name + " <axis = 1> (a)", {x},
           run_node(text_of("t = ", swap, " (a) s = ", name, " (t) y = ", swap, " (s)"), {x}));
  }
}

TEST(Softmax, OldOpsetsFlattenFromTheAxis) {
  const Tensor quarters = tensor({1, 2, 2}, {0.25f, 0.25f, 0.25f, 0.25f});
  expect("y = Softmax (a)", {zeros({1, 2, 2})}, quarters, 11);
  expect("y = Hardmax (a)", {quarters}, tensor<float>({1, 2, 2}, {1, 0, 0, 0}), 11);
}

TEST(Normalization, ParametersMustFit) {
  const Tensor x = zeros({1, 4, 2});
  expect_error("y = BatchNormalization (a, b, b, b, b)", {x, zeros({2})}, kShapeMismatch, "scale");
  expect_error("y = InstanceNormalization (a, b, b)", {x, zeros({2})}, kShapeMismatch, "scale");
  expect_error("y = GroupNormalization <num_groups = 3> (a, b, b)", {x, zeros({4})}, kShapeMismatch,
               "3 groups");
  expect_error("y = LayerNormalization (a, b)", {x, zeros({3})}, kShapeMismatch, "[3]");
}

TEST(Normalization, EmptyRowsTakeNoTime) {
  const Tensor x = zeros({int64_t{1} << 40, 0});
  expect("y = RMSNormalization (a, b)", {x, zeros({0})}, x);
  expect("y = LayerNormalization (a, b)", {x, zeros({0})}, x);
  expect("y = InstanceNormalization (a, b, b)", {x, zeros({0})}, x);
  expect("y = BatchNormalization (a, b, b, b, b)", {x, zeros({0})}, x);
  expect("y = MeanVarianceNormalization <axes = [1]> (a)", {x}, x);
  expect("y = LRN <size = 3> (a)", {x}, x);
  for (const char* name : {"LpNormalization", "Softmax", "Hardmax", "Relu"}) {
    expect(text_of("y = ", name, " (a)"), {x}, x);
  }
}

TEST(Normalization, LayerScaleMayBroadcast) {
  expect("y = LayerNormalization <epsilon = 0.0> (a, b)",
         {tensor<float>({2, 2}, {1, 3, 8, 4}), tensor<float>({2, 1}, {2, 3})},
         tensor<float>({2, 2}, {-2, 2, 3, -3}));
}

TEST(Pooling, IndicesAndUnpooling) {
  const Tensor x = tensor<float>({1, 2, 4}, {1, 1, 2, NAN, -INFINITY, -INFINITY, 0, 5});
  const string pool = "m, i = MaxPool <kernel_shape = [2], strides = [2]> (a) ";
  expect(pool + "y = Identity (i)", {x}, tensor<int64_t>({1, 2, 2}, {0, 3, 4, 7}));
  expect(pool + "y = MaxUnpool <kernel_shape = [2], strides = [2]> (m, i)", {x},
         tensor<float>({1, 2, 4}, {1, 0, 0, NAN, -INFINITY, 0, 0, 5}));
  expect_error("y = MaxUnpool <kernel_shape = [2]> (a, b)",
               {zeros({1, 1, 1}), tensor<int64_t>({1, 1, 1}, {2})}, kIndexOutOfRange, "index 2");
  expect("y = LpPool <kernel_shape = [2], strides = [2], ceil_mode = 1> (a)",
         {tensor<float>({1, 1, 3}, {3, -4, -2})}, tensor<float>({1, 1, 2}, {5, 2}));
}

}  // namespace
}  // namespace isonnx::testing
