#include <string>
#include <vector>

#include "base/charge.h"
#include "base/idle_memory.h"
#include "base/os/resources.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

constexpr ErrorCode kOutOfMemory = ErrorCode::kOutOfMemory;
constexpr int64_t kMegabyte = 1 << 20;

NamedValues sized(int64_t size) { return {{"n", tensor({1}, {size})}}; }

// A machine on which sessions may take 40 MB more than they hold now.
class Limits : public ::testing::Test {
 protected:
  void SetUp() override { set_resources({.memory = (held_ + 40 * kMegabyte) / 2 * 3}); }
  void TearDown() override {
    set_resources(real_);
    EXPECT_EQ(Charge::total(), held_);
  }

  const Resources real_ = resources();
  const uint64_t held_ = Charge::total();
};

const char* const kZeros = "g (int64[1] n) => (float[] y) { y = ConstantOfShape(n) }";
const char* const kSum =
    "g (int64[1] n) => (float[] y) { zeros = ConstantOfShape(n) y = ReduceSum(zeros) }";

TEST_F(Limits, AllSessionsShareTheDefaultAndTheOptionRaisesIt) {
  const Session first = load(kZeros);
  const Session second = load(kZeros);
  NamedValues kept = first.run(sized(6 * kMegabyte));
  for (const char* text : {"ConstantOfShape node 'y'", "25165824 bytes", "memoryLimit"}) {
    EXPECT_TRUE(fails_with(kOutOfMemory, text, [&] { second.run(sized(6 * kMegabyte)); }));
  }
  EXPECT_EQ(load(kZeros, {.memory_limit = SIZE_MAX}).run(sized(12 * kMegabyte)).size(), 1U);
  // What the first session keeps for its next run has to yield.
  kept.clear();
  EXPECT_EQ(second.run(sized(9 * kMegabyte)).size(), 1U);
}

TEST_F(Limits, IdleMemoryIsFreedAndTheSessionGoesOn) {
  const Session session = load(kSum);
  const uint64_t loaded = Charge::total();
  for (int round = 0; round < 2; ++round) {
    for (int run = 0; run < 2; ++run) session.run(sized(kMegabyte / 2));
    EXPECT_GE(Charge::total(), loaded + 2 * kMegabyte);
    IdleMemory::free_all();
    EXPECT_EQ(Charge::total(), loaded);
  }
}

TEST_F(Limits, ASmallRunFreesWhatALargeOneLeft) {
  set_resources(real_);
  const Session session = load(kSum);
  for (const int64_t size : {20 * kMegabyte, 20 * kMegabyte, int64_t{5}}) session.run(sized(size));
  EXPECT_LT(Charge::total(), held_ + kMegabyte);
}

TEST_F(Limits, NestedFunctionsCannotFillTheMemory) {
  std::string text = "g (float[1] x) => (float[1] y) { y = local.f18(x) }";
  text += function_text("f0 (a) => (b) { b = Neg(a) }");
  for (int i = 1; i <= 18; ++i) {
    text += function_text(
        text_of("f", i, " (a) => (b) { c = local.f", i - 1, "(a) b = local.f", i - 1, "(c) }"));
  }
  EXPECT_TRUE(fails_with(kOutOfMemory, "memoryLimit", [&] { load(text); }));
}

std::string loop(std::string_view state, std::string_view first, std::string_view step) {
  return text_of("s = ", first, " y = Loop(n, \"\", s) <body = b (int64 i, bool c, ", state,
                 " a) => (bool d, ", state, " z) { d = Identity(c) ", step, " }>");
}

// Each fits for a small `n`, and would take over a gigabyte for the large one.
TEST_F(Limits, EverythingThatARunAllocatesCounts) {
  const std::string text =
      text_of("Constant <value_string = \"", std::string(10000, 'a'), "\"> ()");
  const std::string texts = "t = " + text;
  const std::string zeros = "v = ConstantOfShape(n) ";
  const std::string places = "v = ConstantOfShape <value = int64[1] {0}> (n) ";
  std::string many = "v";
  for (int i = 0; i < 2000; ++i) many += ", v";
  struct Case {
    std::string type;
    std::string nodes;
    int64_t n;
  };
  const Case cases[] = {
      {"string[]", texts + " y = Expand(t, n)", 200'000},
      {"string[]",
       texts + places + "k = Constant <value_ints = [1]> () r = Reshape(t, k) y = Gather(r, v)",
       200'000},
      {"string[]", texts + places + "c = Equal(v, v) y = Where(c, t, t)", 200'000},
      {"string[]", loop("string[]", text, "z = StringConcat(a, a)"), 20},
      {"seq(string[])",
       loop("seq(string[])", "SequenceEmpty <dtype = 8> ()",
            texts + " e = Cast <to = 8> (i) u = StringConcat(t, e) z = SequenceInsert(a, u)"),
       200'000},
      {"string[]",
       "y = Loop(n, \"\") <body = b (int64 i, bool c) => (bool d, string[] t) { d = Identity(c) " +
           texts + " }>",
       200'000},
      {"float[]",
       "y = Loop(n, \"\") <body = b (int64 i, bool c) => (bool d, float[] z) { d = Identity(c) z = "
       "Constant <value_floats = [1.0, 2.0, 3.0, 4.0]> () }>",
       100'000'000},
      {"seq(int64[])",
       loop("seq(int64[])", "SequenceEmpty <dtype = 7> ()", "z = SequenceInsert(a, n)"),
       10'000'000},
      {"seq(float[])", zeros + "y = SequenceConstruct(" + many + ")", 200'000},
      {"seq(float[])", zeros + "y = SplitToSequence(v)", 4'000'000},
  };
  for (const auto& [type, nodes, n] : cases) {
    for (const bool has_option : {false, true}) {
      SessionOptions options;
      if (has_option) options.memory_limit = 4 * kMegabyte;
      const Session session = session_from_text(
          model_text(text_of("g (int64[1] n) => (", type, " y) {", nodes, "}"), 21), options);
      const char* const message = has_option ? "the memory limit is 4194304" : "all sessions";
      EXPECT_TRUE(fails_with(kOutOfMemory, message, [&, n = n] { session.run(sized(n)); }))
          << nodes.substr(nodes.size() - 40);
      EXPECT_EQ(session.run(sized(3)).size(), 1U);
    }
  }
}

TEST_F(Limits, WhatARunHasFreedOrGivenAwayCountsNoLonger) {
  const std::string text =
      text_of("Constant <value_string = \"", std::string(10000, 'a'), "\"> ()");
  const Session strings = session_from_text(
      model_text(
          text_of("g (int64[1] n) => (string[] y) {",
                  loop("string[]", text, "e = Cast <to = 8> (i) z = StringConcat(s, e)"), "}"),
          21),
      {.memory_limit = kMegabyte});
  EXPECT_EQ(strings.run(sized(2000)).at("y").tensor().values<std::string>()[0].size(), 10004U);
  const Session zeros = load(kZeros, {.memory_limit = kMegabyte});
  std::vector<NamedValues> results;
  results.reserve(10);
  for (int run = 0; run < 10; ++run) results.push_back(zeros.run(sized(200'000)));
}

TEST_F(Limits, AProfileOfAnEndlessLoopEnds) {
  const Session session =
      load("g (int64[1] n) => (int64[] y) {" + loop("int64[]", "Neg(n)", "z = Neg(a)") + "}");
  std::vector<NodeTime> rows;
  EXPECT_TRUE(fails_with(kOutOfMemory, "memoryLimit",
                         [&] { session.run(sized(INT64_MAX), {.profile = &rows}); }));
}

}  // namespace
}  // namespace isonnx::testing
