#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/function_ref.h"
#include "ops/context.h"

namespace isonnx {

struct ProductResult {
  ElementType type;
  const Shape& shape;
  bool has_column_axis = true;
  // Otherwise the product never gets an epilogue, which runs after it instead.
  bool takes_epilogue = true;
};

using ProductWork = FunctionRef<void(Tensor& result, const Epilogue& epilogue)>;

// Makes output 0 from program(result, operands...), or from the result alone if that is null.
void make_product_output(Context& context, const Program* program,
                         std::span<const Tensor* const> operands, const ProductResult& result,
                         ProductWork work);

// For OperatorDef::epilogue_input.
template <size_t kFirstOperand>
size_t epilogue_of_floats(const Node& node) {
  return node.output_type(0) == ElementType::kFloat32 ? kFirstOperand : 0;
}

// Makes a product's output, through the node's `epilogue` attribute if it has one.
class ProductOutput {
 public:
  // The epilogue's operands are the node's inputs from `first_operand` on.
  ProductOutput(const Node& node, size_t first_operand);

  void make(Context& context, const ProductResult& result, ProductWork work) const;

 private:
  std::shared_ptr<const Program> program_;
  size_t first_operand_;
};

}  // namespace isonnx
