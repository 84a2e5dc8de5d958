#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/fail.h"
#include "ops/inference.h"

// What the products with weights that are quantized in blocks share.
namespace isonnx {

// The attributes K, N and block_size.
struct BlockSizes {
  explicit BlockSizes(const Node& node)
      : depth(node.attribute<int64_t>("K")),
        columns(node.attribute<int64_t>("N")),
        block(node.attribute<int64_t>("block_size")) {
    if (block < 16 || block > (1 << 24) || !std::has_single_bit(static_cast<uint64_t>(block))) {
      fail(ErrorCode::kUnsupported, "block_size must be a power of 2 from 16 on, but is ", block);
    }
    element_count(Shape{checked_add(depth, block), columns, 8});
    element_count(Shape{depth, columns});
  }

  Shape output_shape(Shape a) const {
    if (a.empty() || a.back() != depth) {
      fail(ErrorCode::kShapeMismatch, "cannot multiply ", a, " by ", Shape{depth, columns});
    }
    a.back() = columns;
    return a;
  }

  int64_t depth;
  int64_t columns;
  int64_t block;
};

inline void expect_size(const Shape& shape, int64_t size, std::string_view what) {
  if (element_count(shape) != size) {
    fail(ErrorCode::kShapeMismatch, what, " must have ", size, " elements, but has shape ", shape);
  }
}

inline MaybeSizes block_product_shape(Inference& at) {
  const Sizes* a = at.shape(0);
  if (a == nullptr) return std::nullopt;
  return with_axis_replaced(*a, -1, {{at.node.attribute<int64_t>("N")}});
}

}  // namespace isonnx
