#include <gtest/gtest.h>

#include <cstring>

#include "base/fail.h"
#include "base/os/files.h"
#include "optimizer/records.h"
#include "support/cases.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

using Bytes = std::vector<std::byte>;

constexpr const char* kHeader = R"(<ir_version: 10, opset_import: ["" : 21]> )";

std::string outputs_of(const Bytes& model, const NamedValues& inputs) {
  return fingerprint(Session::from_bytes(model, {.threads = 1}).run(inputs));
}

class SavedSuite : public ::testing::TestWithParam<const char*> {};

TEST_P(SavedSuite, GivesTheOriginalsBits) {
  const std::string suite = GetParam();
  if (may_lack(suite)) GTEST_SKIP() << kUnprepared;
  const std::vector<std::string> names = list_cases(suite);
  ASSERT_FALSE(names.empty()) << "run tests/data/prepare.sh";
  std::string digests;
  for (const std::string& name : names) {
    try {
      const Case test = read_case(name);
      const Bytes original = read_file(test.model_path);
      const Bytes saved = optimize_model(original);
      digests += text_of(name, " ", digest_of(saved), "\n");
      if (kIsNative) write_record(name + ".onnx", saved);
      if (!kIsNative && suite == "real") continue;
      const NamedValues& inputs = test.data_sets[0].inputs;
      EXPECT_EQ(outputs_of(saved, inputs), outputs_of(original, inputs)) << name;
    } catch (const Error& error) {
      ADD_FAILURE() << name << ": " << error.what();
    }
  }
  write_record(suite + ".txt", std::as_bytes(std::span(digests)));
}

INSTANTIATE_TEST_SUITE_P(, SavedSuite,
                         ::testing::Values("backend", "reported", "corrections", "exports", "real"),
                         [](const auto& suite) { return std::string(suite.param); });

TEST(SavedModel, IsUnchangedWhenNotOptimized) {
  const Bytes original = model_from_text(text_of(kHeader, R"(main (float[2] x) => (float[2] y) {
      one = Constant <value_float = 1.0> ()  unused = Exp (x)  same = Mul (x, one)  y = Identity (same)
    })"));
  const std::string path = record_path("unchanged.onnx");
  Session::from_bytes(original, {.optimize = false, .optimized_model_path = path});
  EXPECT_EQ(read_file(path), original);
  Session::from_bytes(original, {.optimized_model_path = path});
  EXPECT_EQ(read_file(path), optimize_model(original));
  EXPECT_LT(read_file(path).size(), original.size());
}

// The sign of a computed NaN depends on the processor, and must not decide what is merged.
TEST(SavedModel, HoldsFoldedNansOnce) {
  const auto saved = [](const char* second) {
    return optimize_model(model_from_text(text_of(kHeader, R"(
      g (float[1] x) => (float[2] y) <float[2] z = {0, 0}> {
        a = Div (z, z)
        b = )",
                                                  second, R"( (a)
        y = Sum (x, a, b)
      })")));
  };
  EXPECT_EQ(saved("Neg"), saved("Identity"));
  EXPECT_EQ(saved("Abs"), saved("Identity"));
}

TEST(SavedModel, HoldsItsExternalData) {
  const Bytes original = model_from_text(text_of(kHeader, R"(main (float[2] x) => (float[2] y)
      <float[2] w = ["location" : "weights.bin"]> { y = Add (x, w) })"));
  const auto reader = [](const std::string&, uint64_t, std::span<std::byte> destination) {
    const float weights[] = {10, 20};
    std::memcpy(destination.data(), weights, sizeof weights);
  };
  for (const bool optimize : {false, true}) {
    const Bytes saved = optimize_model(original, {.optimize = optimize, .external_data = reader});
    NamedValues outputs = Session::from_bytes(saved).run({{"x", tensor({2}, {1.F, 2.F})}});
    EXPECT_TRUE(same_bits(outputs["y"].tensor(), tensor({2}, {11.F, 22.F})));
  }
}

TEST(SavedModel, KeepsTheNamesThatMatter) {
  // Outputs that become an input, a constant and each other, and a random node behind an Identity.
  const Bytes original = model_from_text(text_of(kHeader, R"(
    main (float[2] x, bool c) => (float[2] same, int64[1] size, float[2] a, float[2] b, float[2] r) {
      same = Identity (x)  size = Shape (x)  a = Exp (x)  b = Exp (x)
      drawn = If (c) <then_branch = t () => (float[2] r) { r = RandomUniformLike (x) },
                      else_branch = e () => (float[2] kept) { kept = Identity (x) }>
      r = Identity (drawn)
    })"));
  for (const bool condition : {false, true}) {
    const NamedValues inputs{{"x", tensor({2}, {1.F, 2.F})}, {"c", tensor<bool>({}, {condition})}};
    EXPECT_EQ(outputs_of(optimize_model(original), inputs), outputs_of(original, inputs));
  }
}

TEST(SavedModel, RefusesANodeOfAnotherOpset) {
  const Bytes original = model_from_text(R"(<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
      main (float[2,2,2] x) => (float[2,2,2] y) { y = local.Old (x) }
      <domain: "local", opset_import: ["" : 11]> Old (a) => (b) { b = Softmax (a) })");
  EXPECT_TRUE(fails_with(ErrorCode::kUnsupported, "function of opset 11 in a model of opset 21",
                         [&] { optimize_model(original); }));
}

TEST(SavedModel, LeavesTheFileWholeWhenItFails) {
  const std::string path = record_path("precious.onnx");
  const Bytes earlier(100, std::byte{7});
  replace_file(path, earlier);
  // Only planning, which comes after the export, finds this fault.
  const std::string text = text_of(kHeader, R"(main (int32[2] x) => (int32[2] y) {
      p = Constant <value_ints = [1, 1]> ()  y = Pad <mode = "mirror"> (x, p) })");
  EXPECT_THROW(session_from_text(text, {.optimized_model_path = path}), Error);
  EXPECT_EQ(read_file(path), earlier);
}

}  // namespace
}  // namespace isonnx::testing
