#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "base/job.h"
#include "base/os/resources.h"
#include "base/threads.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

std::string zeros(std::string_view name, const Shape& shape,
                  std::string_view one = "float[1] {1}") {
  return text_of("s", name, " = Constant <value_ints = ", shape, "> () t", name, " = Add(s", name,
                 ", x) ", name, " = ConstantOfShape <value = ", one, "> (t", name, ") ");
}

// Each node takes seconds or far longer. An error that names it can only come from inside it.
TEST(Stopping, ALongNodeIsLeftInTheMiddle) {
  const std::pair<const char*, std::string> cases[] = {
      {"Conv", zeros("a", {1, 1, 1400, 1400}) + zeros("w", {1, 1, 400, 400}) + "y = Conv(a, w)"},
      {"MaxPool", zeros("a", {1, 1, 2000, 2000}) + "y = MaxPool <kernel_shape = [1000, 1000]> (a)"},
      {"Attention", zeros("a", {1, 1, 200000, 4}) + "y = Attention(a, a, a)"},
      {"Det", zeros("a", {3000, 3000}) + "y = Det(a)"},
      {"RoiAlign",
       zeros("a", {1, 64, 8, 8}) + zeros("r", {1, 4}) + zeros("i", {1}, "int64[1] {0}") +
           "y = RoiAlign <sampling_ratio = 256, output_height = 99, output_width = 99> (a, r, i)"},
      {"NonMaxSuppression", zeros("a", {1, 900000, 4}) + zeros("b", {1, 1, 900000}) +
                                "k = Constant <value_int = 900000> () i = NonMaxSuppression(a, b, "
                                "k) y = Cast <to = 1> (i)"},
      {"TfIdfVectorizer",
       zeros("a", {900000}, "int64[1] {1}") +
           "y = TfIdfVectorizer <mode = \"TF\", min_gram_length = 2, max_gram_length = 2, "
           "max_skip_count"
           " = 900000, ngram_counts = [0, 0], ngram_indexes = [0], pool_int64s = [1, 1]> (a)"},
  };
  for (const auto& [op_type, nodes] : cases) {
    for (const int threads : {1, 3}) {
      const Session session =
          session_from_text(model_text("g (int64[1] x) => (float[] y) {" + nodes + "}", 23),
                            {.optimize = false, .threads = threads});
      // The flag is set some time after the last input has been made.
      std::atomic<bool> abort = false;
      std::thread stopper;
      const std::string last = nodes.substr(nodes.rfind(" = ConstantOfShape") - 1, 1);
      const auto observe = [&](const ObservedValue& value) {
        if (value.name != last) return;
        stopper = std::thread([&] {
          std::this_thread::sleep_for(std::chrono::milliseconds(100));
          abort = true;
        });
      };
      EXPECT_TRUE(fails_with(kAborted, op_type, [&] {
        session.run({{"x", tensor<int64_t>({1}, {0})}}, {.abort = &abort, .observe = observe});
      }));
      stopper.join();
    }
  }
}

TEST(Stopping, ALoadEndsWhereverItIs) {
  const auto model = model_from_text(model_text(R"(g (float[2] x) => (float[2] y)
      <float[2] v = ["location": "v"], float[2] w = ["location": "w"]> { a = Add(v, w) y = Mul(a, x) })"));
  for (const int last_read : {1, 2}) {
    std::atomic<bool> abort = false;
    int reads = 0;
    const auto read = [&](const std::string&, uint64_t, std::span<std::byte> bytes) {
      std::ranges::fill(bytes, std::byte{0});
      abort = ++reads == last_read;
    };
    EXPECT_TRUE(fails_with(kAborted, "aborted", [&] {
      Session::from_bytes(model, {.external_data = read, .abort = &abort});
    }));
    EXPECT_EQ(reads, last_read);
  }
}

int64_t pools_left(int64_t side, int count) {
  std::string nodes = text_of("s = Constant <value_ints = ", Shape{1, 1, side, side},
                              "> () a0 = ConstantOfShape(s)");
  for (int i = 0; i < count; ++i) {
    nodes += text_of(" a", i + 1, " = AveragePool <kernel_shape = ", Shape{side, side},
                     ", auto_pad = \"SAME_UPPER\"> (a", i, ")");
  }
  const Session session = load(text_of("g () => (float[] a", count, ") {", nodes, "}"));
  return std::ranges::count(session.report().placement, "AveragePool", &NodePlacement::op_type);
}

// The same numbers hold on every target that runs these tests.
TEST(Stopping, FoldingHasABudgetOfWork) {
  EXPECT_EQ(pools_left(500, 1), 1);
  EXPECT_EQ(pools_left(4, 100), 0);
  // 50^4 steps for each, of 2^26 before the model is specialized and as many after.
  EXPECT_EQ(pools_left(50, 30), 10);
}

TEST(Threads, RunsShareTheCores) {
  const Resources real = resources();
  set_resources({.cores = 16, .quota = 3});
  EXPECT_EQ(Threads::default_count(), 3);
  Threads first(3);
  first.begin_run();
  EXPECT_EQ(first.count_for(1e9), 3);
  Threads others[] = {Threads(3), Threads(3), Threads(3)};
  for (const int running : {1, 2, 3}) {
    others[running - 1].begin_run();
    EXPECT_EQ(first.count_for(1e9), std::max(3 - running, 1));
  }
  for (Threads& other : others) other.release_workers();
  EXPECT_EQ(first.count_for(1e9), 3);
  set_resources(real);
}

}  // namespace
}  // namespace isonnx::testing
