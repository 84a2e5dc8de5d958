// ONNX Runtime's GatherBlockQuantized, which reads rows of a quantized embedding table.
#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"

namespace isonnx {
namespace {

// A tensor of codes. Several may share a uint8 along the last axis, the first in its lowest bits.
struct Codes {
  int at(int64_t row, int64_t column) const {
    const int64_t bit = column * bits;
    const uint8_t byte = bytes[row * row_bytes + (bit >> 3)];
    return is_signed ? static_cast<int8_t>(byte) : (byte >> (bit & 7)) & ((1 << bits) - 1);
  }

  const uint8_t* bytes;
  int64_t row_bytes;
  int64_t bits;
  bool is_signed;
};

class BlockTable {
 public:
  BlockTable(Context& context, int64_t bits, int64_t block, int64_t axis)
      : shape_(context.input_shape(0)),
        block_(block),
        axis_(normalize_axis(axis, shape_.size())),
        scales_(context.input(2).data<float>()) {
    const ElementType type = context.input(0).type();
    const int64_t stored_bits = type == ElementType::kUint8 ? bits : 8;
    const auto codes_of = [&](const Tensor& tensor) {
      return Codes{tensor.data<uint8_t>(), tensor.shape().back(), stored_bits,
                   is_signed_integer(type)};
    };
    values_ = codes_of(context.input(0));
    shape_.back() = checked_multiply(shape_.back(), 8 / stored_bits);
    Shape blocks = shape_;
    blocks[axis_] = divide_up(shape_[axis_], block);
    expect_shape(context.input_shape(2), blocks, "scales");
    scale_strides_ = dense_strides(blocks);
    scales_in_row_ = blocks.back();
    default_zero_ = type == ElementType::kUint8 ? 1 << (bits - 1) : 0;
    if (!context.has_input(3)) return;
    blocks.back() = divide_up(blocks.back() * stored_bits, 8);
    expect_shape(context.input_shape(3), blocks, "zero_points");
    zero_points_ = codes_of(context.input(3));
  }

  const Shape& shape() const { return shape_; }

  // Elements from row-major position `first` on.
  void read(int64_t first, int64_t count, float* target) const {
    const int64_t width = shape_.back();
    const bool blocks_run_along = axis_ + 1 == shape_.size();
    for (const int64_t end = first + count; first < end;) {
      const int64_t row = first / width;
      int64_t column = first % width;
      const int64_t place = place_of_scale(first);
      const float scale = scales_[place];
      const int zero = zero_points_.bytes == nullptr
                           ? default_zero_
                           : zero_points_.at(place / scales_in_row_, place % scales_in_row_);
      const int64_t run =
          blocks_run_along ? std::min({block_ - column % block_, width - column, end - first}) : 1;
      for (int64_t i = 0; i < run; ++i) {
        *target++ = static_cast<float>(values_.at(row, column++) - zero) * scale;
      }
      first += run;
    }
  }

 private:
  int64_t place_of_scale(int64_t position) const {
    int64_t place = 0;
    for (size_t axis = shape_.size(); axis-- > 0; position /= shape_[axis]) {
      place += position % shape_[axis] / (axis == axis_ ? block_ : 1) * scale_strides_[axis];
    }
    return place;
  }

  Shape shape_;
  int64_t block_;
  size_t axis_;
  const float* scales_;
  Strides scale_strides_;
  int64_t scales_in_row_;
  int default_zero_;
  Codes values_{};
  Codes zero_points_{};
};

Operator make_gather_blocks(const Node& node) {
  const auto bits = node.attribute<int64_t>("bits");
  const auto block = node.attribute<int64_t>("block_size");
  const bool is_packed = node.input_type(0) == ElementType::kUint8;
  if (bits != 4 && (!is_packed || (bits != 2 && bits != 8))) {
    fail(ErrorCode::kUnsupported, "cannot read codes of ", bits, " bits from ", node.input_type(0));
  }
  if (block < 1 || block > (1 << 24)) fail(ErrorCode::kInvalidModel, "block_size is ", block);
  return [bits, block, gather_axis = node.attribute<int64_t>("gather_axis"),
          quantize_axis = node.attribute<int64_t>("quantize_axis")](Context& context) {
    const BlockTable table(context, bits, block, quantize_axis);
    const Tensor& indices = context.input(1);
    const size_t axis = normalize_axis(gather_axis, table.shape().size());
    const auto [outer, length, inner] = split_at_axis(table.shape(), gather_axis);
    Shape shape = table.shape().slice(0, axis);
    shape.append(indices.shape());
    shape.append(table.shape().slice(axis + 1, table.shape().size()));
    Tensor& y = context.output(0, shape);
    for (int64_t slice = 0; slice * inner < y.size(); ++slice) {
      const int64_t index = integer_at(indices, slice % indices.size());
      if (index < -length || index >= length) {
        fail(ErrorCode::kIndexOutOfRange, "index ", index, " is outside an axis of ", length);
      }
      const int64_t source = slice / indices.size() * length + (index < 0 ? index + length : index);
      table.read(source * inner, inner, y.data<float>() + slice * inner);
    }
  };
}

MaybeSizes gathered_blocks_shape(Inference& at) {
  MaybeSizes table = same_shape_as<0>(at);
  const Sizes* indices = at.shape(1);
  if (!table || table->empty() || indices == nullptr) return std::nullopt;
  if (at.node.input_type(0) == ElementType::kUint8) {
    table->back() =
        at.product(table->back(), at.quotient({8}, {at.node.attribute<int64_t>("bits")}));
  }
  return with_axis_replaced(*table, at.node.attribute<int64_t>("gather_axis"), *indices);
}

constexpr VendorSchema kSchema{
    .inputs = "data:Q indices:I scales:T zero_points:Q?",
    .outputs = "output:T",
    .attributes = "bits:int=4 block_size:int=128 gather_axis:int=0 quantize_axis:int=1",
    .types = "Q=int4,uint4,uint8 I=int32,int64 T=float,float16,bfloat16",
};

constexpr OperatorDef kOperators[] = {
    {.name = "GatherBlockQuantized",
     .domain = kMicrosoftDomain,
     .schema = &kSchema,
     .shape = gathered_blocks_shape,
     .traits = kWidensHalves,
     .make = make_gather_blocks},
};

}  // namespace

OperatorTable gather_blocks_operators() { return kOperators; }

}  // namespace isonnx
