// Makes a test of each case in each prepared suite: "real/silero-vad" is real.silero_vad.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "base/fail.h"
#include "isonnx/session.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

using Outputs = std::vector<NamedValues>;  // One entry for each data set.

#ifdef __EMSCRIPTEN__
constexpr bool kRunsBigModels = false;  // Jest runs them on WebAssembly.
#else
constexpr bool kRunsBigModels = true;
#endif

std::string describe(const SessionOptions& options) {
  return text_of(options.optimize ? "optimized" : "not optimized", ", threads: ", options.threads,
                 options.instruction_set.empty() ? "" : ", ", options.instruction_set,
                 options.numerics == Numerics::kUnfused ? ", unfused" : "");
}

void expect_same_bits(const Outputs& actual, const Outputs& expected, const std::string& what) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (fingerprint(actual[i]) == fingerprint(expected[i])) continue;
    const std::string place = difference(actual[i], expected[i], {.ulps = 0});
    FAIL() << "bits change (" << what << "), data set " << i << ": "
           << (place.empty() ? "a NaN's bits, or the order of a map" : place);
  }
}

Outputs run_data_sets(const Session& session, const Case& test) {
  Outputs outputs;
  for (const DataSet& data : test.data_sets) {
    const std::string before = fingerprint(data.inputs);
    outputs.push_back(session.run(data.inputs));
    EXPECT_EQ(fingerprint(data.inputs), before) << "the run wrote to an input";
  }
  return outputs;
}

// A later run reuses the plan and the memory of an earlier one, so it takes other paths.
Outputs run_case(const Case& test, const SessionOptions& options, bool repeat = false) {
  try {
    const Session session = Session::from_file(test.model_path, options);
    Outputs outputs = run_data_sets(session, test);
    if (repeat && !test.tolerance.shapes_only) {
      expect_same_bits(run_data_sets(session, test), outputs, "second run, " + describe(options));
    }
    return outputs;
  } catch (const Error&) {
    rethrow_at(describe(options));
  }
}

void expect_same_bits_with(const SessionOptions& options, const Case& test,
                           const Outputs& expected) {
  if (::testing::Test::HasFailure()) return;
  expect_same_bits(run_case(test, options), expected, describe(options));
}

// Returns the outputs with the default options, which are checked against the reference and the
// golden fingerprints.
Outputs check_defaults(const std::string& name, const Case& test, bool repeat) {
  Outputs outputs = run_case(test, {.threads = 1}, repeat);
  std::vector<std::string> fingerprints;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string problem = difference(outputs[i], test.data_sets[i].outputs, test.tolerance);
    if (!problem.empty()) ADD_FAILURE() << "wrong result, data set " << i << ": " << problem;
    fingerprints.push_back(short_fingerprint(outputs[i]));
  }
  if (const std::vector<std::string>* golden = golden_fingerprints(name)) {
    EXPECT_EQ(fingerprints, *golden) << "see \"Golden fingerprints\" in docs/testing.md";
  }
  return outputs;
}

void check_levels_and_threads(const Case& test, const Outputs& outputs) {
  const SessionOptions plain{.optimize = false, .threads = 1, .poison_freed_memory = true};
  expect_same_bits_with(plain, test, outputs);
  expect_same_bits_with({.threads = 2, .poison_freed_memory = true}, test, outputs);
}

void check_instruction_set(const std::string& set, Numerics numerics, const Case& test,
                           const Outputs& outputs) {
  for (const int threads : {1, 2}) {
    const SessionOptions options{.numerics = numerics, .threads = threads, .instruction_set = set};
    expect_same_bits_with(options, test, outputs);
  }
}

// All but the default.
std::vector<std::string> other_instruction_sets() {
  std::vector<std::string> sets = instruction_sets();
  sets.erase(sets.begin());
  return sets;
}

void check_small(const std::string& name) {
  const Case test = read_case(name);
  const Outputs outputs = check_defaults(name, test, true);
  check_levels_and_threads(test, outputs);
  const Outputs unfused = run_case(test, {.numerics = Numerics::kUnfused, .threads = 1});
  for (const std::string& set : other_instruction_sets()) {
    check_instruction_set(set, Numerics::kFused, test, outputs);
    check_instruction_set(set, Numerics::kUnfused, test, unfused);
  }
}

void check_real(const std::string& name) {
  const Case test = read_case(name);
  const Outputs outputs = check_defaults(name, test, true);
  check_levels_and_threads(test, outputs);
  for (const std::string& set : other_instruction_sets()) {
    if (set != "scalar") check_instruction_set(set, Numerics::kFused, test, outputs);
  }
}

// A test of its own, so that a filter can leave out these slow runs.
void check_scalar(const std::string& name) {
  const Case test = read_case(name);
  check_instruction_set("scalar", Numerics::kFused, test, run_case(test, {.threads = 1}));
}

void check_light(const std::string& name) {
  const Case test = read_case(name);
  expect_same_bits_with({.optimize = false, .threads = 2}, test, check_defaults(name, test, false));
}

class CaseTest : public ::testing::Test {
 public:
  explicit CaseTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void register_suite(const std::string& suite, const std::string& title,
                    void (*check)(const std::string&)) {
  for (const std::string& name : list_cases(suite)) {
    std::string label = name.substr(suite.size() + 1);
    std::ranges::replace(label, '-', '_');  // A filter reads '-' as "except".
    ::testing::RegisterTest(title.c_str(), label.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                            [=]() -> CaseTest* { return new CaseTest([=] { check(name); }); });
  }
}

bool register_suites() {
  for (const std::string& suite : list_suites()) {
    const bool is_big = suite == "real" || suite == "light";
    if (suite == "large" || (is_big && !kRunsBigModels)) continue;
    if (suite == "real") {
      register_suite(suite, suite, check_real);
      register_suite(suite, "real_scalar", check_scalar);
    } else {
      register_suite(suite, suite, is_big ? check_light : check_small);
    }
  }
  return true;
}

const bool kRegistered = register_suites();

TEST(Suites, ArePrepared) {
  SCOPED_TRACE("tests/data/prepare.sh writes the suites into " + cases_folder());
  ASSERT_TRUE(kRegistered);
  EXPECT_EQ(list_cases("backend").size(), 1875U);
  if (may_lack("real")) GTEST_SKIP() << kUnprepared;
  EXPECT_EQ(list_cases("light").size(), 9U);
  EXPECT_GE(list_cases("reported").size(), 70U);
  EXPECT_GE(list_cases("real").size(), 6U);
  for (const char* suite : {"corrections", "kernels", "exports", "related", "differential"}) {
    EXPECT_FALSE(list_cases(suite).empty()) << suite;
  }
}

// A set that failed its self-check would drop out of all the tests above.
TEST(Suites, RunOnEveryInstructionSetOfThisMachine) {
  const Session session = Session::from_file(read_case(list_cases("backend").at(0)).model_path);
  EXPECT_EQ(session.report().skipped_instruction_sets, std::vector<std::string>());
}

TEST(Suites, NoticeWrongValues) {
  const auto compare = [](float actual, float expected, const Tolerance& tolerance) {
    return difference({{"y", Tensor::copy_of<float>({2}, {100, actual})}},
                      {{"y", Tensor::copy_of<float>({2}, {100, expected})}}, tolerance);
  };
  constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(compare(-kNaN, kNaN, {.ulps = 0}), "");
  EXPECT_EQ(compare(0, -0.0F, {.ulps = 4}), "y[1] is 0, expected -0 (1 of 2 differ)");
  EXPECT_EQ(compare(kNaN, 2, {.atol = 9}), "y[1] is nan, expected 2 (1 of 2 differ)");
  EXPECT_EQ(compare(0.5F, 0, {.peak_rtol = 0.01}), "");
  EXPECT_EQ(compare(2, 0, {.peak_rtol = 0.01}), "y[1] is 2, expected 0 (1 of 2 differ)");
}

}  // namespace
}  // namespace isonnx::testing
