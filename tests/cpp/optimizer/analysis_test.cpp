// A wrong fact would become a wrong constant. So each is held against the expected outputs of all
// the single-operator cases, which come from other implementations.
#include <gtest/gtest.h>

#include <cstdio>
#include <map>

#include "base/fail.h"
#include "model/import.h"
#include "ops/arguments.h"
#include "optimizer/rewriter.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

using optimizer::Size;
using optimizer::Sizes;

class Bindings {
 public:
  // A symbol must stand for the same number wherever it appears.
  bool agree(const Sizes& sizes, std::span<const int64_t> numbers) {
    return std::ranges::equal(sizes, numbers, [this](const Size& size, int64_t number) {
      return size.known() ? size.value == number
                          : numbers_.try_emplace(size.symbol, number).first->second == number;
    });
  }

 private:
  std::map<uint32_t, int64_t> numbers_;
};

// The short lists that steer the operators become constants. Returns how many shapes were known.
int check_facts(const Case& test, bool has_free_sizes) {
  Model model = import_model_file(test.model_path, {});
  const DataSet& data = test.data_sets[0];
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    ValueInfo& info = model.inputs[i].info;
    const auto given = data.inputs.find(info.name);
    if (given == data.inputs.end() || !info.type.is_tensor()) continue;
    const Tensor& value = given->second.tensor();
    info.shape.emplace();
    for (const int64_t size : value.shape())
      info.shape->push_back({has_free_sizes ? -1 : size, ""});
    if (i > 0 && value.rank() <= 1) model.graph.inputs[i]->constant = value;
  }
  optimizer::Analysis analysis = optimizer::Rewriter(model, 0, {}).run();
  Bindings bindings;
  const auto check = [&](const Variable* variable, const NamedValues& values,
                         const ValueInfo& info) {
    const Sizes* shape = analysis.shape(variable);
    if (shape == nullptr || !values.contains(info.name)) return 0;
    const Tensor& actual = values.at(info.name).tensor();
    EXPECT_TRUE(bindings.agree(*shape, actual.shape())) << test.model_path << ": " << info.name;
    if (const Sizes* claimed = analysis.values(variable)) {
      std::vector<int64_t> numbers(static_cast<size_t>(actual.size()));
      for (int64_t i = 0; i < actual.size(); ++i) numbers[i] = integer_at(actual, i);
      EXPECT_TRUE(bindings.agree(*claimed, numbers)) << test.model_path << ": " << info.name;
    }
    return 1;
  };
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    check(model.graph.inputs[i], data.inputs, model.inputs[i].info);
  }
  int known = 0;
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    known += check(model.graph.outputs[i], data.outputs, model.outputs[i]);
  }
  return known;
}

TEST(Analysis, AgreesWithAllExpectedOutputs) {
  int known = 0;
  for (const char* suite : {"backend", "differential"}) {
    for (const std::string& name : list_cases(suite)) {
      try {
        const Case test = read_case(name);
        known += check_facts(test, false) + check_facts(test, true);
      } catch (const Error& error) {
        // Whether a case loads is for the model tests to say.
        EXPECT_NE(error.code(), ErrorCode::kInternal) << name << ": " << error.what();
      }
    }
  }
  std::printf("%d shapes were checked.\n", known);
  EXPECT_GT(known, 6000);
}

}  // namespace
}  // namespace isonnx::testing
