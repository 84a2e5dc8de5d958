#include <algorithm>

#include "base/fail.h"
#include "ops/values.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

TEST(Reshape, KeepsAnEmptyBatch) {
  expect_gives("y = Reshape (a, b)", {counting({0, 3, 4}), list({0, -1})}, counting({0, 12}));
  expect_gives("y = Reshape (a, b)", {counting({0, 3, 4}), list({-1, 6})}, counting({0, 6}));
}

TEST(Reshape, RefusesShapesThatDoNotFit) {
  for (const Tensor& shape : {list({4, -1}), list({-1, -1}), list({-2, 3}), list({6, 1, 0})}) {
    expect_refused("y = Reshape (a, b)", {counting({2, 3}), shape}, kShapeMismatch,
                   "cannot reshape [2,3]");
  }
  expect_refused("y = Squeeze (a, b)", {counting({2, 1}), list({0})}, kShapeMismatch, "axis 0");
  expect_refused("y = Unsqueeze (a, b)", {counting({2}), list({0, -3})}, kInvalidArgument, "twice");
}

TEST(Slice, TakesExtremeBoundsAndSteps) {
  const auto expect = [](int64_t start, int64_t end, int64_t step, const Tensor& expected) {
    expect_gives("y = Slice (a, b, c, \"\", d)",
                 {counting({4}), list({start}), list({end}), list({step})}, expected);
  };
  expect(INT64_MAX, INT64_MIN, -1, floats({3, 2, 1, 0}));
  expect(INT64_MAX, INT64_MIN, INT64_MIN, floats({3}));
  expect(INT64_MIN, INT64_MAX, INT64_MAX, floats({0}));
  expect(3, 1, 1, floats({}));
  expect_gives("y = Slice <starts = [1], ends = [3]> (a)", {strings({"a", "b", "c", "d"})},
               strings({"b", "c"}), 9);
}

TEST(Split, HasMoreOutputsThanATensorHasAxes) {
  const std::vector<Value> parts = run_nodes(
      "m, n, o, p, q, r, s, t, u, v, w, x, y = Split <split = [1,1,1,1,1,1,1,1,1,1,1,0,2]> (a)",
      {counting({13})}, 11);
  EXPECT_TRUE(same_bits(parts.back().tensor(), floats({11, 12})));
  expect_refused("x, y = Split (a, b)", {counting({3}), list({4, -1})}, kInvalidArgument, "-1", 13);
  expect_refused("x, y = Split (a)", {counting({3})}, kShapeMismatch, "2 equal parts", 13);
}

TEST(Concat, JoinsStringsAndEmptyParts) {
  expect_gives("y = Concat <axis = -1> (a, b, c)", {strings({}), strings({"x"}), strings({"y"})},
               strings({"x", "y"}));
  expect_refused("y = Concat <axis = 0> (a, b)", {counting({1, 2}), counting({1, 3})},
                 kShapeMismatch, "[1,2] and [1,3]");
}

TEST(Tile, RepeatsEveryAxisOfAHighRank) {
  const Tensor x = counting({2, 1, 2, 1, 2, 1, 2, 2});
  const Tensor y = run_node("y = Tile (a, b)", {x, list({2, 2, 2, 2, 2, 2, 2, 2})});
  ASSERT_EQ(y.shape(), (Shape{4, 2, 4, 2, 4, 2, 4, 4}));
  for (int64_t i = 0; i < y.size(); ++i) {
    int64_t source = 0;
    for (int64_t axis = 7, rest = i, stride = 1; axis >= 0; --axis) {
      source += rest % x.shape()[axis] * stride;
      stride *= x.shape()[axis];
      rest /= y.shape()[axis];
    }
    ASSERT_EQ(y.data<float>()[i], static_cast<float>(source)) << i;
  }
}

float padded_at(const std::string& mode, int64_t position, int64_t size) {
  if (mode == "constant" && (position < 0 || position >= size)) return -1;
  if (mode == "edge" || size == 1) position = std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == "reflect" && size > 1 ? 2 * size - 2 : size;
  position = (position % period + period) % period;
  return static_cast<float>(position < size ? position : period - position);
}

TEST(Pad, FillsBordersOfAnyWidth) {
  for (const std::string mode : {"constant", "reflect", "edge", "wrap"}) {
    for (const int64_t size : {1, 2, 4}) {
      for (const auto& [before, after] : {std::pair{0, 1}, {3, 0}, {11, 14}}) {
        Tensor expected(ElementType::kFloat32, {size + before + after});
        for (int64_t i = 0; i < expected.size(); ++i) {
          expected.data<float>()[i] = padded_at(mode, i - before, size);
        }
        expect_gives(text_of("y = Pad <mode = \"", mode, "\"> (a, b, c)"),
                     {counting({size}), list({before, after}), floats({-1})}, expected);
      }
    }
  }
}

TEST(Pad, CropsBeforeItPads) {
  expect_gives("y = Pad <mode = \"wrap\"> (a, b)", {counting({4}), list({-1, 2})},
               floats({1, 2, 3, 1, 2}));
  expect_gives("y = Pad (a, b)", {floats({1, 2}), list({-3, 3})}, floats({0, 0}));
  expect_gives("y = Pad (a, b)", {strings({"x"}), list({1, 0})}, strings({"", "x"}));
  expect_gives("y = Pad <pads = [1, -1], value = 7.0> (a)", {counting({2})}, floats({7, 0}), 2);
  expect_refused("y = Pad (a, b)", {counting({2}), list({-2, -1})}, kInvalidArgument,
                 "remove more");
  expect_refused("y = Pad (a, b)", {counting({2}), list({INT64_MAX, 1})}, kInvalidArgument,
                 "overflows");
  expect_refused("y = Pad <mode = \"edge\"> (a, b)", {counting({0}), list({1, 0})},
                 kInvalidArgument, "empty");
}

TEST(Range, IsExactForIntegers) {
  const auto scalar = [](int64_t value) { return tensor<int64_t>({}, {value}); };
  expect_gives("y = Range (a, b, c)", {scalar(INT64_MIN), scalar(INT64_MAX), scalar(INT64_MAX)},
               list({INT64_MIN, -1, INT64_MAX - 1}));
  expect_gives("y = Range (a, b, c)", {scalar(3), scalar(3), scalar(-1)}, list({}));
  expect_refused("y = Range (a, b, c)", {scalar(0), scalar(1), scalar(0)}, kInvalidArgument,
                 "is 0");
  expect_refused("y = Range (a, b, a)", {tensor<float>({}, {1}), tensor<float>({}, {kNan})},
                 kInvalidArgument, "cannot count");
}

TEST(Generators, TakeExtremeOffsets) {
  expect_gives("y = Trilu (a, b)", {counting({2, 2}), tensor<int64_t>({}, {INT64_MIN})},
               counting({2, 2}));
  expect_gives("y = EyeLike <k = 2147483647> (a)", {counting({1, 2})},
               tensor<float>({1, 2}, {0, 0}));
  const std::vector<Value> inputs{list({-1, 2}), list({2}), strings({"off", "on"})};
  expect_gives("y = OneHot (a, b, c)", inputs,
               tensor<std::string>({2, 2}, {"off", "on", "off", "off"}));
  expect_gives("y = OneHot (a, b, c)", inputs,
               tensor<std::string>({2, 2}, {"off", "off", "off", "off"}), 9);
}

TEST(Indexing, RefusesIndicesOutOfRange) {
  const Tensor x = counting({3});
  for (const int64_t index : {int64_t{3}, int64_t{-4}, INT64_MIN, int64_t{1} << 32}) {
    const std::string text = text_of(index);
    expect_refused("y = Gather (a, b)", {x, list({index})}, kIndexOutOfRange, text);
    expect_refused("y = GatherElements (a, b)", {x, list({index})}, kIndexOutOfRange, text);
    expect_refused("y = GatherND (a, b)", {x, list({index})}, kIndexOutOfRange, text);
    expect_refused("y = ScatterElements (a, b, c)", {x, list({index}), floats({1})},
                   kIndexOutOfRange, text);
    expect_refused("y = TensorScatter <axis = 1> (a, b, c)",
                   {counting({1, 3}), counting({1, 1}), list({index})}, kIndexOutOfRange, text, 24);
  }
  expect_refused("y = GatherElements (a, b)", {counting({2, 1}), tensor<int64_t>({1, 2}, {0, 0})},
                 kShapeMismatch, "do not fit");
  expect_refused("y = Compress (a, b)", {counting({1}), list<bool>({true, true})}, kIndexOutOfRange,
                 "index 1");
}

TEST(Scatter, AppliesRepeatedIndicesInOrder) {
  const auto with = [](const char* reduction) {
    return text_of("y = ScatterElements <reduction = \"", reduction, "\"> (a, b, c)");
  };
  const Tensor zeros = list({0, 0, 0});
  expect_gives(with("none"), {strings({"", "z"}), zeros, strings({"a", "b", "c"})},
               strings({"c", "z"}));
  expect_gives(with("add"), {floats({0}), zeros, floats({1, 1e30F, -1e30F})}, floats({0}));
  expect_gives(with("add"), {list<int8_t>({100}), zeros, list<int8_t>({100, 1, 1})},
               list<int8_t>({-54}));
  expect_gives(with("max"), {floats({0}), zeros, floats({1, kNan, 2})}, floats({kNan}));
  expect_gives(with("min"), {floats({0}), zeros, floats({1, -0.0F, 0})}, floats({-0.0F}));
}

TEST(Scatter, ReadsUpdatesThatAreItsData) {
  expect_gives("x = Neg (a) z = ScatterElements (x, b, x) y = Neg (z)",
               {floats({1, 2, 3}), list({2, 1, 0})}, floats({3, 2, 1}));
}

TEST(TopK, RanksNanHighestAndZerosEqual) {
  const Tensor x = floats({-0.0F, kNan, kInf, 0, -kNan, -kInf});
  const auto indices = [&](const char* node) {
    return run_nodes(node, {x, list({6})})[1].tensor();
  };
  EXPECT_TRUE(same_bits(indices("v, i = TopK (a, b)"), list({1, 4, 2, 0, 3, 5})));
  EXPECT_TRUE(same_bits(indices("v, i = TopK <largest = 0> (a, b)"), list({5, 0, 3, 2, 1, 4})));
  expect_gives("v, i = TopK (a, b)", {list({INT64_MAX - 1, INT64_MAX, -1}), list({1})},
               list({INT64_MAX}));
  expect_gives("v, i = TopK (a, b)", {x, list({0})}, floats({}));
  expect_refused("v, i = TopK (a, b)", {x, list({7})}, kInvalidArgument, "7 of the 6");
}

TEST(TopK, MatchesAStableSortOnLongRows) {
  Tensor x(ElementType::kInt32, {500});
  for (int i = 0; i < 500; ++i) x.data<int32_t>()[i] = i * i % 37 + i / 20;
  std::vector<int64_t> order(500);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return x.data<int32_t>()[i]; });
  for (const int64_t k : {1, 9, 240}) {
    EXPECT_TRUE(same_bits(run_nodes("v, i = TopK (a, b)", {x, list({k})})[1].tensor(),
                          Tensor::copy_of(ElementType::kInt64, {k}, order.data(), k)));
  }
}

TEST(Search, HandlesStringsNansAndScalars) {
  expect_gives("y = Unique (a)", {strings({"b", "é", "a", "b"})}, strings({"a", "b", "é"}));
  expect_gives("y = Unique (a)", {floats({kNan, -0.0F, 0, kNan, -1})}, floats({-1, -0.0F, kNan}));
  expect_gives("y = NonZero (a)", {floats({-0.0F, kNan, 1e-45F})}, tensor<int64_t>({1, 2}, {1, 2}));
  expect_gives("y = NonZero (a)", {tensor<float>({}, {1})}, tensor<int64_t>({0, 1}, {}));
}

TEST(Resize, FollowsTheOldVersions) {
  expect_gives("y = Resize (a, b)", {counting({4}), floats({0.6F})}, floats({0, 2}), 10);
  expect_gives("y = Upsample <mode = \"linear\", scales = [2.0]> (a)", {counting({2})},
               floats({0, 0.5, 1, 1}), 7);
  expect_gives("y = Resize (a, b, b, c)", {counting({2}), floats({}), list({4})},
               floats({0, 0, 1, 1}), 11);
}

TEST(Resize, ReadsAFloat32ScaleAsTheFractionThatItStandsFor) {
  const char* node = R"(y = Resize <coordinate_transformation_mode = "asymmetric",
                                    nearest_mode = "floor"> (a, "", b))";
  expect_gives(node, {counting({9}), floats({1.0F / 3})}, floats({0, 3, 6}));
  EXPECT_EQ(run_node(node, {counting({10}), floats({0.7F})}).size(), 7);
}

TEST(Resize, HandlesOtherTypesAndSpecialValues) {
  const char* linear = R"(y = Resize <mode = "linear"> (a, "", "", b))";
  expect_gives(linear, {list<uint8_t>({0, 255}), list({4})}, list<uint8_t>({0, 64, 191, 255}));
  expect_gives(linear, {floats({1, 2, kNan}), list({1})}, floats({2}));
  expect_gives(R"(y = Resize (a, "", "", b))", {strings({"a", "b"}), list({3})},
               strings({"a", "a", "b"}));
  expect_refused(linear, {strings({"a"}), list({2})}, kInvalidArgument, "strings");
  expect_refused(linear, {floats({}), list({2})}, kInvalidArgument, "length 0 to 2");
  expect_refused(R"(y = Resize (a, "", b))", {floats({1}), floats({kNan})}, kInvalidArgument,
                 "scale");
  expect_refused(R"(y = Resize (a, "", b))", {floats({1}), floats({kInf})}, kOutOfMemory, "length");
}

TEST(Sampling, SurvivesCoordinatesThatAreFarOutside) {
  const Tensor image = tensor<float>({1, 1, 2}, {3, 5});
  const Tensor grid = tensor<float>({1, 4, 1}, {-kInf, kInf, 1e30F, kNan});
  expect_gives("y = GridSample (a, b)", {image, grid}, tensor<float>({1, 1, 4}, {0, 0, 0, 0}));
  expect_gives("y = GridSample <padding_mode = \"border\"> (a, b)", {image, grid},
               tensor<float>({1, 1, 4}, {3, 5, 5, 3}));
  const Tensor x = counting({1, 1, 4, 4});
  expect_refused("y = RoiAlign (a, b, c)", {x, tensor<float>({1, 4}, {0, 0, 1e30F, 1}), list({0})},
                 kInvalidArgument, "samples");
  expect_refused("y = RoiAlign (a, b, c)", {x, counting({1, 4}), list({1})}, kIndexOutOfRange,
                 "image 1 of 1");
  expect_gives("y = MaxRoiPool <pooled_shape = [1, 2]> (a, b)",
               {x, tensor<float>({2, 5}, {0, 0, 0, 3, 1, 0, 3, 3, 8, 8})},
               tensor<float>({2, 1, 1, 2}, {5, 7, 15, 0}));
}

TEST(Sequences, CheckPositions) {
  const Value two = Sequence{floats({1}), floats({2})};
  const auto at = [](int64_t position) { return tensor<int64_t>({}, {position}); };
  expect_gives("s = SequenceInsert (a, b, c) y = ConcatFromSequence <axis = 0> (s)",
               {two, floats({3}), at(-1)}, floats({1, 3, 2}));
  expect_refused("y = SequenceAt (a, b)", {two, at(2)}, kIndexOutOfRange, "position 2");
  expect_refused("y = SequenceErase (a)", {Value(Sequence())}, kIndexOutOfRange, "of 0 tensors");
  expect_refused("y = SplitToSequence (a, b)", {floats({1}), at(0)}, kInvalidArgument, "size 0");
  expect_refused("y = OptionalGetElement (a)", {Value()}, kInvalidArgument, "empty");
}

TEST(Text, ChangesCaseByUnicode) {
  const auto normalizer = [](const char* attributes) {
    return text_of("y = StringNormalizer <", attributes, "> (a)");
  };
  expect_gives(normalizer(R"(case_change_action = "UPPER")"), {strings({"éßяς𐐨", "a\xff\xc3"})},
               strings({"ÉßЯΣ𐐀", "A\xff\xc3"}));
  expect_gives(normalizer(R"(case_change_action = "LOWER")"), {strings({"İI"})}, strings({"ii"}));
  expect_gives(normalizer(R"(case_change_action = "LOWER", locale = "tr_TR")"), {strings({"İI"})},
               strings({"iı"}));
  expect_gives(normalizer(R"(stopwords = ["ΟΔΟΣ"])"), {strings({"οδος", "x"})}, strings({"x"}));
}

TEST(Text, SplitsAndMatches) {
  expect_gives("y, n = StringSplit <maxsplit = 1> (a)", {strings({"\ta  b c \n", " "})},
               tensor<std::string>({2, 2}, {"a", "b c", "", ""}));
  expect_gives(R"(y = RegexFullMatch <pattern = "(?i)é\\p{Greek}."> (a))",
               {strings({"Éλ😀", "Éλ", "él!"})}, list<bool>({true, false, false}));
  expect_refused(R"(y = RegexFullMatch <pattern = "(a"> (a))", {strings({"a"})}, kInvalidModel,
                 "(a");
}

}  // namespace
}  // namespace isonnx::testing
