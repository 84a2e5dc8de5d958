// A wrong fact would become a wrong constant. So each rule is held against real runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "base/fail.h"
#include "model/import.h"
#include "model/schemas.h"
#include "ops/registry.h"
#include "optimizer/rewriter.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

// An operator with one rule in two domains counts once.
using Rules = std::multimap<std::string_view, ShapeRule>;

// What each variable of a model's main graph was in one run.
class Trace {
 public:
  Trace(const Case& test, const Model& model) {
    const NamedValues& inputs = test.data_sets[0].inputs;
    for (const ModelInput& input : model.inputs) {
      if (input.default_value) keep(input.info.name, *input.default_value);
    }
    for (const auto& [name, value] : inputs) keep(name, value);
    const auto observe = [&](const ObservedValue& seen) { keep(seen.name, seen.value); };
    Session::from_file(test.model_path, {.optimize = false, .threads = 1})
        .run(inputs, {.observe = observe});
  }

  // Null for all but tensors.
  const Tensor* operator[](const Variable* variable) const {
    if (variable == nullptr || !variable->type.is_tensor()) return nullptr;
    return variable->constant ? &*variable->constant
                              : &tensors_.at({variable->name, variable->type.element});
  }

 private:
  void keep(const std::string& name, const Value& value) {
    if (value.is_tensor()) tensors_[{name, value.tensor().type()}] = value.tensor();
  }

  // A float16 value shares its name with the float32 one that an operator gets.
  std::map<std::pair<std::string, ElementType>, Tensor> tensors_;
};

// A symbol must stand for the same number wherever it appears.
class Bindings {
 public:
  bool agree(const Sizes& sizes, std::span<const int64_t> numbers) {
    return std::ranges::equal(sizes, numbers, [this](const Size& size, int64_t number) {
      if (size.known()) return size.value == number;
      return (number >= 0 || size.may_be_negative) &&
             numbers_.try_emplace(size.symbol, number).first->second == number;
    });
  }

  bool agree(Analysis& analysis, const Variable* variable, const Tensor& actual) {
    const Sizes* shape = analysis.shape(variable);
    const Sizes* values = analysis.values(variable);
    return (shape == nullptr || agree(*shape, actual.shape())) &&
           (values == nullptr || agree(*values, integer_list(actual)));
  }

 private:
  static std::vector<int64_t> integer_list(const Tensor& tensor) {
    std::vector<int64_t> numbers;
    for (int64_t i = 0; i < tensor.size(); ++i) numbers.push_back(integer_at(tensor, i));
    return numbers;
  }

  std::map<uint32_t, int64_t> numbers_;
};

// How much a rule is told about an input.
enum Knowledge : uint8_t { kAll, kShape, kEqualities, kRank, kNothing };

Facts facts_for(const Tensor& actual, Knowledge knowledge, Analysis& analysis,
                std::map<int64_t, Size>& symbols) {
  if (knowledge == kNothing) return {};
  Sizes shape = knowledge == kRank ? analysis.new_shape(actual.rank()) : sizes_of(actual.shape());
  for (Size& size : shape) {
    if (knowledge == kEqualities)
      size = symbols.try_emplace(size.value, analysis.new_dimension()).first->second;
  }
  return {shape};
}

// Asks the rule about a copy of the node that stands alone.
void check_rule(const Node& original, const Trace& run, FunctionRef<Knowledge(size_t)> knowledge_of,
                bool must_be_exact) {
  Model model;
  Analysis analysis;
  Bindings bindings;
  std::map<int64_t, Size> symbols;
  Node node = original;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    const Tensor* actual = run[original.inputs[i]];
    node.inputs[i] = model.add_variable("", original.inputs[i]->type);
    if (actual == nullptr) continue;
    if (knowledge_of(i) == kAll) {
      node.inputs[i]->constant = *actual;
    } else {
      analysis.record(node.inputs[i], facts_for(*actual, knowledge_of(i), analysis, symbols));
    }
    ASSERT_TRUE(bindings.agree(analysis, node.inputs[i], *actual));
  }
  for (Variable*& output : node.outputs) {
    if (output != nullptr) output = model.add_variable("", output->type);
  }
  infer_facts(node, analysis);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Tensor* actual = run[original.outputs[i]];
    if (actual == nullptr) continue;
    const std::string place =
        text_of(original.describe(), ", output ", i, " of shape ", actual->shape());
    EXPECT_TRUE(bindings.agree(analysis, node.outputs[i], *actual))
        << place << " is not as the rule says";
    const Sizes* shape = analysis.shape(node.outputs[i]);
    EXPECT_TRUE(!must_be_exact || (shape != nullptr && numbers_of(*shape)))
        << place << " is not known";
  }
}

void check_node(const Node& node, const Trace& run) {
  check_rule(node, run, [](size_t) { return kAll; }, !operator_of(node).has(kSizedByValues));
  for (const Knowledge less : {kShape, kEqualities, kRank, kNothing}) {
    check_rule(node, run, [&](size_t) { return less; }, false);
    for (size_t one = 0; one < node.inputs.size(); ++one) {
      check_rule(node, run, [&](size_t input) { return input == one ? less : kAll; }, false);
    }
  }
}

// As the optimizer finds them, from one node to the next.
void check_whole_graph(Model& model, const Trace& run, bool has_free_sizes) {
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const Tensor* actual = run[model.graph.inputs[i]];
    if (actual == nullptr) continue;
    std::vector<Dimension>& declared = model.inputs[i].info.shape.emplace();
    for (const int64_t size : actual->shape()) declared.push_back({has_free_sizes ? -1 : size, ""});
  }
  Analysis analysis = optimizer::Rewriter(model, 0, {}).run();
  Bindings bindings;
  std::vector<Variable*> variables = model.graph.inputs;
  for (const Node& node : model.graph.nodes)
    variables.insert(variables.end(), node.outputs.begin(), node.outputs.end());
  for (const Variable* variable : variables) {
    const Tensor* actual = run[variable];
    EXPECT_TRUE(actual == nullptr || bindings.agree(analysis, variable, *actual)) << variable->name;
  }
}

void check_suite(const std::string& suite, Rules& seen) {
  for (const std::string& name : list_cases(suite)) {
    SCOPED_TRACE(name);
    const Case test = read_case(name);
    Model model = import_model_file(test.model_path, {});
    const Trace run(test, model);
    for (const Node& node : model.graph.nodes) {
      seen.emplace(operator_of(node).name, operator_of(node).shape);
      if (node.subgraphs().empty()) check_node(node, run);
    }
    check_whole_graph(model, run, false);
    check_whole_graph(model, run, true);
  }
}

TEST(ShapeRules, GiveTheShapesOfTheRun) {
  Rules seen;
  check_suite("backend", seen);
  if (may_lack("differential")) GTEST_SKIP() << kUnprepared;
  for (const char* suite : {"differential", "reported", "corrections", "exports"})
    check_suite(suite, seen);
  for (const OperatorDef* def : all_operators()) {
    const auto [first, last] = seen.equal_range(def->name);
    const auto is_same = [&](const auto& entry) { return entry.second == def->shape; };
    EXPECT_TRUE(std::any_of(first, last, is_same) || def->domain == kInternalDomain)
        << "no case has " << def->domain << " " << def->name;
  }
}

TEST(Definitions, AreComplete) {
  for (const OperatorDef* def : all_operators()) {
    SCOPED_TRACE(text_of(def->domain, " ", def->name));
    EXPECT_EQ(find_operator(def->domain, def->name, def->first_version), def)
        << "it is defined twice";
    EXPECT_NE(def->make == nullptr, def->quantized == nullptr);
    if (def->domain == kInternalDomain) continue;
    EXPECT_TRUE(def->shape != nullptr || def->has(kSizedByValues));
    EXPECT_NE(find_schema(def->domain, def->name, newest_opset(def->domain)), nullptr);
  }
}

}  // namespace

}  // namespace isonnx::testing
