#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/problems.h"
#include "graph/graph.h"
#include "ops/inference.h"

namespace isonnx {

// One for each spatial axis.
using WindowAxes = InlineVector<WindowAxis, kMaxRank>;

// The shape of a batch of images, whichever the layout.
struct ImageShape {
  int64_t images;
  int64_t channels;
  Shape extent;  // The spatial axes.

  // Throws if there is no spatial axis.
  static ImageShape of(const Shape& shape, bool channels_last);
  Shape to_shape(bool channels_last) const;
};

// The attributes that convolutions and pooling share: kernel_shape, strides, dilations, pads,
// auto_pad and ceil_mode, and ConvTranspose's output_padding and output_shape.
class WindowAttributes {
 public:
  explicit WindowAttributes(const Node& node);

  // Empty if the node has none.
  const Shape& kernel_shape() const { return kernel_shape_; }

  // What becomes of a window that is longer than the padded input, by less than a stride.
  enum class Oversized : uint8_t { kDropped, kKept };

  // Slides `kernel` over an input of this spatial extent. Every position that a tap can take fits
  // an int64_t. An oversized window, and in ceil mode the last one, may reach beyond pad_end.
  WindowAxes slide(const Shape& extent, const Shape& kernel,
                   Oversized oversized = Oversized::kDropped) const;
  // The same for a transposed convolution.
  WindowAxes spread(const Shape& extent, const Shape& kernel) const;

  // For shape rules: the shape of the result for input 0. Its channels stay unless others are
  // given.
  using Walk = FunctionRef<WindowAxes(const Shape& extent, const Shape& kernel)>;
  Sizes output_sizes(Inference& at, const Sizes& kernel, std::optional<Size> channels,
                     Walk walk) const;

 private:
  enum class AutoPad : uint8_t { kNotSet, kValid, kSameUpper, kSameLower };

  bool pads_to_same() const { return auto_pad_ >= AutoPad::kSameUpper; }
  WindowAxes axes_without_output(const Shape& extent, const Shape& kernel) const;
  void split_padding(int64_t total, WindowAxis& axis) const;

  Shape kernel_shape_;
  Shape strides_;
  Shape dilations_;
  Shape pads_begin_;
  Shape pads_end_;
  Shape output_padding_;
  Shape output_shape_;
  AutoPad auto_pad_ = AutoPad::kNotSet;
  bool ceil_mode_;
};

Shape output_extent(const WindowAxes& axes);

// Refuses more than three spatial axes.
Window to_window(const WindowAxes& axes);

}  // namespace isonnx
