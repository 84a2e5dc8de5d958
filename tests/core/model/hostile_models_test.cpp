// The smallest form of each model with which a fuzzer found a fault.
#include "model/parse.h"
#include "support/models.h"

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
  onnx::ModelProto model =
      parse_model(model_from_text(model_text(R"(g () => (y) <float[1, 1, 1] x = {1}> {
    y = MaxPool <strides = [1], kernel_shape = [1], ceil_mode = 1> (x) })")));
  // On WebAssembly, the text syntax has no 64-bit attributes.
  model.mutable_graph()->mutable_node(0)->mutable_attribute(0)->set_ints(0, int64_t{1} << 62);
  const std::string bytes = model.SerializeAsString();
  EXPECT_TRUE(fails_with(kInvalidArgument, "overflows",
                         [&] { Session::from_bytes(std::as_bytes(std::span(bytes))).run({}); }));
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
