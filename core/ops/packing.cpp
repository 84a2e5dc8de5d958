#include "ops/packing.h"

#include <algorithm>
#include <cstring>

#include "base/memory.h"
#include "ops/narrowing.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Shape packed_shape(const WeightView& weights, int64_t width) {
  width = std::max<int64_t>(width, 1);
  return {weights.groups, divide_up(weights.columns, width), element_count(weights.depth), width};
}

Tensor packed_into(Kernels& kernels, const WeightView& weights, Tensor target) {
  if (target.size() == 0) return target;
  const int64_t width = target.shape()[3];
  const Strides strides = dense_strides(target.shape());
  const auto size = static_cast<int64_t>(size_of(weights.type));
  const auto copy_panels = [&](int64_t first, int64_t panels, int64_t columns) {
    CopyProblem copy{
        weights.type,
        {weights.groups, panels},
        static_cast<const std::byte*>(weights.data) + first * width * weights.column_stride * size,
        {weights.group_stride, width * weights.column_stride},
        target.data<std::byte>() + first * strides[1] * size,
        {strides[0], strides[1]}};
    copy.shape.append(weights.depth);
    copy.shape.push_back(columns);
    copy.source_strides.append(weights.depth_strides);
    copy.source_strides.push_back(weights.column_stride);
    for (const int64_t stride : dense_strides(weights.depth)) {
      copy.target_strides.push_back(stride * width);
    }
    copy.target_strides.push_back(1);
    kernels.copy(copy);
  };
  const int64_t whole = weights.columns / width;
  if (weights.columns % width != 0) {
    // The last panel of a single matrix is all that needs zeros.
    const int64_t offset = whole * strides[1];
    Tensor rest = target.part(offset, {target.size() - offset});
    fill(kernels, rest, 0);
    copy_panels(whole, 1, weights.columns % width);
  }
  if (whole > 0) copy_panels(0, whole, width);
  return target;
}

// Up to four rows of one panel, into words that are 0 so far.
void pack_words(const uint8_t* __restrict source, ptrdiff_t down, ptrdiff_t across, int rows,
                int columns, uint8_t flip, uint32_t* __restrict words) {
  const uint32_t flips = flip * 0x01010101U;
  if (rows == 4 && down == 1) {
    for (int i = 0; i < columns; ++i) {
      uint32_t word = 0;
      std::memcpy(&word, source + i * across, sizeof(word));
      words[i] = word ^ flips;
    }
  } else if (rows == 4 && columns == kWordPanel && across == 1) {
    for (int i = 0; i < kWordPanel; ++i) {
      words[i] = flips ^ (source[i] | source[down + i] << 8 | source[2 * down + i] << 16 |
                          uint32_t{source[3 * down + i]} << 24);
    }
  } else {
    for (int i = 0; i < rows * columns; ++i) {
      const uint32_t code = source[i % rows * down + i / rows * across] ^ flip;
      words[i / rows] |= code << (8 * (i % rows));
    }
  }
}

}  // namespace

WeightView WeightView::of_matrix(const Tensor& matrix, bool transposed) {
  const Shape& shape = matrix.shape();
  return {.type = matrix.type(),
          .data = matrix.data(),
          .depth = {shape[transposed ? 1 : 0]},
          .depth_strides = {transposed ? 1 : shape[1]},
          .columns = shape[transposed ? 0 : 1],
          .column_stride = transposed ? shape[1] : 1};
}

Tensor pack_panels(Kernels& host, const WeightView& weights, int64_t width) {
  return packed_into(host, weights, allocate_tensor(weights.type, packed_shape(weights, width)));
}

Tensor pack_panels(Context& context, const WeightView& weights, int64_t width) {
  return packed_into(context.kernels(), weights,
                     context.scratch(weights.type, packed_shape(weights, width)));
}

Tensor pack_float_matrix(Kernels& host, const WeightView& matrix, const WeightLayout& layout) {
  std::optional<Tensor> narrow = layout.is_host() ? pack_narrow(matrix) : std::nullopt;
  return narrow ? std::move(*narrow)
                : pack_panels(host, matrix, layout.panel_width(matrix.columns));
}

Tensor pack_word_panels(const Tensor& matrix, bool transposed) {
  const WeightView view = WeightView::of_matrix(matrix, transposed);
  const int64_t depth = view.depth[0];
  const int64_t words = divide_up(depth, 4);
  Tensor packed(ElementType::kUint32, {divide_up(view.columns, kWordPanel), words, kWordPanel});
  const uint8_t flip = matrix.type() == ElementType::kInt8 ? 0x80 : 0;
  const auto down = static_cast<ptrdiff_t>(view.depth_strides[0]);
  const auto across = static_cast<ptrdiff_t>(view.column_stride);
  // A strip of rows at a time, whose cache lines neighbouring panels share.
  const int64_t strip = transposed ? depth : 64;
  for (int64_t first = 0; first < depth; first += strip) {
    for (int64_t column = 0; column < view.columns; column += kWordPanel) {
      const auto columns = static_cast<int>(std::min<int64_t>(kWordPanel, view.columns - column));
      uint32_t* target = packed.data<uint32_t>() + column * words + first / 4 * kWordPanel;
      for (int64_t k = first; k < std::min(first + strip, depth); k += 4, target += kWordPanel) {
        pack_words(matrix.data<uint8_t>() + k * down + column * across, down, across,
                   static_cast<int>(std::min<int64_t>(depth - k, 4)), columns, flip, target);
      }
    }
  }
  return packed;
}

WeightInput::WeightInput(const Node& node, size_t index)
    : index_(index),
      type_(node.input_type(index)),
      unpacked_shape_(node.inputs[index]->unpacked_shape),
      narrowing_(unpacked_shape_ && type_ == ElementType::kFloat32
                     ? narrowing_of(*node.constant_input(index))
                     : std::nullopt),
      is_finite_(node.inputs[index]->is_finite || narrowing_) {}

}  // namespace isonnx
