#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/shapes.h"
#include "optimizer/graphs/random_graph.h"
#include "support/dice.h"

namespace isonnx::testing {

// Which element types a node takes.
enum class Kind : uint8_t { kAny, kNumber, kFloat, kFloat32 };

// Grows a graph, and follows the shapes so that almost every node can run.
class Generator : public Dice {
 public:
  explicit Generator(uint64_t seed);

  RandomGraph generate() &&;

  int opset() const { return graph_.opset; }
  ElementType any_type(Kind kind);
  // Counted from the front or from the end.
  int64_t spelled(int64_t axis, int64_t rank) { return percent(30) ? axis - rank : axis; }

  // Mostly a recent value, or else a new one.
  Symbol pick(Kind kind, int64_t least_rank = 0, int64_t most_rank = 5);
  Symbol input(ElementType type, const Shape& shape);
  Symbol input(const Tensor& value, bool hides_shape = false);
  Symbol constant(ElementType type, const Shape& shape);
  Symbol constant(const Tensor& value);
  Symbol number(ElementType type, double value, const Shape& shape = {});
  Symbol integers(std::span<const int64_t> values);
  // Mostly a constant.
  Symbol weights(ElementType type, const Shape& shape);
  // A value of x's type that broadcasts with it, and may enlarge it.
  Symbol partner(const Symbol& x);

  // `call` is the operator with its attributes.
  Symbol node(const std::string& call, const std::vector<Symbol>& inputs, ElementType type,
              const Shape& shape);
  std::vector<Symbol> node(const std::string& call, const std::vector<Symbol>& inputs,
                           ElementType type, const std::vector<Shape>& shapes,
                           std::vector<std::string> functions);
  // The result has the first input's type, and the shape to which all broadcast.
  Symbol map(const std::string& call, const std::vector<Symbol>& inputs);
  Symbol cast(const Symbol& x, ElementType type);
  // `axes` is an attribute before opset `since`, and an input from then on.
  Symbol with_axes(const std::string& op_type, std::string attributes, int since, const Symbol& x,
                   const Axes& axes, const Shape& shape);

 private:
  // The nodes of a subgraph or function.
  struct Body {
    std::string text;
    std::vector<std::string> functions;
  };

  Tensor random_tensor(ElementType type, const Shape& shape);
  Tensor tensor_of(ElementType type, const Shape& shape, const std::vector<double>& values);
  double random_value(ElementType type);
  std::string new_name() { return text_of("v", names_++); }
  Symbol grow();
  Body nested(const std::function<void()>& build);
  Symbol branch();
  Symbol loop();
  Symbol call();
  Symbol repetition();

  RandomGraph graph_;
  std::vector<Symbol> visible_;
  int64_t names_ = 0;
  int64_t special_percent_;
  bool has_empty_inputs_;
  bool is_large_;  // Enough for several tiles and threads.
  int depth_ = 0;
};

// Each adds a few nodes, and returns the last one's output.
struct Motif {
  int weight;
  Symbol (*add)(Generator&);
};
std::span<const Motif> arithmetic_motifs();
std::span<const Motif> shape_motifs();
std::span<const Motif> network_motifs();
std::span<const Motif> decoder_motifs();

std::string names_of(const std::vector<Symbol>& symbols);
Symbol activation(Generator& g, const Symbol& x);
Symbol transposed(Generator& g, const Symbol& x, const Axes& permutation);

}  // namespace isonnx::testing
