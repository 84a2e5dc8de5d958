#include <algorithm>
#include <atomic>
#include <bit>
#include <cfenv>
#include <memory>
#include <thread>
#include <vector>

#include "base/threads.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

TEST(Session, ExplainsWrongInputsAndStaysUsable) {
  const Session session = load("g (float[batch, 2] x) => (float[] y) { y = MatMul(x, x) }");
  const Tensor good = tensor<float>({2, 2}, {1, 2, 3, 4});
  const auto refuses = [&](const NamedValues& feeds, ErrorCode code, std::string_view text) {
    return fails_with(code, text, [&] { session.run(feeds); });
  };
  EXPECT_TRUE(refuses({}, kInvalidInput, "input 'x' is missing"));
  EXPECT_TRUE(refuses({{"X", good}}, kInvalidInput, "no input 'X'; it has 'x'"));
  EXPECT_TRUE(refuses({{"x", tensor({1}, {1})}}, kInvalidInput, "expected float32, but got int32"));
  EXPECT_TRUE(refuses({{"x", Sequence{good}}}, kInvalidInput, "but got a sequence"));
  EXPECT_TRUE(refuses({{"x", good.reshaped({4})}}, kInvalidInput, "shape [batch,2], but got [4]"));
  EXPECT_TRUE(refuses({{"x", good.part(0, {1, 2})}}, kShapeMismatch, "MatMul node 'y': "));
  EXPECT_TRUE(fails_with(kInvalidInput, "no output 'z'",
                         [&] { session.run({{"x", good}}, {.outputs = {"z"}}); }));
  EXPECT_TRUE(same_bits(session.run({{"x", good}}).at("y").tensor(),
                        tensor<float>({2, 2}, {7, 10, 15, 22})));
}

TEST(Session, KeepsTerminalEscapesOutOfMessages) {
  const Session session = load("g (float x) => (float y) { y = Neg(x) }");
  EXPECT_TRUE(
      fails_with(kInvalidInput, "'\\x1b[2J'", [&] { session.run({{"\x1b[2J", Value()}}); }));
}

TEST(Session, TakesDefaultsFreeDimensionsAndAScalarAsAList) {
  const Session session =
      load("g (float x, float[1] bias = {10}) => (float[n] y) { y = Add(x, bias) }",
           {.free_dimensions = {{"n", 1}}});
  ASSERT_EQ(session.inputs().size(), 1);
  EXPECT_EQ(session.outputs()[0].shape.value_or(std::vector<Dimension>(1))[0].size, 1);
  const Tensor one = tensor({1}, {1.0f});
  EXPECT_TRUE(same_bits(session.run({{"x", one}}).at("y").tensor(), tensor({1}, {11.0f})));
  EXPECT_TRUE(
      same_bits(session.run({{"x", one}, {"bias", one}}).at("y").tensor(), tensor({1}, {2.0f})));
}

TEST(Session, PacksWeightsThatAreInputsAndStillLetsARunOverrideThem) {
  const Session session = load(R"(g (float[1, 2] x, float[2, 2] w = {1, 2, 3, 4}, float s = {2})
      => (float[1, 2] y) { scaled = Mul(w, s)  y = MatMul(x, scaled) })");
  EXPECT_EQ(session.report().placement.size(), 1);
  const Tensor x = tensor<float>({1, 2}, {1, 10});
  const auto gives = [&](const NamedValues& feeds, float first, float second) {
    return same_bits(session.run(feeds).at("y").tensor(), tensor({1, 2}, {first, second}));
  };
  EXPECT_TRUE(gives({{"x", x}}, 62, 84));
  EXPECT_TRUE(gives({{"x", x}, {"s", tensor({}, {-1.0f})}}, -31, -42));
  EXPECT_TRUE(gives({{"x", x}, {"w", tensor<float>({2, 2}, {0, 1, 1, 0})}}, 20, 2));
  EXPECT_TRUE(gives({{"x", x}}, 62, 84));
}

TEST(Session, ReadsAnyNonzeroByteAsTrue) {
  const uint8_t bytes[] = {0, 2, 255};
  const Tensor y = y_of("g (bool[3] x) => (int32[3] y) { y = Cast <to = 6> (x) }",
                        Tensor::borrow(ElementType::kBool, {3}, bytes));
  EXPECT_TRUE(same_bits(y, tensor({3}, {0, 1, 1})));
}

TEST(Session, TakesAnEmptyTensorWithoutAnAddress) {
  const Tensor y = y_of("g (float[2, 0] x) => (float[2, 2] y) { y = Gemm <transB = 1> (x, x) }",
                        Tensor::borrow(ElementType::kFloat32, {2, 0}, nullptr));
  EXPECT_TRUE(same_bits(y, tensor<float>({2, 2}, {0, 0, 0, 0})));
}

TEST(Session, ReturnsOneNan) {
  const Tensor x = tensor({2}, {std::bit_cast<float>(0xffa01234U), 0.0f});
  for (const char* node : {"y = Identity(x)", "y = Div(x, x)", "a = Div(x, x) y = Neg(a)"}) {
    const Tensor y = y_of(text_of("g (float[2] x) => (float[2] y) {", node, "}"), x);
    EXPECT_EQ(y.data<uint32_t>()[0], 0x7fc00000U);
    EXPECT_TRUE(y.data<uint32_t>()[1] == 0x7fc00000U || y.data<uint32_t>()[1] == 0);
  }
  EXPECT_EQ(x.data<uint32_t>()[0], 0xffa01234U);
}

TEST(Session, ProfilesAndShowsEachNode) {
  const Session session = load(
      "g (float[2, 2] x) => (float[2, 2] y) { a = MatMul(x, x) y = Neg(a) }", {.optimize = false});
  std::vector<NodeTime> rows;
  NamedValues seen;
  const auto observe = [&](const ObservedValue& output) { seen[output.name] = output.value; };
  session.run({{"x", tensor<float>({2, 2}, {1, 2, 3, 4})}}, {.profile = &rows, .observe = observe});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].operations, 16);
  EXPECT_EQ(rows[0].bytes, 48);
  EXPECT_EQ(rows[1].op_type, "Neg");
  EXPECT_TRUE(same_bits(seen.at("a").tensor(), tensor<float>({2, 2}, {7, 10, 15, 22})));
  EXPECT_TRUE(same_bits(seen.at("y").tensor(), tensor<float>({2, 2}, {-7, -10, -15, -22})));
}

TEST(Session, ReportsTheNodesThatMixRows) {
  const SessionReport mixed = load(R"(g (float[N, 2] x) => (uint8[N, 2] y) {
    a = Dropout(x)
    y, scale, zero = DynamicQuantizeLinear(a)
  })")
                                  .report();
  EXPECT_EQ(mixed.batch_dependent_nodes, std::vector<std::string>{"y"});
  EXPECT_EQ(mixed.operator_counts.at("Dropout"), 1);
  EXPECT_EQ(mixed.opsets.at("ai.onnx"), 18);
}

TEST(Fingerprint, HashesTheDocumentedLayout) {
  // From hashlib, for the numbers 1, "y", 1, 1, 1, 2 and then the two floats.
  EXPECT_EQ(fingerprint({{"y", tensor({2}, {1.0f, std::bit_cast<float>(0xffc00001U)})}}),
            "9076407f341dde798e97ac76b7ce610ea9e45e8ec68e0be9fdf4f78114af768f");
}

#ifndef __EMSCRIPTEN__  // WebAssembly has only one rounding mode.
TEST(Session, IgnoresAndKeepsTheHostsRoundingMode) {
  const char* graph = R"(g (float x) => (float y) <float one = {1}, float tiny = {1e-10}> {
    folded = Add(one, tiny)
    y = Add(folded, x)
  })";
  std::fesetround(FE_UPWARD);
  const Tensor y = load(graph).run({{"x", tensor({}, {1e-10f})}}).at("y").tensor();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_TRUE(same_bits(y, tensor({}, {1.0f})));
}
#endif

TEST(Session, RunsOnSeveralThreadsAtOnce) {
  const Session session =
      load("g (float[N, N] x) => (float[N, N] y) { a = MatMul(x, x) y = Add(a, x) }",
           {.threads = 2, .poison_freed_memory = true});
  std::atomic<int> wrong = 0;
  std::vector<std::thread> callers;
  callers.reserve(3);
  for (const int size : {3, 96, 130}) {
    callers.emplace_back([&, size] {
      Tensor x(ElementType::kFloat32, {size, size});
      std::ranges::fill(x.values<float>(), 1.0f);
      for (int run = 0; run < 20; ++run) {
        const Tensor y = session.run({{"x", x}}).at("y").tensor();
        if (std::ranges::count(y.values<float>(), size + 1) != y.size()) ++wrong;
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(wrong, 0);
}

TEST(Session, CanBeAbortedAndDestroyedWhileAnotherRuns) {
  const char* endless = R"(g (float[96, 96] x) => (float[96, 96] y) <int64 n = {1000000000000}> {
    y = Loop(n, "", x) <body = step (int64 i, bool go, float[96, 96] a) => (bool on, float[96, 96] b) {
      on = Identity(go)
      b = MatMul(a, a)
    }>
  })";
  const NamedValues feeds{{"x", Tensor(ElementType::kFloat32, {96, 96})}};
  std::atomic<bool> abort = false;
  std::atomic<int> started = 0;
  std::atomic<int> aborted = 0;
  // As in the bindings, each run shares the ownership, so the last one to end destroys the session.
  auto session = std::make_shared<Session>(load(endless, {.threads = 2}));
  const auto run = [&](const std::shared_ptr<Session>& shared) {
    ++started;
    aborted +=
        fails_with(kAborted, "aborted", [&] { shared->run(feeds, {.abort = &abort}); }) ? 1 : 0;
  };
  std::thread first(run, session);
  std::thread second(run, session);
  session.reset();
  for (int round = 0; round < 20 || started < 2; ++round) {
    load("g (float[96, 96] x) => (float[96, 96] y) { y = MatMul(x, x) }", {.threads = 2})
        .run(feeds);
  }
  abort = true;
  first.join();
  second.join();
  EXPECT_EQ(aborted, 2);
}

TEST(Threads, RunEachTaskOnceAndReportTheFirstError) {
  Threads threads(3);
  for (int tasks = 0; tasks < 200; tasks += 7) {
    std::vector<int> runs(tasks);
    threads.for_ranges(tasks, 1e4, [&](int64_t begin, int64_t end, int /*worker*/) {
      for (int64_t i = begin; i < end; ++i) ++runs[i];
    });
    EXPECT_EQ(std::ranges::count(runs, 1), tasks);
    EXPECT_TRUE(fails_with(kIndexOutOfRange, "task 40.", [&] {
      threads.for_each(100, [](int64_t index, int /*worker*/) {
        if (index >= 40) fail(kIndexOutOfRange, "task ", index, ".");
      });
    }));
  }
}

}  // namespace
}  // namespace isonnx::testing
