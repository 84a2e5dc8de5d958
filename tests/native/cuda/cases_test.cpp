// Runs each prepared case on the device: "real/ocr-detector" is the test real.ocr_detector.
#include <algorithm>
#include <string>
#include <utility>

#include "rig.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

std::vector<std::string> fingerprints_of(const Session& session, const Case& test) {
  std::vector<std::string> fingerprints;
  fingerprints.reserve(test.data_sets.size());
  for (const DataSet& data : test.data_sets) {
    fingerprints.push_back(short_fingerprint(session.run(data.inputs)));
  }
  return fingerprints;
}

std::vector<std::string> expect_same_as_cpu(const Case& test, SessionOptions options, int runs) {
  const Session session = Session::from_file(test.model_path, on_cuda(options));
  std::vector<std::string> fingerprints = fingerprints_of(session, test);
  for (const std::string& set : reference_sets()) {
    options.instruction_set = set;
    EXPECT_EQ(fingerprints, fingerprints_of(Session::from_file(test.model_path, options), test))
        << "against " << set << (options.optimize ? "" : ", not optimized")
        << (options.numerics == Numerics::kFused ? "" : ", unfused");
  }
  // Random operators, whose cases know only shapes, draw new values in each run.
  for (int run = 2; run <= runs && !test.tolerance.shapes_only; ++run) {
    EXPECT_EQ(fingerprints_of(session, test), fingerprints) << "in run " << run;
  }
  return fingerprints;
}

class CaseTest : public DeviceTest {
 public:
  explicit CaseTest(std::string name) : name_(std::move(name)) {}

  // The first run launches kernels one by one, the second builds graphs and the third replays them.
  void TestBody() override {
    const Case test = read_case(name_);
    const bool is_slow = is_emulated() && name_.starts_with("real/");
    const std::vector<std::string> fingerprints = expect_same_as_cpu(test, {}, is_slow ? 1 : 3);
    if (const std::vector<std::string>* golden = golden_fingerprints(name_)) {
      EXPECT_EQ(fingerprints, *golden);
    }
    if (is_slow || HasFailure()) return;
    expect_same_as_cpu(test, {.numerics = Numerics::kUnfused, .optimize = false}, 1);
  }

 private:
  std::string name_;
};

const bool kRegistered = [] {
  for (const std::string& suite : list_suites()) {
    if (is_emulated() && (suite == "light" || suite == "large")) continue;
    for (const std::string& name : list_cases(suite)) {
      std::string label = name.substr(suite.size() + 1);
      std::ranges::replace(label, '-', '_');
      ::testing::RegisterTest(suite.c_str(), label.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                              [=]() -> DeviceTest* { return new CaseTest(name); });
    }
  }
  return true;
}();

TEST(Suites, ArePresent) {
  ASSERT_TRUE(kRegistered);
  EXPECT_GT(list_cases("backend").size(), 1800U) << "in " << cases_folder();
  EXPECT_GE(list_cases("real").size(), 2U) << "in " << cases_folder();
}

class Placement : public DeviceTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(Placement, LeavesNoFloatArithmeticOnTheCpu) {
  const std::string name = std::string("real/") + GetParam();
  if (!is_emulated() && std::ranges::count(list_cases("real"), name) == 0) {
    GTEST_SKIP() << name << " is not in this bundle";
  }
  const Session session = Session::from_file(read_case(name).model_path, on_cuda());
  int float_nodes = 0;
  for (const NodePlacement& node : session.report().placement) {
    if (!node.computes_floats) continue;
    ++float_nodes;
    EXPECT_EQ(node.provider, "cuda") << node.op_type << " '" << node.name << "'";
  }
  EXPECT_GT(float_nodes, 50);
}

INSTANTIATE_TEST_SUITE_P(Real, Placement,
                         ::testing::Values("resnet50", "minilm", "ocr-detector", "ocr-recognizer",
                                           "ocr-classifier"));

}  // namespace
}  // namespace isonnx::testing
