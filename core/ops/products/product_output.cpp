#include "ops/products/product_output.h"

#include <algorithm>

#include "ops/tensor_work.h"

namespace isonnx {
namespace {

// False if the operand does not read as a matrix of the result's rows and columns.
bool add_operand(const Tensor& operand, const ProductResult& result, Epilogue& epilogue) {
  const Shape& shape = result.shape;
  if (operand.type() != ElementType::kFloat32 || operand.rank() > shape.size()) return false;
  if (operand.size() == 1) {
    epilogue.operands.push_back({operand.data<float>(), 0, 0});
    return true;
  }
  if (broadcast_shapes(shape, operand.shape()) != shape) return false;
  const size_t row_axes = shape.size() - (result.has_column_axis ? 1 : 0);
  const Strides strides = broadcast_strides(operand.shape(), shape);
  Shape rows = shape.slice(0, row_axes);
  Strides row_strides = strides.slice(0, row_axes);
  Strides* const lists[] = {&row_strides};
  merge_axes(rows, lists);
  epilogue.operands.push_back({operand.data<float>(), rows[0] == 1 ? 0 : row_strides[0],
                               result.has_column_axis ? strides.back() : 0});
  return rows.size() == 1;
}

}  // namespace

void make_product_output(Context& context, const Program* program,
                         std::span<const Tensor* const> operands, const ProductResult& result,
                         ProductWork work) {
  Epilogue epilogue{program};
  const auto fits = [&](const Tensor* operand) { return add_operand(*operand, result, epilogue); };
  if (program == nullptr || (result.takes_epilogue && std::ranges::all_of(operands, fits))) {
    Tensor& output = context.output(0, result.shape);
    if (output.size() > 0) work(output, epilogue);
    return;
  }
  Tensor plain = context.scratch(result.type, result.shape);
  InlineVector<const Tensor*, kMaxProgramInputs> inputs{&plain};
  inputs.append(operands);
  Shape shape = result.shape;
  for (const Tensor* operand : operands) shape = broadcast_shapes(shape, operand->shape());
  if (plain.size() > 0) work(plain, Epilogue{});
  run_program(context.kernels(), *program, inputs, context.output(0, shape));
}

ProductOutput::ProductOutput(const Node& node, size_t first_operand)
    : program_(node.attribute_or<std::shared_ptr<const Program>>("epilogue", nullptr)),
      first_operand_(first_operand) {}

void ProductOutput::make(Context& context, const ProductResult& result, ProductWork work) const {
  InlineVector<const Tensor*, kMaxProgramInputs> operands;
  for (size_t i = first_operand_; i < context.input_count() && context.has_input(i); ++i) {
    operands.push_back(&context.input(i));
  }
  make_product_output(context, program_.get(), operands, result, work);
}

}  // namespace isonnx
