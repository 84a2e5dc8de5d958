#pragma once

#include <cstddef>
#include <memory>

#include "base/function_ref.h"
#include "ops/context.h"

namespace isonnx {

// Makes a product's output, through the node's `epilogue` attribute if it has one.
class ProductOutput {
 public:
  struct Result {
    ElementType type;
    const Shape& shape;
    bool has_column_axis = true;
    // Otherwise the product never gets an epilogue, which runs after it instead.
    bool takes_epilogue = true;
  };
  using Product = FunctionRef<void(Tensor& result, const Epilogue& epilogue)>;

  // The epilogue's operands are the node's inputs from `first_operand` on.
  ProductOutput(const Node& node, size_t first_operand);

  void make(Context& context, const Result& result, Product product) const;

 private:
  bool describe_operands(Context& context, const Result& result, Epilogue& epilogue) const;

  std::shared_ptr<const Program> program_;
  size_t first_operand_;
};

}  // namespace isonnx
