#include "ops/quantization/integer_matmul.h"

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/products/product_output.h"
#include "ops/quantization/quantize.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

using enum ElementType;

// In the form [..., rows, 1] or [..., 1, columns].
Shape as_matrices(const Tensor& parameter, bool by_row) {
  if (parameter.size() == 1) return {1, 1};
  if (parameter.rank() > 1) return parameter.shape();
  return by_row ? Shape{parameter.size(), 1} : Shape{1, parameter.size()};
}

// With an epilogue, the sums become float32.
size_t first_operand(const Node& /*node*/) { return 4; }

Operator make_matmul_integer(const Node& node) {
  return [b = WeightInput(node, 1),
          output = ProductOutput(node, first_operand(node))](Context& context) {
    const IntegerMatMul product(context, context.input(0), optional_input(context, 2), b,
                                optional_input(context, 3));
    output.make(context, {kInt32, product.plan().output_shape, product.plan().has_column_axis},
                [&](Tensor& result, const Epilogue& epilogue) {
                  product.run(context.kernels(), result, epilogue);
                });
  };
}

// The 8-bit float types chain in float32.
void multiply_as_floats(Context& context, const Program& subtract, const MatMulPlan& bytes,
                        Tensor& sums) {
  const auto centered = [&](size_t values, size_t zero_points, bool by_row) {
    const Tensor& x = context.input(values);
    const Tensor& given = context.input(zero_points);
    const Tensor zero = given.reshaped(given.size() == 1 ? Shape{} : as_matrices(given, by_row));
    Tensor result = context.scratch(kFloat32, x.shape());
    run_program(context.kernels(), subtract, {&x, &zero}, result);
    return result;
  };
  const Tensor a = centered(0, 2, true);
  const Tensor b = centered(3, 5, false);
  GemmProblem problem{kFloat32,    bytes.batch, bytes.rows, bytes.columns,
                      bytes.depth, bytes.a,     bytes.b};
  problem.a.data = a.data();
  problem.b.data = b.data();
  problem.output = sums.data();
  context.kernels().gemm(problem);
}

bool multiplies_integers(const Node& node) {
  return is_integer(node.input_type(2)) && is_integer(node.input_type(5));
}

std::optional<Tensor> pack_qlinear_matmul(const Node& node, size_t input, Kernels& host,
                                          const WeightLayout& layout) {
  return multiplies_integers(node) ? pack_byte_matrix<3>(node, input, host, layout) : std::nullopt;
}

Operator make_qlinear_matmul(const Node& node) {
  const Program subtract =
      make_program<2>(kFloat32, [](Expression x, Expression zero) { return x - zero; });
  return [subtract, b = WeightInput(node, 3), are_integers = multiplies_integers(node),
          requantizer = Requantizer(node.output_type(0), false)](Context& context) {
    const IntegerMatMul product(context, context.input(0), &context.input(2), b, &context.input(5));
    const Shape& shape = product.plan().output_shape;
    const Requantizer::Parameters parameters{product.for_rows(context.input(1), "a_scale"),
                                             product.for_columns(context.input(4), "b_scale"),
                                             as_scalar(context.input(6), "y_scale"),
                                             as_scalar(context.input(7), "y_zero_point")};
    requantizer.finish(
        context, parameters,
        {are_integers ? kInt32 : kFloat32, shape, product.plan().has_column_axis, are_integers},
        [&](Tensor& result, const Epilogue& epilogue) {
          if (are_integers) return product.run(context.kernels(), result, epilogue);
          multiply_as_floats(context, subtract, product.plan(), result);
        });
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "MatMulInteger",
     .shape = product_shape<1>,
     .traits = kPortable,
     .epilogue_input = first_operand,
     .pack = pack_byte_matrix<1>,
     .make = make_matmul_integer},
    {.name = "QLinearMatMul",
     .shape = product_shape<3>,
     .traits = kPortable,
     .pack = pack_qlinear_matmul,
     .make = make_qlinear_matmul},
};

}  // namespace

IntegerMatMul::IntegerMatMul(Context& context, const Tensor& a, const Tensor* a_zero_point,
                             const WeightInput& b, const Tensor* b_zero_point, const Axes& a_axes,
                             const Axes& b_axes)
    : plan_({a.data(), a.shape(), a_axes}, {b.tensor(context).data(), b.shape(context), b_axes}) {
  const Matrices a_zeros = zero_points(a_zero_point, true);
  const Matrices b_zeros = zero_points(b_zero_point, false);
  MatMulPlan stacked = plan_;
  if ((a_zero_point == nullptr || a_zero_point->size() == 1) &&
      (b_zero_point == nullptr || b_zero_point->rank() <= 2)) {
    stacked.stack_rows();
  }
  problem_ = {.batch = stacked.batch,
              .rows = stacked.rows,
              .columns = stacked.columns,
              .depth = stacked.depth,
              .a = {a.type(), stacked.a, a_zeros},
              .b = {b.type(), stacked.b, b_zeros},
              .b_is_packed = b.is_packed()};
  problem_.a.zero_points.batch_strides.resize(stacked.batch.size());
  problem_.b.zero_points.batch_strides.resize(stacked.batch.size());
}

Strides IntegerMatMul::strides_of(const Tensor& parameter, bool by_row,
                                  std::string_view what) const {
  Shape whole = plan_.batch;
  whole.push_back(by_row ? plan_.rows : 1);
  whole.push_back(by_row ? 1 : plan_.columns);
  try {
    return broadcast_strides(as_matrices(parameter, by_row), whole);
  } catch (const Error&) {
    rethrow_at(what);
  }
}

Matrices IntegerMatMul::zero_points(const Tensor* zero_point, bool by_row) const {
  const size_t rank = plan_.batch.size();
  if (zero_point == nullptr) return {nullptr, 0, 0, Strides(rank, 0)};
  const Strides strides = strides_of(*zero_point, by_row, by_row ? "a_zero_point" : "b_zero_point");
  return {zero_point->data(), strides[rank], strides[rank + 1], strides.slice(0, rank)};
}

Tensor IntegerMatMul::for_output(const Tensor& parameter, bool by_row,
                                 std::string_view what) const {
  strides_of(parameter, by_row, what);
  Shape shape = as_matrices(parameter, by_row);
  if (!plan_.has_row_axis) shape.erase(shape.size() - 2);
  if (!plan_.has_column_axis) shape.pop_back();
  return parameter.reshaped(shape);
}

Tensor IntegerMatMul::for_rows(const Tensor& parameter, std::string_view what) const {
  return for_output(parameter, true, what);
}

Tensor IntegerMatMul::for_columns(const Tensor& parameter, std::string_view what) const {
  return for_output(parameter, false, what);
}

void IntegerMatMul::run(Kernels& kernels, Tensor& result, const Epilogue& epilogue) const {
  IntegerGemmProblem problem = problem_;
  problem.output = result.data();
  problem.epilogue = epilogue;
  if (epilogue.program != nullptr) problem.epilogue_type = result.type();
  kernels.integer_gemm(problem);
}

OperatorTable integer_matmul_operators() { return kOperators; }

}  // namespace isonnx
