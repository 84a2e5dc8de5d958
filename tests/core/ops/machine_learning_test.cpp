#include <algorithm>
#include <cmath>
#include <random>

#include "base/fail.h"
#include "cpu/cpu_kernels.h"
#include "cpu/host/cpu_host_kernels.h"
#include "ops/indexing/vocabulary.h"
#include "ops/ml/trees.h"
#include "ops/values.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

bool passes(const Trees::Branch& branch, double x) {
  if (std::isnan(x) && branch.missing_is_true) return true;
  switch (branch.test) {
    case Trees::Test::kAtMost: return x <= branch.threshold;
    case Trees::Test::kBelow: return x < branch.threshold;
    case Trees::Test::kAtLeast: return x >= branch.threshold;
    case Trees::Test::kAbove: return x > branch.threshold;
    case Trees::Test::kEqual: return x == branch.threshold;
    case Trees::Test::kUnequal: return x != branch.threshold;
    default: return std::ranges::count(branch.members, x) > 0;
  }
}

class RandomTrees {
 public:
  static constexpr int64_t kFeatures = 5;
  static constexpr int64_t kTargets = 3;

  // Branches share children, and some thresholds have no float32.
  RandomTrees() {
    trees.leaves = 40;
    for (int i = 0; i < 70; ++i) {
      trees.votes.push_back({below(trees.leaves), below(kTargets), 1 / (below(999) - 500.5)});
    }
    for (int64_t i = 0; i < 300; ++i) {
      const auto link = [&] { return i > 0 && below(4) > 0 ? below(i) : ~below(trees.leaves); };
      trees.branches.push_back({static_cast<Trees::Test>(below(7)), below(2) == 0, below(kFeatures),
                                number(), link(), link()});
      for (int64_t n = below(6); n > 0; --n) trees.branches.back().members.push_back(number());
      if (i % 7 == 0) trees.roots.push_back(i % 5 == 0 ? link() : i);
    }
  }

  double number() {
    constexpr double kNumbers[] = {0, -0.0, 1,    -1,    0.1,   0.1F,   1e-45F, -1e-45F,
                                   2, kNan, kInf, -kInf, 1e300, -1e300, 1e-300, -1e-300};
    return kNumbers[below(std::size(kNumbers))];
  }

  template <typename Real>
  double sum(const Real* row, int64_t target) const {
    double total = 0;
    for (Trees::Link at : trees.roots) {
      while (at >= 0) {
        const Trees::Branch& branch = trees.branches[at];
        at = passes(branch, row[branch.feature]) ? branch.if_true : branch.if_false;
      }
      for (const Trees::Vote& vote : trees.votes) {
        if (vote.leaf == ~at && vote.target == target) total += vote.weight;
      }
    }
    return total;
  }

  Trees trees;

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  std::mt19937 random_{1};
};

template <typename Real>
void expect_plain_walk() {
  RandomTrees model;
  const auto forest = compile_trees<Real>(model.trees, RandomTrees::kTargets, Aggregation::kSum);
  for (const int64_t rows : {1, 8, 15, 1203}) {
    std::vector<Real> x(rows * RandomTrees::kFeatures);
    for (Real& value : x) value = static_cast<Real>(model.number());
    std::vector<double> expected;
    for (int64_t i = 0; i < rows * RandomTrees::kTargets; ++i) {
      expected.push_back(model.sum(&x[i / RandomTrees::kTargets * RandomTrees::kFeatures],
                                   i % RandomTrees::kTargets));
    }
    for (const int count : {1, 3}) {
      Threads threads(count);
      std::vector<double> scores(expected.size());
      const InstructionSet& set = find_instruction_set("");
      CpuKernels kernels(set, Numerics::kFused, threads);
      CpuHostKernels(set, Numerics::kFused, threads, kernels, {})
          .predict(
              ForestProblem<Real>{forest, rows, RandomTrees::kFeatures, x.data(), scores.data()});
      EXPECT_EQ(scores, expected) << rows << " rows on " << count << " threads";
    }
  }
}

TEST(Trees, MatchAPlainWalkOnSpecialValues) {
  expect_plain_walk<float>();
  expect_plain_walk<double>();
}

std::string stump(const char* op_type, const char* children, const char* rest) {
  return text_of(op_type, R"( <nodes_treeids = [0, 0, 0], nodes_nodeids = [2, 0, 1],
      nodes_featureids = [0, 1, 0], nodes_modes = ["LEAF", "BRANCH_LEQ", "LEAF"],
      nodes_values = [0.0, 1.0, 0.0], nodes_truenodeids = [0, 1, 0], nodes_falsenodeids = )",
                 children, ", ", rest, "> (a)");
}

TEST(Trees, RefuseBrokenStructures) {
  const auto regressor = [](const char* children, const char* target) {
    return stump("y = ai.onnx.ml.TreeEnsembleRegressor", children,
                 text_of("n_targets = 1, target_treeids = [0], target_nodeids = [2], ",
                         "target_weights = [4.0], target_ids = ", target)
                     .c_str());
  };
  const Tensor x = tensor<float>({2, 2}, {0, 1, 0, 2});
  expect_gives(regressor("[0, 2, 0]", "[0]"), {x}, tensor<float>({2, 1}, {0, 4}), 3);
  expect_refused(regressor("[0, 0, 0]", "[0]"), {x}, kInvalidModel, "cycle", 3);
  expect_refused(regressor("[0, 7, 0]", "[0]"), {x}, kInvalidModel, "no node 7", 3);
  expect_refused(regressor("[0, 2]", "[0]"), {x}, kInvalidModel, "nodes_falsenodeids", 3);
  expect_refused(regressor("[0, 2, 0]", "[1]"), {x}, kInvalidModel, "target 1 of 1", 3);
  expect_refused(regressor("[0, 2, 0]", "[0]"), {counting({2, 1})}, kShapeMismatch, "feature 1", 3);
}

TEST(Trees, GiveAnEvenVoteToTheFirstClass) {
  const std::vector<Value> outputs =
      run_nodes(stump("y, z = ai.onnx.ml.TreeEnsembleClassifier", "[0, 2, 0]",
                      R"(classlabels_strings = ["no", "yes"], class_treeids = [0, 0, 0, 0, 0, 0],
               class_nodeids = [1, 1, 1, 1, 1, 2], class_ids = [0, 0, 0, 0, 0, 0],
               class_weights = [0.1, 0.1, 0.1, 0.1, 0.1, 0.75])"),
                {tensor<float>({2, 2}, {0, 1, 0, kNan})}, 3);
  EXPECT_TRUE(same_bits(outputs[0].tensor(), strings({"no", "yes"})));
  EXPECT_TRUE(same_bits(outputs[1].tensor(), tensor<float>({2, 2}, {0.5, 0.5, 0.25, 0.75})));
}

TEST(Models, RefuseSizesThatDoNotFit) {
  const Tensor x = counting({1, 2});
  expect_refused("y = ai.onnx.ml.LinearRegressor <coefficients = [1.0]> (a)", {x}, kShapeMismatch,
                 "2 features");
  expect_refused(R"(y, z = ai.onnx.ml.SVMClassifier <classlabels_ints = [0, 1], rho = [0.0],
      vectors_per_class = [1, 1], support_vectors = [1.0, 1.0, 2.0, 2.0], coefficients = [1.0]> (a))",
                 {x}, kInvalidModel, "1 coefficients");
  expect_refused("y = ai.onnx.ml.ZipMap <classlabels_int64s = [5]> (a)", {x}, kShapeMismatch,
                 "1 labels");
}

TEST(Features, KeepIntegersExactAndZeroRowsZero) {
  expect_gives(R"(y = ai.onnx.ml.Imputer <replaced_value_int64 = -1,
                                          imputed_value_int64s = [1, 2]> (a))",
               {list({INT64_MAX - 1, -1})}, list({INT64_MAX - 1, 2}));
  expect_gives(R"(y = ai.onnx.ml.Normalizer <norm = "L2"> (a))",
               {tensor<float>({2, 2}, {0, 0, -3, 4})}, tensor<float>({2, 2}, {0, 0, -0.6F, 0.8F}));
  expect_gives("y = ai.onnx.ml.FeatureVectorizer <inputdimensions = [1, 3]> (a, a)", {list({4, 5})},
               tensor<float>({1, 4}, {4, 4, 5, 0}));
}

TEST(Vocabulary, FindsKeysThatAllFallIntoOneBucket) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t inverse = kMultiplier;
  for (int i = 0; i < 5; ++i) inverse *= 2 - kMultiplier * inverse;
  constexpr int64_t kCount = 300'000;
  Tensor keys(ElementType::kInt64, {kCount + 1});
  for (int64_t i = 0; i <= kCount; ++i) {
    const uint64_t mixed = static_cast<uint64_t>(kCount - i) * inverse;
    keys.data<int64_t>()[i] = static_cast<int64_t>(mixed ^ mixed >> 32);
  }
  const Vocabulary vocabulary(keys.part(0, {kCount}));
  for (int64_t i = 0; i <= kCount; ++i) ASSERT_EQ(vocabulary.find(keys, i), i);
}

TEST(Encoders, LookUpNansRepeatsAndMaps) {
  expect_gives(R"(y = ai.onnx.ml.LabelEncoder <keys_floats = [1.0, nan, 1.0],
                                               values_int64s = [1, 2, 3]> (a))",
               {floats({-kNan, 1, 5})}, list({2, 3, -1}));
  expect_gives(R"(y = ai.onnx.ml.LabelEncoder <classes_strings = ["a", "b"]> (a))", {list({1, 2})},
               strings({"b", "_Unused"}), 1);
  expect_refused(R"(y = ai.onnx.ml.OneHotEncoder <cats_strings = ["a"], zeros = 0> (a))",
                 {strings({"b"})}, kInvalidArgument, "'b'");
  const Value map = Map{list({2, 0}), floats({1.5, -4})};
  expect_gives(R"(y = ai.onnx.ml.CastMap <cast_to = "TO_STRING"> (a))", {map},
               tensor<std::string>({1, 2}, {"-4", "1.5"}));
  expect_gives(R"(y = ai.onnx.ml.CastMap <map_form = "SPARSE", max_map = 3> (a))", {map},
               tensor<float>({1, 3}, {-4, 0, 1.5}));
  expect_gives("y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [7, 2]> (a)", {map},
               tensor<float>({1, 2}, {0, 1.5}));
}

}  // namespace
}  // namespace isonnx::testing
