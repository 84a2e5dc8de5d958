#include "optimizer/graphs/random_graph.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <set>
#include <utility>

#include "base/fail.h"
#include "ops/arguments.h"
#include "support/dice.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

std::string element_text(const Tensor& tensor, int64_t index) {
  if (tensor.type() == ElementType::kFloat16) return text_of(tensor.data<uint16_t>()[index]);
  if (!is_float(tensor.type())) return text_of(integer_at(tensor, index));
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), tensor.type() == ElementType::kFloat32 ? "%.9g" : "%.17g",
                real_at(tensor, index));
  return text.data();
}

// Without what the outputs do not need.
RandomGraph pruned(RandomGraph graph) {
  std::set<std::string> needed;
  for (const Symbol& output : graph.outputs) needed.insert(output.name);
  for (size_t i = graph.statements.size(); i-- > 0;) {
    const Statement& statement = graph.statements[i];
    if (std::ranges::any_of(statement.outputs,
                            [&](const Symbol& output) { return needed.contains(output.name); })) {
      for (const std::string& name : names_in(statement.text)) needed.insert(name);
    } else {
      graph.statements.erase(graph.statements.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  std::erase_if(graph.inputs,
                [&](const GraphInput& input) { return !needed.contains(input.name); });
  return graph;
}

RandomGraph with_outputs(RandomGraph graph, std::vector<Symbol> outputs) {
  graph.outputs = std::move(outputs);
  return pruned(std::move(graph));
}

// The values that the statement computed are fed as inputs instead.
RandomGraph without_statement(RandomGraph graph, size_t index) {
  const RandomGraph prefix = with_outputs(graph, graph.statements[index].outputs);
  const Session session = Session::from_bytes(prefix.bytes(), {.optimize = false, .threads = 1});
  for (const auto& [name, value] : session.run(prefix.feeds())) {
    const Tensor& tensor = value.tensor();
    graph.inputs.push_back({name, type_text(tensor.type(), tensor.shape()), tensor});
  }
  graph.statements.erase(graph.statements.begin() + static_cast<ptrdiff_t>(index));
  return pruned(std::move(graph));
}

std::vector<RandomGraph> smaller_than(const RandomGraph& graph) {
  std::vector<RandomGraph> candidates;
  for (const Statement& statement : graph.statements) {
    RandomGraph cut = with_outputs(graph, {statement.outputs[0]});
    if (cut.statements.size() < graph.statements.size()) candidates.push_back(std::move(cut));
  }
  for (size_t i = 0; graph.outputs.size() > 1 && i < graph.outputs.size(); ++i) {
    std::vector<Symbol> others = graph.outputs;
    others.erase(others.begin() + static_cast<ptrdiff_t>(i));
    candidates.push_back(with_outputs(graph, others));
  }
  for (size_t i = graph.statements.size(); i-- > 0;) {
    candidates.push_back(without_statement(graph, i));
  }
  return candidates;
}

}  // namespace

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  for (size_t start = 0; (start = text.find('v', start)) != std::string::npos; ++start) {
    size_t end = start + 1;
    while (std::isdigit(text[end]) != 0) ++end;
    const std::string name = text.substr(start, end - start);
    if (name.size() > 1 && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string joined(std::span<const std::string> parts, const char* separator) {
  std::string text;
  for (const std::string& part : parts) text += (&part == parts.data() ? "" : separator) + part;
  return text;
}

std::string type_text(ElementType type, const Shape& shape) {
  const char* name = name_of(type);
  if (type == ElementType::kFloat32) name = "float";
  if (type == ElementType::kFloat64) name = "double";
  return shape.empty() ? name : text_of(name, shape);
}

std::string elements_text(const Tensor& tensor) {
  std::vector<std::string> elements;
  elements.reserve(static_cast<size_t>(tensor.size()));
  for (int64_t i = 0; i < tensor.size(); ++i) elements.push_back(element_text(tensor, i));
  return "{" + joined(elements) + "}";
}

std::string RandomGraph::text() const {
  std::vector<std::string> parameters;
  parameters.reserve(inputs.size());
  for (const GraphInput& input : inputs) parameters.push_back(input.declaration + " " + input.name);
  std::vector<std::string> results;
  for (const Symbol& output : outputs) {
    const std::vector<std::string> sizes(output.shape.size(), "?");
    results.push_back(text_of(type_text(output.type, {}),
                              sizes.empty() ? "" : "[" + joined(sizes, ",") + "]", " ",
                              output.name));
  }
  std::string body;
  std::vector<std::string> functions;
  for (const Statement& statement : statements) {
    body += "  " + statement.text + "\n";
    for (const std::string& function : statement.functions) {
      if (std::ranges::count(functions, function) == 0) functions.push_back(function);
    }
  }
  return text_of(R"(<ir_version: 10, opset_import: ["" : )", opset, ", \"local\" : 1]>\nmain (",
                 joined(parameters), ") => (", joined(results), ") {\n", body, "}\n",
                 joined(functions, ""));
}

std::vector<std::byte> RandomGraph::bytes() const { return model_from_text(text()); }

NamedValues RandomGraph::feeds() const {
  NamedValues values;
  for (const GraphInput& input : inputs) values[input.name] = input.value;
  return values;
}

std::string RandomGraph::describe() const {
  std::string comments;
  for (const GraphInput& input : inputs) {
    comments += text_of("# ", input.name, " = ", type_text(input.value.type(), input.value.shape()),
                        " ", elements_text(input.value), "\n");
  }
  return comments + text();
}

RandomGraph shuffled(RandomGraph graph, uint64_t seed) {
  Dice(seed).shuffle(graph.statements);
  return graph;
}

RandomGraph shrink(RandomGraph graph, const std::function<bool(const RandomGraph&)>& fails) {
  while (true) {
    std::vector<RandomGraph> candidates = smaller_than(graph);
    const auto next = std::ranges::find_if(candidates, fails);
    if (next == candidates.end()) return graph;
    graph = std::move(*next);
  }
}

}  // namespace isonnx::testing
