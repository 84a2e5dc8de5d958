// Subgraphs, functions and repeated nodes.
#include <algorithm>
#include <utility>

#include "optimizer/graphs/generator.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

std::string declared(const Symbol& symbol) {
  return type_text(symbol.type, {}) + "[] " + symbol.name;
}

}  // namespace

Generator::Body Generator::nested(const std::function<void()>& build) {
  std::vector<Statement> outer = std::exchange(graph_.statements, {});
  std::vector<Symbol> visible = visible_;
  ++depth_;
  build();
  --depth_;
  visible_ = std::move(visible);
  Body body;
  for (const Statement& statement : std::exchange(graph_.statements, std::move(outer))) {
    body.text += "\n      " + statement.text;
    std::ranges::copy(statement.functions, std::back_inserter(body.functions));
  }
  return body;
}

Symbol Generator::branch() {
  bool is_taken = percent(50);
  Symbol condition;
  if (percent(40)) {
    const Symbol x = pick(Kind::kAny, 1);
    const Symbol sizes = node("Shape", {x}, kInt64, {x.rank()});
    const Symbol last = node("Gather", {sizes, number(kInt64, -1)}, kInt64, {});
    const auto guess = static_cast<double>(x.shape.back() + (is_taken ? 0 : 1));
    condition = node("Equal", {last, number(kInt64, guess)}, kBool, {});
    visible_.resize(visible_.size() - 3);
  } else {
    const Tensor value = Tensor::copy_of<bool>({}, {is_taken});
    condition = percent(40) ? constant(value) : input(value);
  }
  std::vector<Symbol> results;
  std::vector<std::string> branches;
  std::vector<std::string> functions;
  for (const char* key : {"then_branch", "else_branch"}) {
    const Body body = nested([&] {
      const Symbol result = percent(15) ? map("Identity", {pick(Kind::kAny)}) : grow();
      const bool fits = results.empty() || results[0].type == result.type;
      results.push_back(fits ? result : cast(result, results[0].type));
    });
    branches.push_back(
        text_of(key, " = g () => (", declared(results.back()), ") {", body.text, "}"));
    std::ranges::copy(body.functions, std::back_inserter(functions));
  }
  const Symbol& result = results[is_taken ? 0 : 1];
  return node("If <" + joined(branches) + ">", {condition}, result.type,
              std::vector<Shape>(1, result.shape), functions)[0];
}

Symbol Generator::loop() {
  const Symbol start = pick(Kind::kFloat, 0, 4);
  const Symbol counter{new_name(), kInt64, {}};
  const Symbol going{new_name(), kBool, {}};
  const Symbol state{new_name(), start.type, start.shape};
  std::vector<Symbol> results;
  const Body body = nested([&] {
    visible_.push_back(state);
    const Symbol side = grow();
    results = {map("Identity", {going}),
               activation(*this, map("Add", {state, cast(counter, state.type)})),
               cast(side, state.type)};
  });
  const int64_t trips = between(1, 3);
  Shape stacked = results[2].shape;
  stacked.insert(0, trips);
  const std::string call =
      text_of("Loop <body = g (int64 ", counter.name, ", bool ", going.name, ", ", declared(state),
              ") => (bool ", results[0].name, ", ", declared(results[1]), ", ",
              declared(results[2]), ") {", body.text, "}>");
  return node(call, {number(kInt64, static_cast<double>(trips)), number(kBool, 1), start},
              start.type, {start.shape, stacked}, body.functions)[1];
}

Symbol Generator::call() {
  Symbol result;
  Body body = nested([&] {
    grow();
    result = grow();
  });
  std::vector<Symbol> arguments;
  for (const std::string& name : names_in(body.text)) {
    if (std::ranges::count(visible_, name, &Symbol::name) > 0 ||
        std::ranges::count(graph_.inputs, name, &GraphInput::name) > 0) {
      arguments.push_back({name, kUndefined, {}});
    }
  }
  const std::string name = text_of("F", names_++);
  body.functions.push_back(text_of(R"(<domain: "local", opset_import: ["" : )", opset(),
                                   ", \"local\" : 1]>\n", name, " (", names_of(arguments), ") => (",
                                   result.name, ") {", body.text, "\n}\n"));
  return node("local." + name, arguments, result.type, std::vector<Shape>(1, result.shape),
              body.functions)[0];
}

// An earlier node once more.
Symbol Generator::repetition() {
  Statement copy = graph_.statements[below(std::ssize(graph_.statements))];
  if (copy.outputs.size() > 1 || copy.text.find('\n') != std::string::npos) return grow();
  Symbol& output = copy.outputs[0];
  const size_t length = output.name.size();
  output.name = new_name();
  graph_.statements.push_back(
      {copy.text.replace(0, length, output.name), copy.outputs, copy.functions});
  visible_.push_back(output);
  return output;
}

}  // namespace isonnx::testing
