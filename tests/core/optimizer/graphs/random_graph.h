#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "isonnx/session.h"

// Seeded random models in ONNX's text syntax. A seed gives the same model on every target.
namespace isonnx::testing {

// A value of the model, with the shape that it has for the graph's inputs. Names read "v12".
struct Symbol {
  std::string name;
  ElementType type;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
};

struct Statement {
  std::string text;
  std::vector<Symbol> outputs;
  std::vector<std::string> functions;  // The definitions that it needs.
};

struct GraphInput {
  std::string name;
  std::string declaration;
  Tensor value;
};

struct RandomGraph {
  int opset = 0;
  std::vector<GraphInput> inputs;
  std::vector<Statement> statements;
  std::vector<Symbol> outputs;

  std::string text() const;
  std::vector<std::byte> bytes() const;
  NamedValues feeds() const;
  // The inputs' values as comments, and then the text.
  std::string describe() const;
};

// A few of these fail when they run, as when they take the ArgMax of nothing.
RandomGraph random_graph(uint64_t seed);
// The same nodes, listed in any order.
RandomGraph shuffled(RandomGraph graph, uint64_t seed);
// A small graph that still `fails`, as this one does.
RandomGraph shrink(RandomGraph graph, const std::function<bool(const RandomGraph&)>& fails);

// The names of the values that a text mentions, each once.
std::vector<std::string> names_in(const std::string& text);
std::string joined(std::span<const std::string> parts, const char* separator = ", ");
// "float[2,3]"
std::string type_text(ElementType type, const Shape& shape);
// "{1, -0, nan}", with the bits of float16 elements.
std::string elements_text(const Tensor& tensor);

}  // namespace isonnx::testing
