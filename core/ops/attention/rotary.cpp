// RotaryEmbedding, of ONNX and of ONNX Runtime.
#include "ops/attention/rotary.h"

#include "ops/arguments.h"
#include "ops/attention/operands.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"

namespace isonnx {
namespace {

const Shape& table_shape(Context& context, size_t first_input) {
  const Shape& shape = context.input_shape(first_input);
  expect_rank(shape, 2, "cos_cache");
  expect_shape(context.input_shape(first_input + 1), shape, "sin_cache");
  return shape;
}

// Runs the node, whose input 0 is [batch, heads, length, size] or [batch, length, heads * size].
class RotaryEmbedding {
 public:
  explicit RotaryEmbedding(const Node& node)
      : rotation_(node.flag("interleaved")),
        heads_(node.attribute_or<int64_t>("num_heads", 0)),
        rotated_(node.attribute_or<int64_t>("rotary_embedding_dim", 0)) {}

  void run(Context& context, const Angles& angles) const {
    const Tensor& x = context.input(0);
    expect_rank(angles.cosines.shape(), 3, "cos_cache");
    const int64_t pairs = angles.cosines.shape()[2];
    const auto by_head = [&](const View& tensor) {
      if (x.rank() == 4) return tensor;
      const bool counts_heads = heads_ == 0 && rotated_ == 0 && pairs > 0 && x.rank() == 3;
      return split_heads(tensor, counts_heads ? x.shape()[2] / 2 / pairs : heads_, "the input");
    };
    const View heads = by_head(x);
    const int64_t rotated = rotated_ != 0 ? rotated_ : heads.shape[3];
    if (rotated % 2 != 0 || rotated / 2 != pairs) {
      fail(ErrorCode::kShapeMismatch, "cannot rotate ", rotated, " elements of a head by ", pairs,
           " angles");
    }
    rotation_.run(context, heads, angles, by_head(context.output(0, x.shape())));
  }

 private:
  Rotation rotation_;
  int64_t heads_;
  int64_t rotated_;
};

Operator make_rotary_embedding(const Node& node) {
  return [embedding = RotaryEmbedding(node)](Context& context) {
    embedding.run(context, context.has_input(3) ? Angles::at(context, 1, context.input(3))
                                                : Angles{context.input(1), context.input(2)});
  };
}

Operator make_microsoft_rotary_embedding(const Node& node) {
  refuse_flag(node, "is_packed_batching");
  if (const float scale = node.attribute<float>("scale"); scale != 1) {
    fail(ErrorCode::kUnsupported, "attribute 'scale' is ", scale, ", but only 1 is supported");
  }
  return [embedding = RotaryEmbedding(node)](Context& context) {
    if (context.input_shape(1).size() >= 2) {
      return embedding.run(context, Angles::at(context, 2, context.input(1)));
    }
    const Shape& shape = context.input_shape(0);
    expect_least_rank(shape, 3, "the input");
    const int64_t first = scalar_integer(context.host_input(1), "position_ids");
    embedding.run(context, Angles::from(context, 2, first, shape[shape.size() - 2]));
  };
}

constexpr VendorSchema kSchema{
    .inputs = "input:T position_ids:int64 cos_cache:T sin_cache:T",
    .outputs = "output:T",
    .attributes =
        "interleaved:int=0 is_packed_batching:int=0 num_heads:int=0 rotary_embedding_dim:int=0 "
        "scale:float=1",
    .types = "T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "RotaryEmbedding",
     .shape = same_shape_as<0>,
     .traits = kPortable,
     .make = make_rotary_embedding},
    {.name = "RotaryEmbedding",
     .domain = kMicrosoftDomain,
     .schema = &kSchema,
     .shape = same_shape_as<0>,
     .traits = kPortable,
     .make = make_microsoft_rotary_embedding},
};

}  // namespace

Angles Angles::at(Context& context, size_t first_input, const Tensor& positions) {
  const Shape& table = table_shape(context, first_input);
  expect_rank(positions.shape(), 2, "position_ids");
  const auto gather = [&](const Tensor& rows) {
    Tensor result =
        context.scratch(rows.type(), {positions.shape()[0], positions.shape()[1], table[1]});
    context.kernels().gather({rows.type(),
                              {1, table[0], table[1]},
                              rows.data(),
                              positions.type(),
                              positions.data(),
                              positions.size(),
                              result.data()});
    return result;
  };
  return {gather(context.input(first_input)), gather(context.input(first_input + 1))};
}

Angles Angles::from(Context& context, size_t first_input, int64_t first, int64_t length) {
  const Shape& table = table_shape(context, first_input);
  if (first < 0 || first > table[0] - length) {
    fail(ErrorCode::kIndexOutOfRange, "cos_cache has ", table[0], " positions, but ", length,
         " are needed from ", first, " on");
  }
  const Shape shape = {1, length, table[1]};
  return {context.input(first_input).part(first * table[1], shape),
          context.input(first_input + 1).part(first * table[1], shape)};
}

Rotation::Rotation(bool is_interleaved) : is_interleaved_(is_interleaved) {
  const auto two_products = [](Opcode combine) {
    return make_program<4>(ElementType::kFloat32,
                           [&](Expression a, Expression b, Expression c, Expression d) {
                             const Expression first = a * b;
                             return first.apply(combine, c * d);
                           });
  };
  real_ = two_products(Opcode::kSub);
  imaginary_ = two_products(Opcode::kAdd);
}

void Rotation::run(Context& context, const View& x, const Angles& angles, const View& y) const {
  const Shape& shape = angles.cosines.shape();
  const int64_t pairs = shape[2];
  if ((shape[0] != 1 && shape[0] != x.shape[0]) || shape[1] != x.shape[2] ||
      pairs > x.shape[3] / 2 || angles.sines.shape() != shape) {
    fail(ErrorCode::kShapeMismatch, "cosines of shape ", shape, " and sines of shape ",
         angles.sines.shape(), " do not fit heads of shape ", x.shape);
  }
  // [batch, heads, length, 2, pairs]
  const auto as_pairs = [&](const View& heads) {
    const View rotated = heads.range(3, 0, 2 * pairs);
    return is_interleaved_ ? rotated.split(3, pairs, 2).swapped(3, 4) : rotated.split(3, 2, pairs);
  };
  const View first = as_pairs(x).at(3, 0);
  const View second = as_pairs(x).at(3, 1);
  const View cosines = View(angles.cosines).repeated(1, 1);
  const View sines = View(angles.sines).repeated(1, 1);
  const Tensor part = context.scratch(y.type, first.shape);
  compute(context.kernels(), real_, {cosines, first, sines, second}, part);
  assign(context, part, as_pairs(y).at(3, 0));
  compute(context.kernels(), imaginary_, {sines, first, cosines, second}, part);
  assign(context, part, as_pairs(y).at(3, 1));
  const int64_t rest = x.shape[3] - 2 * pairs;
  assign(context, x.range(3, 2 * pairs, rest), y.range(3, 2 * pairs, rest));
}

OperatorTable rotary_operators() { return kOperators; }

}  // namespace isonnx
