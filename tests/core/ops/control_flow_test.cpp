#include <atomic>
#include <thread>

#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

constexpr const char* kDoubling = R"(g (int64 x) => (float[N, 2] y)
    <float[2] start = {1, 2}, float limit = {10}, bool go = {1}> {
  last, y = Loop(x, go, start) <body = b (int64 i, bool c, float[2] v) => (bool more, float[2] w, float[2] v) {
    w = Add(v, v)
    top = ReduceMax <keepdims = 0> (w)
    more = Less(top, limit)
  }>
})";

TEST(Loop, EndsByItsCountOrItsCondition) {
  EXPECT_TRUE(
      same_bits(y_of(kDoubling, tensor<int64_t>({}, {2})), tensor<float>({2, 2}, {1, 2, 2, 4})));
  EXPECT_TRUE(same_bits(y_of(kDoubling, tensor<int64_t>({}, {99})),
                        tensor<float>({3, 2}, {1, 2, 2, 4, 4, 8})));
}

std::string two_noisy_loops(std::string_view second_name, std::string_view seed = "") {
  const auto loop = [&](std::string_view output, std::string_view name) {
    return text_of(output, " = Loop(n, \"\") <body = b (int64 i, bool c) => (bool d, float[3] ",
                   name, ") { d = Identity(c) ", name, " = RandomNormal <", seed,
                   "shape = [3]> () }>\n");
  };
  return text_of("g () => (float[1, 3] a, float[1, 3] b, float[3] noise) <int64 n = {1}> {",
                 loop("a", "noise"), loop("b", second_name),
                 "noise = RandomNormal <shape = [3]> () }");
}

TEST(Loop, DrawsItsOwnNumbersUnderASharedName) {
  const std::vector<std::byte> model = model_from_text(model_text(two_noisy_loops("noise")));
  const NamedValues outputs = Session::from_bytes(model).run({});
  const auto numbers = [&](const char* name) { return outputs.at(name).tensor().reshaped({3}); };
  EXPECT_FALSE(same_bits(numbers("a"), numbers("b")));
  EXPECT_FALSE(same_bits(numbers("a"), numbers("noise")));
  const Session alone = load("g () => (float[3] noise) { noise = RandomNormal <shape = [3]> () }");
  EXPECT_TRUE(same_bits(numbers("noise"), alone.run({}).at("noise").tensor()));
  EXPECT_EQ(fingerprint(Session::from_bytes(model, {.optimize = false}).run({})),
            fingerprint(outputs));
  EXPECT_EQ(fingerprint(Session::from_bytes(optimize_model(model)).run({})), fingerprint(outputs));
}

TEST(Loop, DrawsByAnUnsharedNameOrBySeedAlone) {
  const Session alone = load("g () => (float[3] own) { own = RandomNormal <shape = [3]> () }");
  EXPECT_TRUE(same_bits(load(two_noisy_loops("own")).run({}).at("b").tensor().reshaped({3}),
                        alone.run({}).at("own").tensor()));
  const NamedValues seeded = load(two_noisy_loops("noise", "seed = 5.0, ")).run({});
  EXPECT_TRUE(same_bits(seeded.at("a").tensor(), seeded.at("b").tensor()));
}

TEST(Loop, ThatNeverRunsGivesTheDeclaredShape) {
  EXPECT_TRUE(same_bits(y_of(kDoubling, tensor<int64_t>({}, {0})), tensor<float>({0, 2}, {})));
}

TEST(Loop, LeavesOuterValuesAloneAndSwapsItsStates) {
  const Tensor y = y_of(R"(g (float[2] x) => (float[2] y) <int64 n = {3}> {
    outer = Neg(x)
    p, q = Loop(n, , x, outer) <body = b (int64 i, bool c, float a, float b) => (bool c, float s, float a) {
      twice = Add(outer, outer)
      s = Add(b, twice)
    }>
    y = Mul(p, q)
  })",
                        tensor<float>({2}, {1, 2}));
  EXPECT_TRUE(same_bits(y, tensor<float>({2}, {5, 20})));
}

TEST(Loop, RefusesScanOutputsOfDifferentShapes) {
  const Session session = load(R"(g (float[1] x) => (float[] y) <int64 n = {2}> {
    last, y = Loop(n, , x) <body = b (int64 i, bool c, float v) => (bool c, float w, float w) {
      w = Concat <axis = 0> (v, v)
    }>
  })");
  EXPECT_TRUE(fails_with(kShapeMismatch, "must have shape [2], not [4]",
                         [&] { session.run({{"x", tensor({1}, {1.0f})}}); }));
}

TEST(Loop, WithoutEndCanBeAborted) {
  const Session session = load(R"(g (bool x) => (bool y) {
    y = Loop(, x, x) <body = b (int64 i, bool c, bool v) => (bool c, bool v) {}>
  })");
  std::atomic<bool> abort = false;
  std::thread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    abort = true;
  });
  EXPECT_TRUE(fails_with(kAborted, "",
                         [&] { session.run({{"x", tensor({}, {true})}}, {.abort = &abort}); }));
  stopper.join();
  EXPECT_TRUE(
      same_bits(session.run({{"x", tensor({}, {false})}}).at("y").tensor(), tensor({}, {false})));
}

TEST(Subgraphs, MustFitTheirNode) {
  const auto refuses = [](std::string_view node, std::string_view text) {
    return fails_with(kInvalidModel, text, [&] {
      load(text_of("g (float x, int64 n, bool c) => (float y) {", node, "}"));
    });
  };
  EXPECT_TRUE(
      refuses("y = If(c) <then_branch = t () => (float x) {}, else_branch = e () => (int64 n) {}>",
              "must have one type"));
  EXPECT_TRUE(refuses("y = Loop(n, c, x) <body = b (int64 i, bool k) => (bool k, float x) {}>",
                      "must have 3 inputs, not 2"));
  EXPECT_TRUE(
      refuses("y = Loop(n, c, x) <body = b (int64 i, bool k, float v) => (bool k, int64 i) {}>",
              "must have one type"));
  EXPECT_TRUE(refuses("y = Scan(x) <num_scan_inputs = 2, body = b (float v) => (float v) {}>",
                      "num_scan_inputs is 2"));
}

TEST(Scan, FollowsItsAxesAndDirections) {
  const Tensor y = y_of(R"(g (float[2, 3] x) => (float[2, 3] y) <float[2] zero = {0, 0}> {
    total, y = Scan(zero, x) <num_scan_inputs = 1, scan_input_axes = [-1], scan_output_axes = [1],
        scan_input_directions = [1], scan_output_directions = [1],
        body = b (float sum, float item) => (float next, float next) { next = Add(sum, item) }>
  })",
                        tensor<float>({2, 3}, {1, 2, 3, 10, 20, 30}));
  EXPECT_TRUE(same_bits(y, tensor<float>({2, 3}, {6, 5, 3, 60, 50, 30})));
}

TEST(Scan, OfOpset8PadsShortSequences) {
  const Tensor y = y_of(
      R"(g (float[2, 3] x) => (float[2, 3] y) <float[2] zero = {0, 0}, int64[2] lengths = {3, 1}> {
    total, y = Scan(lengths, zero, x) <num_scan_inputs = 1,
        body = b (float sum, float item) => (float next, float next) { next = Add(sum, item) }>
  })",
      tensor<float>({2, 3}, {1, 2, 3, 10, 20, 30}), 8);
  EXPECT_TRUE(same_bits(y, tensor<float>({2, 3}, {1, 3, 6, 10, 0, 0})));
}

}  // namespace
}  // namespace isonnx::testing
