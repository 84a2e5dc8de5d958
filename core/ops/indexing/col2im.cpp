#include <algorithm>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/indexing/combine.h"
#include "ops/shape/regions.h"
#include "ops/window.h"

namespace isonnx {
namespace {

// The pixel that each tap of each block lies on, or -1 for padding.
Tensor pixels_of_taps(Context& context, const WindowAxes& axes, int64_t taps, int64_t blocks) {
  Tensor pixels = context.host_scratch(ElementType::kInt64, {taps, blocks});
  const WindowAxis last = axes.empty() ? WindowAxis() : axes.back();
  Pace pace;
  for (int64_t i = 0; i < pixels.size(); i += last.output) {
    pace(16 + last.output);
    int64_t tap = i / blocks;
    int64_t block = i % blocks / last.output;
    int64_t x = tap % last.taps * last.dilation - last.pad_begin;
    int64_t line = 0;
    int64_t stride = last.input;
    for (size_t index = std::max<size_t>(axes.size(), 1) - 1; index-- > 0 && line >= 0;) {
      const WindowAxis& axis = axes[index];
      tap /= axes[index + 1].taps;
      const int64_t at =
          block % axis.output * axis.stride + tap % axis.taps * axis.dilation - axis.pad_begin;
      line = at >= 0 && at < axis.input ? line + at * stride : -1;
      stride *= axis.input;
      block /= axis.output;
    }
    int64_t* pixel = pixels.data<int64_t>() + i;
    for (int64_t j = 0; j < last.output; ++j) {
      if (j > 0) x += last.stride;
      pixel[j] = line >= 0 && x >= 0 && x < last.input ? line + x : -1;
    }
  }
  return pixels;
}

Operator make_col2im(const Node& node) {
  return [window = WindowAttributes(node)](Context& context) {
    const Tensor& x = context.input(0);
    expect_rank(x.shape(), 3, "the input");
    const Shape image = integer_list(context.input(1));
    const Shape block = integer_list(context.input(2));
    const int64_t area = element_count(image);
    const int64_t taps = element_count(block);
    const WindowAxes axes = window.slide(image, block);
    const int64_t blocks = element_count(output_extent(axes));
    if (taps == 0 || x.shape()[1] % taps != 0 || x.shape()[2] != blocks) {
      fail(ErrorCode::kShapeMismatch, "an image of ", image, " has ", blocks, " blocks of ", block,
           ", which do not fit the input ", x.shape());
    }
    Shape shape{x.shape()[0], x.shape()[1] / taps};
    shape.append(image);
    Tensor& y = context.output(0, shape);
    if (y.size() == 0) return;
    fill_region(context.kernels(), {y.size()}, element_of(context, x.type(), 0), y, {0, {1}});
    combine_into(context, Combination::kAdd, y, {y.size() / area, area, 1},
                 pixels_of_taps(context, axes, taps, blocks), x);
  };
}

MaybeSizes col2im_shape(Inference& at) {
  MaybeSizes shape = at.items(1);
  const MaybeSizes block = at.items(2);
  if (!shape || !block) return std::nullopt;
  shape->insert(shape->begin(), {at.size(0, 0), at.quotient(at.size(0, 1), at.product(*block))});
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "Col2Im", .shape = col2im_shape, .make = make_col2im},
};

}  // namespace

OperatorTable col2im_operators() { return kOperators; }

}  // namespace isonnx
