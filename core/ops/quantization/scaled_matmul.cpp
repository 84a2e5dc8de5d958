// ONNX Runtime's integer products that scale their sums.
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/product_output.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// float32(sum) * (a_scale * b_scale) + bias
class Rescaler {
 public:
  Rescaler(const Node& node, size_t b_scale, size_t bias)
      : b_scale_(b_scale),
        bias_(bias),
        multiply_(make_program<2>(kFloat32, [](Expression a, Expression b) { return a * b; })),
        rescale_(make_program<3>(kFloat32, [&](Expression sum, Expression factor, Expression add) {
          return node.has_input(bias) ? sum * factor + add : sum * factor;
        })) {}

  void run(Context& context, const IntegerMatMul& product, const Tensor& a_scale) const {
    const MatMulPlan& plan = product.plan();
    const Tensor left = product.for_rows(a_scale, "a_scale");
    const Tensor right = product.for_columns(context.input(b_scale_), "b_scale");
    Tensor factor = context.scratch(kFloat32, broadcast_shapes(left.shape(), right.shape()));
    run_program(context.kernels(), multiply_, {&left, &right}, factor);
    InlineVector<const Tensor*, 2> operands{&factor};
    Tensor bias;
    if (context.has_input(bias_)) {
      expect_shape(context.input_shape(bias_), {plan.columns}, "the bias");
      bias = product.for_columns(context.input(bias_), "the bias");
      operands.push_back(&bias);
    }
    make_product_output(context, &rescale_, operands,
                        {kInt32, plan.output_shape, plan.has_column_axis},
                        [&](Tensor& result, const Epilogue& epilogue) {
                          product.run(context.kernels(), result, epilogue);
                        });
  }

 private:
  size_t b_scale_;
  size_t bias_;
  Program multiply_;
  Program rescale_;
};

Operator make_integer_to_float(const Node& node) {
  return [b = WeightInput(node, 1), rescaler = Rescaler(node, 3, 6)](Context& context) {
    const IntegerMatMul product(context, context.input(0), optional_input(context, 4), b,
                                optional_input(context, 5));
    rescaler.run(context, product, context.input(2));
  };
}

Operator make_dynamic_matmul(const Node& node) {
  return [b = WeightInput(node, 1), quantizer = DynamicQuantizer(),
          rescaler = Rescaler(node, 2, 4)](Context& context) {
    const DynamicQuantizer::Result a = quantizer.run(context, context.input(0));
    const IntegerMatMul product(context, a.values, &a.zero_point, b, optional_input(context, 3));
    rescaler.run(context, product, a.scale);
  };
}

std::optional<Tensor> pack_qgemm(const Node& node, size_t input, Kernels& /*host*/,
                                 const WeightLayout& /*layout*/) {
  const Tensor& b = *node.constant_input(input);
  if (input != 3 || b.rank() != 2 || b.size() == 0) return std::nullopt;
  return pack_word_panels(b, node.flag("transB"));
}

Tensor scalar_or(Context& context, size_t index, double fallback, std::string_view what) {
  if (context.has_input(index)) return as_scalar(context.input(index), what);
  Tensor scalar = context.scratch(kFloat32, {});
  fill(context.kernels(), scalar, fallback);
  return scalar;
}

Operator make_qgemm(const Node& node) {
  if (node.has_input(7) != is_integer(node.output_type(0)) ||
      node.has_input(7) != node.has_input(8)) {
    fail(ErrorCode::kInvalidModel, "y_scale and an integer y_zero_point must be given together");
  }
  const Program times_alpha = make_program<1>(
      kFloat32, [&](Expression scale) { return scale * node.attribute<float>("alpha"); });
  return [times_alpha, b = WeightInput(node, 3), a_axes = transposition_for(node, "transA"),
          b_axes = transposition_for(node, "transB"),
          requantizer = Requantizer(node.output_type(0), node.has_input(6))](Context& context) {
    expect_rank(context.input_shape(0), 2, "A");
    expect_rank(b.shape(context), 2, "B");
    const IntegerMatMul product(context, context.input(0), &context.input(2), b, &context.input(5),
                                a_axes, b_axes);
    const Tensor given_scale = as_scalar(context.input(1), "a_scale");
    Tensor a_scale = context.scratch(kFloat32, {});
    run_program(context.kernels(), times_alpha, {&given_scale}, a_scale);
    requantizer.finish(context,
                       {a_scale, product.for_columns(context.input(4), "b_scale"),
                        scalar_or(context, 7, 1, "y_scale"),
                        scalar_or(context, 8, 0, "y_zero_point"), optional_input(context, 6)},
                       {kInt32, product.plan().output_shape},
                       [&](Tensor& result, const Epilogue& epilogue) {
                         product.run(context.kernels(), result, epilogue);
                       });
  };
}

constexpr VendorSchema kDynamicMatMul{
    .inputs = "A:float B:Q b_scale:float b_zero_point:Q? bias:float?",
    .outputs = "Y:float",
    .types = "Q=int8,uint8",
};

constexpr VendorSchema kIntegerToFloat{
    .inputs = "A:QA B:QB a_scale:T b_scale:T a_zero_point:QA? b_zero_point:QB? bias:T?",
    .outputs = "Y:T",
    .types = "QA=int8,uint8 QB=int8,uint8 T=float,float16",
};

constexpr VendorSchema kQGemm{
    .inputs =
        "A:QA a_scale:float a_zero_point:QA B:QB b_scale:float b_zero_point:QB C:int32? "
        "y_scale:float? y_zero_point:T?",
    .outputs = "Y:T",
    .attributes = "alpha:float=1 transA:int=0 transB:int=0",
    .types = "QA=int8,uint8 QB=int8,uint8 T=float,int8,uint8",
    .unbound_output = ElementType::kFloat32,
};

constexpr OperatorDef kOperators[] = {
    {.name = "DynamicQuantizeMatMul",
     .domain = kMicrosoftDomain,
     .schema = &kDynamicMatMul,
     .shape = product_shape<1>,
     .traits = kPortable,
     .mixes_rows = always,
     .pack = pack_byte_matrix<1>,
     .make = make_dynamic_matmul},
    {.name = "MatMulIntegerToFloat",
     .domain = kMicrosoftDomain,
     .schema = &kIntegerToFloat,
     .shape = product_shape<1>,
     .traits = kPortable | kWidensHalves,
     .pack = pack_byte_matrix<1>,
     .make = make_integer_to_float},
    {.name = "QGemm",
     .domain = kMicrosoftDomain,
     .schema = &kQGemm,
     .shape = gemm_shape<3>,
     .traits = kPortable,
     .pack = pack_qgemm,
     .make = make_qgemm},
};

}  // namespace

OperatorTable scaled_matmul_operators() { return kOperators; }

}  // namespace isonnx
