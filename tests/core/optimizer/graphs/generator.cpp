#include "optimizer/graphs/generator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "backend/number_types.h"
#include "math/formats.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

bool is_of_kind(ElementType type, Kind kind) {
  if (kind == Kind::kFloat32) return type == kFloat32;
  if (kind == Kind::kFloat) return is_float(type);
  return kind == Kind::kAny || (type != kBool && bits_of(type) > 8);
}

}  // namespace

std::string names_of(const std::vector<Symbol>& symbols) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const Symbol& symbol : symbols) names.push_back(symbol.name.empty() ? "\"\"" : symbol.name);
  return joined(names);
}

RandomGraph random_graph(uint64_t seed) { return Generator(seed).generate(); }

Generator::Generator(uint64_t seed)
    : Dice(seed),
      special_percent_(one_of({0, 0, 1, 5, 30})),
      has_empty_inputs_(percent(4)),
      is_large_(percent(3)) {
  graph_.opset = one_of({12, 17, 21});
}

RandomGraph Generator::generate() && {
  std::vector<Symbol> results;
  for (int64_t count = between(2, 10); count > 0; --count) results.push_back(grow());
  for (const Symbol& result : results) {
    const auto mentions = std::ranges::count_if(graph_.statements, [&](const Statement& statement) {
      return std::ranges::count(names_in(statement.text), result.name) > 0;
    });
    if (&result == &results.back() || percent(mentions == 1 ? 90 : 10)) {
      graph_.outputs.push_back(result);
    }
  }
  // Now and then, a value in the middle of what would be fused.
  const Symbol extra = graph_.statements[below(std::ssize(graph_.statements))].outputs[0];
  if (percent(20) && std::ranges::count(graph_.outputs, extra.name, &Symbol::name) == 0) {
    graph_.outputs.push_back(extra);
  }
  return std::move(graph_);
}

Symbol Generator::grow() {
  const int64_t roll = below(100);
  if (depth_ < 2 && roll < 9) return roll < 4 ? branch() : roll < 6 ? loop() : call();
  if (roll < 13 && !graph_.statements.empty()) return repetition();
  const std::span<const Motif> motifs =
      roll < 17 ? decoder_motifs()
                : one_of({arithmetic_motifs(), shape_motifs(), network_motifs()});
  while (true) {
    const Motif& motif = motifs[below(std::ssize(motifs))];
    if (below(10) < motif.weight) return motif.add(*this);
  }
}

ElementType Generator::any_type(Kind kind) {
  while (true) {
    const ElementType type = percent(55) ? kFloat32
                                         : one_of({kFloat16, kFloat16, kFloat64, kFloat64, kInt32,
                                                   kInt64, kInt8, kUint8, kBool});
    if (is_of_kind(type, kind)) return type;
  }
}

Symbol Generator::pick(Kind kind, int64_t least_rank, int64_t most_rank) {
  std::vector<Symbol> fitting = visible_;
  std::erase_if(fitting, [&](const Symbol& x) {
    return !is_of_kind(x.type, kind) || x.rank() < least_rank || x.rank() > most_rank ||
           element_count(x.shape) > (is_large_ ? 40000 : 1500);
  });
  if (!fitting.empty() && percent(92)) {
    return percent(70) ? fitting.back() : fitting[below(std::ssize(fitting))];
  }
  Shape shape;
  for (int64_t rank = between(least_rank, std::min<int64_t>(most_rank, 4)); rank > 0; --rank) {
    const bool is_long =
        percent(is_large_ ? 80 : 10) && element_count(shape) < (is_large_ ? 1000 : 16);
    shape.push_back(has_empty_inputs_ && percent(25) ? 0 : between(1, is_long ? 40 : 5));
  }
  const ElementType type = any_type(kind);
  return percent(88) ? input(type, shape) : constant(type, shape);
}

double Generator::random_value(ElementType type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (type == kBool) return static_cast<double>(below(2));
  if (!percent(special_percent_)) {
    // Unlike a NaN, a zero does not hide what happens to the values around it.
    if (percent(3)) return -0.0;
    if (is_float(type)) return static_cast<double>(between(-3000, 3000)) / 1000;
    return static_cast<double>(between(type == kUint8 ? 0 : -100, 100));
  }
  if (!is_float(type)) return one_of({0.0, -1.0, 16777217.0, kInfinity, -kInfinity});
  const double subnormal = type == kFloat16 ? 3e-6 : type == kFloat32 ? 3e-41 : 3e-310;
  return one_of({std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 0.0, -0.0, -0.0,
                 subnormal, -subnormal, 60000.0, -3e38});
}

Tensor Generator::tensor_of(ElementType type, const Shape& shape,
                            const std::vector<double>& values) {
  Tensor tensor(type, shape);
  visit_number_type(type, [&]<class T>(T) {
    for (size_t i = 0; i < values.size(); ++i) tensor.data<T>()[i] = math::convert<T>(values[i]);
  });
  return tensor;
}

Tensor Generator::random_tensor(ElementType type, const Shape& shape) {
  std::vector<double> values(static_cast<size_t>(element_count(shape)));
  for (double& value : values) value = random_value(type);
  return tensor_of(type, shape, values);
}

Symbol Generator::input(ElementType type, const Shape& shape) {
  const Tensor value = random_tensor(type, shape);
  visible_.push_back(input(value, percent(4)));
  return visible_.back();
}

// A free dimension's name tells its size, for those who have only the model.
Symbol Generator::input(const Tensor& value, bool hides_shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : value.shape()) sizes.push_back(text_of(percent(25) ? "n" : "", size));
  std::string declaration = type_text(value.type(), {});
  if (hides_shape || !sizes.empty()) declaration += hides_shape ? "[]" : "[" + joined(sizes) + "]";
  graph_.inputs.push_back({new_name(), declaration, value});
  return {graph_.inputs.back().name, value.type(), value.shape()};
}

// The text syntax cannot spell subnormals, so those of float32 are narrowed from float64.
Symbol Generator::constant(ElementType type, const Shape& shape) {
  Tensor value = random_tensor(type, shape);
  const auto is_subnormal = [](auto number) { return std::fpclassify(number) == FP_SUBNORMAL; };
  if (type == kFloat64) std::ranges::replace_if(value.values<double>(), is_subnormal, 1e-300);
  if (type != kFloat32 || std::ranges::none_of(value.values<float>(), is_subnormal)) {
    return constant(value);
  }
  const std::span<float> narrow = value.values<float>();
  Symbol result = cast(constant(tensor_of(kFloat64, shape, {narrow.begin(), narrow.end()})), type);
  visible_.pop_back();
  return result;
}

Symbol Generator::constant(const Tensor& value) {
  Symbol result = node(text_of("Constant <value = ", type_text(value.type(), value.shape()), " ",
                               elements_text(value), ">"),
                       {}, value.type(), value.shape());
  visible_.pop_back();
  return result;
}

Symbol Generator::number(ElementType type, double value, const Shape& shape) {
  return constant(tensor_of(type, shape, std::vector<double>(element_count(shape), value)));
}

Symbol Generator::integers(std::span<const int64_t> values) {
  return constant(Tensor::copy_of({std::ssize(values)}, values));
}

Symbol Generator::weights(ElementType type, const Shape& shape) {
  return percent(85) ? constant(type, shape) : input(random_tensor(type, shape));
}

Symbol Generator::partner(const Symbol& x) {
  std::vector<Symbol> equals = visible_;
  std::erase_if(equals, [&](const Symbol& y) { return y.type != x.type || y.shape != x.shape; });
  if (!equals.empty() && percent(40)) return equals[below(std::ssize(equals))];
  Shape shape = x.shape.slice(percent(50) ? 0 : below(x.rank() + 1), x.shape.size());
  const int64_t ones = one_of({0, 50, 50, 100});
  for (int64_t& size : shape) size = percent(ones) ? 1 : size == 1 && percent(10) ? 3 : size;
  if (std::ssize(shape) == x.rank() && x.rank() < 5 && percent(6)) shape.insert(0, between(1, 2));
  return element_count(shape) < 200 && percent(60) ? constant(x.type, shape)
                                                   : input(random_tensor(x.type, shape));
}

std::vector<Symbol> Generator::node(const std::string& call, const std::vector<Symbol>& inputs,
                                    ElementType type, const std::vector<Shape>& shapes,
                                    std::vector<std::string> functions) {
  std::vector<Symbol> outputs;
  outputs.reserve(shapes.size());
  for (const Shape& shape : shapes) outputs.push_back({new_name(), type, shape});
  graph_.statements.push_back({text_of(names_of(outputs), " = ", call, " (", names_of(inputs), ")"),
                               outputs, std::move(functions)});
  visible_.insert(visible_.end(), outputs.begin(), outputs.end());
  return outputs;
}

Symbol Generator::node(const std::string& call, const std::vector<Symbol>& inputs, ElementType type,
                       const Shape& shape) {
  return node(call, inputs, type, std::vector<Shape>(1, shape), {})[0];
}

Symbol Generator::map(const std::string& call, const std::vector<Symbol>& inputs) {
  Shape shape;
  for (const Symbol& input : inputs) shape = broadcast_shapes(shape, input.shape);
  return node(call, inputs, inputs[0].type, shape);
}

Symbol Generator::cast(const Symbol& x, ElementType type) {
  return node(text_of("Cast <to = ", static_cast<int>(type), ">"), {x}, type, x.shape);
}

Symbol Generator::with_axes(const std::string& op_type, std::string attributes, int since,
                            const Symbol& x, const Axes& axes, const Shape& shape) {
  std::vector<Symbol> inputs{x};
  if (opset() >= since) {
    inputs.push_back(integers(axes));
  } else {
    attributes += text_of(attributes.empty() ? "" : ", ", "axes = ", axes);
  }
  return node(op_type + (attributes.empty() ? "" : " <" + attributes + ">"), inputs, x.type, shape);
}

}  // namespace isonnx::testing
