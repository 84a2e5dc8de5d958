// The internal operator TiedEmbedding: a Gather of rows from a table, of which only the transpose
// is kept, packed for a product. Its attribute `table` is the table's shape.
#include "base/elements.h"
#include "ops/definition.h"
#include "ops/narrowing.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Operator make_tied_embedding(const Node& node) {
  return [table = Shape(node.attribute<std::vector<int64_t>>("table")),
          type = node.output_type(0)](Context& context) {
    const Tensor& indices = context.input(1);
    Shape shape = indices.shape();
    shape.push_back(table[1]);
    Tensor rows = context.scratch(ElementType::kFloat32, shape);
    for (int64_t i = 0; i < indices.size(); ++i) {
      read_packed_column(context.input(0), table[1],
                         normalize_index(integer_at(indices, i), table[0]),
                         rows.data<float>() + i * table[1]);
    }
    context.set_output(0, converted(context, rows, type));
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "TiedEmbedding",
     .domain = kInternalDomain,
     .traits = kNoArithmetic,
     .make = make_tied_embedding},
};

}  // namespace

OperatorTable tied_embedding_operators() { return kOperators; }

}  // namespace isonnx
