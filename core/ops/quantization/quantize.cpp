#include "ops/quantization/quantize.h"

#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// Which scale and zero point, inputs 1 and 2, go with each element of input 0.
class Granularity {
 public:
  explicit Granularity(const Node& node)
      : axis_(node.attribute_or<int64_t>("axis", 1)),
        block_(node.attribute_or<int64_t>("block_size", 0)),
        is_per_tensor_(node.flag("per_tensor")) {
    if (block_ < 0) fail(ErrorCode::kInvalidModel, "block_size is negative: ", block_);
  }

  void run(Context& context, const Program& program) const {
    if (is_per_tensor_) as_scalar(context.input(1), "a scale");
    if (is_per_tensor_ && context.has_input(2)) as_scalar(context.input(2), "a zero point");
    const Tensor& x = context.input(0);
    const Walk walk = walk_for(x.shape(), context.input_shape(1));
    if (context.has_input(2) && (context.input(1).size() != 1 || context.input(2).size() != 1)) {
      expect_shape(context.input_shape(2), context.input_shape(1), "the zero point");
    }
    Tensor& y = context.output(0, x.shape());
    if (y.size() == 0) return;

    const Shape shape =
        walk.length == 0 ? walk.shape : Shape{walk.shape[0], walk.length, walk.shape[3]};
    ElementwiseProblem problem{
        &program, shape, {{x.data(), x.type(), dense_strides(shape)}}, y.data(), y.type()};
    Tensor spread[2];
    for (size_t index = 1; index <= 2 && context.has_input(index); ++index) {
      const Tensor& parameter = context.input(index);
      if (walk.length == 0) {
        problem.inputs.push_back({parameter.data(), parameter.type(), walk.strides});
        continue;
      }
      Tensor& copy = spread[index - 1] = context.scratch(parameter.type(), walk.shape);
      const Strides dense = dense_strides(walk.shape);
      context.kernels().copy(
          {copy.type(), walk.shape, parameter.data(), walk.strides, copy.data(), dense});
      problem.inputs.push_back({copy.data(), copy.type(), {dense[0], dense[2], 1}});
    }
    context.kernels().elementwise(problem);
  }

 private:
  struct Walk {
    Shape shape;
    Strides strides;     // The parameters'.
    int64_t length = 0;  // Of the axis, if its last block is short.
  };

  Walk walk_for(const Shape& x, const Shape& scale) const {
    if (element_count(scale) == 1 && (block_ == 0 || scale.size() <= 1)) {
      return {{element_count(x)}, {0}};
    }
    const auto [outer, length, inner] = split_at_axis(x, axis_);
    if (block_ == 0) {
      expect_shape(scale, {length}, "the scale");
      return {{outer, length, inner}, {0, 1, 0}};
    }
    const int64_t block = std::clamp<int64_t>(length, 1, block_);
    const int64_t blocks = divide_up(length, block);
    Shape expected = x;
    expected[normalize_axis(axis_, x.size())] = blocks;
    expect_shape(scale, expected, "the scale");
    return {{outer, blocks, block, inner},
            {blocks * inner, inner, 0, 1},
            length % block == 0 ? 0 : length};
  }

  int64_t axis_;
  int64_t block_;
  bool is_per_tensor_;  // The node is a step of an operator that allows nothing else.
};

ElementType division_type(const Node& node) {
  const auto precision = node.attribute_or<int64_t>("precision", 0);
  if (precision == 0) return node.input_type(1);
  for (const ElementType type : {kFloat32, kFloat64, kFloat16, kBFloat16}) {
    if (precision == static_cast<int64_t>(type)) return type;
  }
  fail(ErrorCode::kUnsupported, "cannot divide with a precision of type number ", precision);
}

Operator make_quantize(const Node& node) {
  const ElementType precision = division_type(node);
  const auto narrowed = [precision](Expression x) {
    if (precision == kFloat16) return x.apply(Opcode::kRoundToFloat16);
    return precision == kBFloat16 ? x.apply(Opcode::kRoundToBFloat16) : x;
  };
  Program program =
      make_program<3>(precision == kFloat64 ? kFloat64 : kFloat32,
                      [&](Expression x, Expression scale, Expression zero_point) {
                        if (node.input_type(0) != precision) x = narrowed(x);
                        if (node.input_type(1) != precision) scale = narrowed(scale);
                        return finish_quantizing(narrowed(x / scale),
                                                 node.has_input(2) ? zero_point : x.constant(-0.0),
                                                 node.output_type(0));
                      });
  program.narrowing.saturate = node.attribute_or<int64_t>("saturate", 1) != 0;
  return [program, granularity = Granularity(node)](Context& context) {
    granularity.run(context, program);
  };
}

Operator make_dequantize(const Node& node) {
  const Program program =
      make_program<3>(kFloat32, [&](Expression x, Expression scale, Expression zero_point) {
        return (node.has_input(2) ? x - zero_point : x) * scale;
      });
  return [program, granularity = Granularity(node)](Context& context) {
    granularity.run(context, program);
  };
}

// The formulas let nodes with one scale for the whole tensor join a chain, where codes are floats.
Expression saturated(Expression x, ElementType type) {
  const int values = 1 << bits_of(type);
  const int lowest = is_signed_integer(type) ? -values / 2 : 0;
  return x.apply(Opcode::kMax, lowest).apply(Opcode::kMin, lowest + values - 1);
}

Expression quantize(const Node& node, Formula::Inputs x) {
  const Expression rounded = (x[0] / x[1]).apply(Opcode::kRoundNumber);
  // Adding 0 leaves no -0, which no integer is.
  return saturated(node.has_input(2) ? rounded + x[2] : rounded + 0.0, node.output_type(0));
}

Expression dequantize(const Node& node, Formula::Inputs x) {
  return (node.has_input(2) ? x[0] - x[2] : x[0]) * x[1];
}

template <bool kQuantizes>
bool has_one_scale(const Node& node, Analysis& analysis) {
  const ElementType codes = kQuantizes ? node.output_type(0) : node.input_type(0);
  const ElementType reals = kQuantizes ? node.input_type(0) : node.output_type(0);
  const Sizes* x = analysis.input_shape(node, 0);
  const auto is_single = [&](size_t input) {
    const Sizes* shape = analysis.input_shape(node, input);
    return shape != nullptr && (shape->empty() || (*shape == Sizes{{1}} && x && !x->empty()));
  };
  return is_integer(codes) && bits_of(codes) <= 16 && reals == kFloat32 &&
         node.input_type(1) == kFloat32 && !node.flag("precision") && !node.flag("block_size") &&
         is_single(1) && (!node.has_input(2) || is_single(2));
}

constexpr Formula kQuantizing{Formula::Kind::kChoice, quantize, 1, has_one_scale<true>};
constexpr Formula kDequantizing{Formula::Kind::kReal, dequantize, 1, has_one_scale<false>};

Operator make_dynamic_quantize(const Node& /*node*/) {
  return [quantizer = DynamicQuantizer()](Context& context) {
    auto [values, scale, zero_point] = quantizer.run(context, context.input(0));
    context.set_output(0, std::move(values));
    context.set_output(1, std::move(scale));
    context.set_output(2, std::move(zero_point));
  };
}

std::optional<Axes> parameter_axes(const Node& node, size_t rank, Analysis& analysis) {
  const Sizes* scale = analysis.input_shape(node, 1);
  if (scale == nullptr || scale->size() > 1 || node.flag("block_size")) return std::nullopt;
  const auto axis = node.attribute_or<int64_t>("axis", 1);
  return scale->empty() ? Axes() : valid_axes({&axis, 1}, rank);
}

constexpr AxisMap kParameterAxes{AxisMap::Kind::kAlong, "axis", parameter_axes};

MaybeSizes dynamic_quantize_shapes(Inference& at) {
  for (const size_t parameter : {1, 2}) at.set_shape(parameter, Sizes());
  return same_shape_as<0>(at);
}

constexpr VendorSchema kQuantize{
    .inputs = "x:T y_scale:T y_zero_point:Q?",
    .outputs = "y:Q",
    .attributes = "axis:int?",
    .types = "T=float,float16 Q=int16,uint16,int4,uint4,int8,uint8",
    .unbound_output = ElementType::kUint8,
};

constexpr VendorSchema kDequantize{
    .inputs = "x:Q x_scale:T x_zero_point:Q?",
    .outputs = "y:T",
    .attributes = "axis:int?",
    .types = "T=float,float16 Q=int32,int16,uint16,int4,uint4,int8,uint8",
};

constexpr OperatorDef kOperators[] = {
    {.name = "QuantizeLinear",
     .shape = same_shape_as<0>,
     .axes = kParameterAxes,
     .traits = kPortable,
     .formula = kQuantizing,
     .make = make_quantize},
    {.name = "DequantizeLinear",
     .shape = same_shape_as<0>,
     .axes = kParameterAxes,
     .traits = kPortable,
     .formula = kDequantizing,
     .make = make_dequantize},
    {.name = "DynamicQuantizeLinear",
     .shape = dynamic_quantize_shapes,
     .traits = kPortable,
     .mixes_rows = always,
     .make = make_dynamic_quantize},
    {.name = "QuantizeLinear",
     .domain = kMicrosoftDomain,
     .schema = &kQuantize,
     .shape = same_shape_as<0>,
     .axes = kParameterAxes,
     .traits = kPortable,
     .formula = kQuantizing,
     .make = make_quantize},
    {.name = "DequantizeLinear",
     .domain = kMicrosoftDomain,
     .schema = &kDequantize,
     .shape = same_shape_as<0>,
     .axes = kParameterAxes,
     .traits = kPortable,
     .formula = kDequantizing,
     .make = make_dequantize},
};

}  // namespace

Expression finish_quantizing(Expression scaled, Expression zero_point, ElementType type) {
  if (!is_integer(type)) return scaled + zero_point;
  const Expression shifted = scaled.apply(Opcode::kRoundNumber) + zero_point;
  // Conversions to the narrowest types wrap.
  return bits_of(type) >= 8 ? shifted : saturated(shifted, type);
}

Requantizer::Requantizer(ElementType output_type, bool has_bias)
    : find_factor_(make_program<3>(
          kFloat32, [](Expression a, Expression b, Expression y) { return a * b / y; })),
      quantize_(make_program<4>(kFloat32, [=](Expression sum, Expression factor,
                                              Expression zero_point, Expression bias) {
        return finish_quantizing((has_bias ? sum + bias : sum) * factor, zero_point, output_type);
      })) {}

Requantizer::Operands Requantizer::operands(Context& context, const Parameters& parameters) const {
  const auto& [a_scale, b_scale, y_scale, y_zero_point, bias] = parameters;
  Tensor factor = context.scratch(kFloat32, broadcast_shapes(a_scale.shape(), b_scale.shape()));
  run_program(context.kernels(), find_factor_, {&a_scale, &b_scale, &y_scale}, factor);
  const Tensor zero_point = converted(context, y_zero_point, kFloat32);
  // Without a bias, the program does not read the third.
  return {factor, zero_point, bias != nullptr ? converted(context, *bias, kFloat32) : zero_point};
}

void Requantizer::finish(Context& context, const Parameters& parameters, const ProductResult& sums,
                         ProductWork multiply) const {
  const auto [factor, zero_point, bias] = operands(context, parameters);
  broadcast_strides(bias.shape(), sums.shape);  // Throws unless it fits.
  const Tensor* const all[] = {&factor, &zero_point, &bias};
  make_product_output(context, &quantize_, all, sums, multiply);
}

DynamicQuantizer::DynamicQuantizer()
    : find_scale_(make_program<2>(kFloat32,
                                  [](Expression least, Expression greatest) {
                                    const Expression low = least.apply(Opcode::kMin, 0.0);
                                    const Expression range =
                                        greatest.apply(Opcode::kMax, 0.0) - low;
                                    const Expression scale = range / 255.0;
                                    return scale.select(scale, scale.constant(1));
                                  })),
      find_zero_point_(
          make_program<2>(kFloat32,
                          [](Expression least, Expression scale) {
                            const Expression low = least.apply(Opcode::kMin, 0.0);
                            return (low / scale).apply(Opcode::kNeg).apply(Opcode::kRound);
                          })),
      quantize_(
          make_program<3>(kFloat32, [](Expression x, Expression scale, Expression zero_point) {
            // A quotient is NaN only where the zero point is 0, which NaN converts to as well.
            return (x / scale).apply(Opcode::kRound) + zero_point;
          })) {}

DynamicQuantizer::Result DynamicQuantizer::run(Context& context, const Tensor& x) const {
  Result result{context.scratch(kUint8, x.shape()), context.scratch(kFloat32, {}),
                context.scratch(kUint8, {})};
  auto& [values, scale, zero_point] = result;
  Kernels& kernels = context.kernels();
  Tensor least = context.scratch(kFloat32, {});
  Tensor greatest = context.scratch(kFloat32, {});
  kernels.reduce({Reduction::kMin, kFloat32, {1, x.size(), 1}, x.data(), least.data()});
  kernels.reduce({Reduction::kMax, kFloat32, {1, x.size(), 1}, x.data(), greatest.data()});
  run_program(kernels, find_scale_, {&least, &greatest}, scale);
  run_program(kernels, find_zero_point_, {&least, &scale}, zero_point);
  run_program(kernels, quantize_, {&x, &scale, &zero_point}, values);
  return result;
}

OperatorTable quantize_operators() { return kOperators; }

}  // namespace isonnx
