// Runs the nodes that have a formula one at a time, and the chains that the optimizer fuses.
#include <algorithm>
#include <string>
#include <vector>

#include "base/texts.h"
#include "ops/elementwise/formulas.h"
#include "ops/registry.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using Inputs = InlineVector<const Tensor*, kMaxProgramInputs>;

Shape broadcast_of_inputs(Context& context) {
  Shape shape = context.input_shape(0);
  for (size_t i = 1; i < context.input_count(); ++i) {
    if (context.has_input(i)) shape = broadcast_shapes(shape, context.input_shape(i));
  }
  return shape;
}

// The program's inputs are the node's, without those that are left out.
Program program_of(const Node& node) {
  const Formula& formula = operator_of(node).formula;
  ProgramBuilder builder(program_type_of(node));
  std::vector<Expression> inputs;
  size_t present = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    inputs.emplace_back(builder, ProgramBuilder::input(node.has_input(i) ? present++ : 0));
  }
  return builder.finish(formula.emit(node, inputs).term());
}

Operator broadcasting(const Program& program) {
  return [program](Context& context) {
    Inputs inputs;
    for (size_t i = 0; i < context.input_count(); ++i) {
      if (context.has_input(i)) inputs.push_back(&context.input(i));
    }
    run_program(context.kernels(), program, inputs,
                context.output_in_place(0, broadcast_of_inputs(context)));
  };
}

// Before opset 7, the second input's axes start at a given axis of the first.
Operator make_aligned(const Node& node) {
  const bool is_slope = node.is("PRelu");
  const int64_t axis = is_slope ? 1 : node.attribute<int64_t>("axis");
  return [program = program_of(node), axis, is_slope](Context& context) {
    const Tensor& a = context.input(0);
    Shape shape = context.input_shape(1);
    if (a.rank() > shape.size() && (!is_slope || shape.size() == 1)) {
      shape.resize(std::max(a.rank() - normalize_axis(axis, a.rank()), shape.size()), 1);
    }
    const Tensor b = context.input(1).reshaped(shape);
    run_program(context.kernels(), program, {&a, &b}, context.output(0, a.shape()));
  };
}

// More inputs than a program takes: the running result stays in the program's type.
Operator make_long_fold(const Node& node) {
  const ElementType type = program_type_of(node);
  const Opcode opcode =
      node.is("Max") ? Opcode::kMax : (node.is("Min") ? Opcode::kMin : Opcode::kAdd);
  const Program step = make_program<2>(type, [&](auto a, auto b) { return a.apply(opcode, b); });
  const auto count = static_cast<double>(node.inputs.size());
  const Program last =
      make_program<1>(type, [&](auto a) { return node.is("Mean") ? a / count : a; });
  return [step, last](Context& context) {
    Tensor result = context.scratch(step.type, broadcast_of_inputs(context));
    convert_into(context.kernels(), context.input(0), result);
    for (size_t i = 1; i < context.input_count(); ++i) {
      run_program(context.kernels(), step, {&result, &context.input(i)}, result);
    }
    run_program(context.kernels(), last, {&result}, context.output(0, result.shape()));
  };
}

template <typename T>
class BroadcastReader {
 public:
  BroadcastReader(const Tensor& tensor, const Shape& shape)
      : data_(tensor.data<T>()),
        shape_(shape),
        strides_(broadcast_strides(tensor.shape(), shape)) {}

  const T& operator[](int64_t index) const { return data_[offset_at(index, shape_, strides_)]; }

 private:
  const T* data_;
  Shape shape_;
  Strides strides_;
};

void equal_strings(Context& context) {
  Tensor& y = context.output(0, broadcast_of_inputs(context));
  const BroadcastReader<std::string> a(context.input(0), y.shape());
  const BroadcastReader<std::string> b(context.input(1), y.shape());
  Pace pace;
  for (int64_t i = 0; i < y.size(); ++i) {
    pace(8 + std::ssize(a[i]) / 16);
    y.data<bool>()[i] = a[i] == b[i];
  }
}

void select_strings(Context& context) {
  Tensor& y = context.output(0, broadcast_of_inputs(context));
  const BroadcastReader<bool> condition(context.input(0), y.shape());
  const BroadcastReader<std::string> yes(context.input(1), y.shape());
  const BroadcastReader<std::string> no(context.input(2), y.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    Texts::assign(y.data<std::string>()[i], condition[i] ? yes[i] : no[i]);
  }
}

// Selects real and imaginary parts as if they lay along one more axis.
Operator make_complex_where(ElementType part_type) {
  const Program program = make_program<3>(
      part_type, [](auto condition, auto yes, auto no) { return condition.select(yes, no); });
  return [program](Context& context) {
    const auto with_parts = [](const Tensor& tensor, ElementType type, int64_t parts) {
      Shape shape = tensor.shape();
      shape.push_back(parts);
      return Tensor(type, shape, tensor.storage(), tensor.location());
    };
    const Tensor condition = with_parts(context.input(0), ElementType::kBool, 1);
    const Tensor yes = with_parts(context.input(1), program.type, 2);
    const Tensor no = with_parts(context.input(2), program.type, 2);
    Tensor y = with_parts(context.output(0, broadcast_of_inputs(context)), program.type, 2);
    run_program(context.kernels(), program, {&condition, &yes, &no}, y);
  };
}

Operator make_fused(const Node& node) {
  return broadcasting(*node.attribute<std::shared_ptr<const Program>>("program"));
}

constexpr OperatorDef kOperators[] = {
    {.name = "Elementwise",
     .domain = kInternalDomain,
     .shape = broadcast_shape,
     .traits = kPortable,
     .make = make_fused},
};

}  // namespace

Operator make_elementwise(const Node& node) {
  using enum ElementType;
  if (node.input_type(0) == kString) return equal_strings;
  if (node.output_type(0) == kString) return select_strings;
  if (node.output_type(0) == kComplex64) return make_complex_where(kFloat32);
  if (node.output_type(0) == kComplex128) return make_complex_where(kFloat64);
  if (aligns_by_axis(node)) return make_aligned(node);
  if (node.inputs.size() > kMaxProgramInputs) return make_long_fold(node);
  return broadcasting(program_of(node));
}

OperatorTable fused_chain_operators() { return kOperators; }

}  // namespace isonnx
