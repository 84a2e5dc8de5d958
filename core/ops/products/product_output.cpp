#include "ops/products/product_output.h"

#include "ops/tensor_work.h"

namespace isonnx {

ProductOutput::ProductOutput(const Node& node, size_t first_operand)
    : program_(node.attribute_or<std::shared_ptr<const Program>>("epilogue", nullptr)),
      first_operand_(first_operand) {}

// False if an operand does not read as a matrix of the result's rows and columns.
bool ProductOutput::describe_operands(Context& context, const Result& result,
                                      Epilogue& epilogue) const {
  const Shape& shape = result.shape;
  const size_t row_axes = shape.size() - (result.has_column_axis ? 1 : 0);
  for (size_t index = first_operand_; index < context.input_count(); ++index) {
    const Tensor& operand = context.input(index);
    if (operand.type() != ElementType::kFloat32 || operand.rank() > shape.size()) return false;
    if (operand.size() == 1) {
      epilogue.operands.push_back({operand.data<float>(), 0, 0});
      continue;
    }
    if (broadcast_shapes(shape, operand.shape()) != shape) return false;
    const Strides strides = broadcast_strides(operand.shape(), shape);
    Shape rows = shape.slice(0, row_axes);
    Strides row_strides = strides.slice(0, row_axes);
    Strides* const lists[] = {&row_strides};
    merge_axes(rows, lists);
    if (rows.size() > 1) return false;
    epilogue.operands.push_back({operand.data<float>(), rows[0] == 1 ? 0 : row_strides[0],
                                 result.has_column_axis ? strides.back() : 0});
  }
  return true;
}

void ProductOutput::make(Context& context, const Result& result, Product product) const {
  Epilogue epilogue;
  if (program_ == nullptr ||
      (result.takes_epilogue && describe_operands(context, result, epilogue))) {
    epilogue.program = program_.get();
    Tensor& output = context.output(0, result.shape);
    if (output.size() > 0) product(output, epilogue);
    return;
  }
  Tensor plain = context.scratch(result.type, result.shape);
  InlineVector<const Tensor*, kMaxProgramInputs> inputs{&plain};
  Shape shape = result.shape;
  for (size_t index = first_operand_; index < context.input_count(); ++index) {
    inputs.push_back(&context.input(index));
    shape = broadcast_shapes(shape, inputs.back()->shape());
  }
  if (plain.size() > 0) product(plain, Epilogue{});
  run_program(context.kernels(), *program_, inputs, context.output(0, shape));
}

}  // namespace isonnx
