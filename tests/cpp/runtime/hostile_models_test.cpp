// The smallest form of each model with which a fuzzer found a fault.
#include "runtime/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

::testing::AssertionResult refuses(std::string_view body, ErrorCode code, std::string_view text) {
  const auto with = [&](bool optimize) {
    return fails_with(code, text, [&] { load(body, {.optimize = optimize}).run({}); });
  };
  return with(false) ? with(true) : with(false);
}

TEST(HostileModels, RepeatAnInitializer) {
  EXPECT_TRUE(refuses("g () => (float y) <float y = {1}, float y = {2}> {}", kInvalidModel,
                      "initializer 'y': it is defined twice"));
}

TEST(HostileModels, RoundUpByAHugeStride) {
  EXPECT_TRUE(refuses(R"(g () => (float[] y) <float[1, 1, 3] x = {1, 2, 3}> {
    y = MaxPool <kernel_shape = [1], strides = [4611686018427387904], ceil_mode = 1> (x) })",
                      kInvalidArgument, "overflows"));
}

TEST(HostileModels, SampleARegionWithoutEnd) {
  EXPECT_TRUE(refuses(R"(g () => (y) <float[1, 1, 1, 1] x = {1},
      float[1, 4] r = {0, 0, 1, 1}, int64[1] i = {0}> {
    y = RoiAlign <sampling_ratio = 1000000> (x, r, i) })",
                      kUnsupported, "the limit is 256"));
}

TEST(HostileModels, LeaveOutAnInputOfAFunction) {
  EXPECT_TRUE(refuses(R"(g () => (y) <float x = {1}> {
    s = SequenceConstruct(x)
    y = SequenceMap(s, , x) <body = b (float p, float q, float r) => (float z) { z = Neg(p) }>
  })",
                      kInvalidModel, "SequenceMap"));
}

}  // namespace
}  // namespace isonnx::testing
