#include "ops/quantization/patches.h"

#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Tensor padded(Context& context, const ConvPlan& plan, const Tensor& x, const Tensor* zero_point) {
  Shape shape = x.shape();
  for (size_t i = 0; i < plan.axes.size(); ++i) {
    shape[i + 1] += plan.axes[i].pad_begin + plan.axes[i].pad_end;
  }
  if (shape == x.shape()) return x;
  Tensor result = context.scratch(x.type(), shape);
  Kernels& kernels = context.kernels();
  if (zero_point != nullptr) {
    kernels.copy({x.type(), {result.size()}, zero_point->data(), {0}, result.data(), {1}});
  } else {
    fill(kernels, result, 0);
  }
  const Strides strides = dense_strides(shape);
  auto* corner = result.data<uint8_t>();
  for (size_t i = 0; i < plan.axes.size(); ++i) corner += plan.axes[i].pad_begin * strides[i + 1];
  kernels.copy({x.type(), x.shape(), x.data(), dense_strides(x.shape()), corner, strides});
  return result;
}

}  // namespace

Tensor patches_of(Context& context, const ConvPlan& plan, const Tensor& x,
                  const Tensor* zero_point) {
  Tensor image = padded(context, plan, x, zero_point);
  const Strides image_strides = dense_strides(image.shape());
  const int64_t channels = plan.input.channels / plan.groups;
  Shape shape{plan.input.images};
  Strides strides{image_strides[0]};
  const auto add_axis = [&](int64_t length, int64_t step, int64_t stride) {
    shape.push_back(length);
    strides.push_back(length > 1 ? step * stride : 0);
  };
  for (size_t i = 0; i < plan.axes.size(); ++i) {
    add_axis(plan.axes[i].output, plan.axes[i].stride, image_strides[i + 1]);
  }
  add_axis(plan.groups, channels, 1);
  for (size_t i = 0; i < plan.axes.size(); ++i) {
    add_axis(plan.axes[i].taps, plan.axes[i].dilation, image_strides[i + 1]);
  }
  add_axis(channels, 1, 1);
  Strides* const lists[] = {&strides};
  merge_axes(shape, lists);
  if (shape.size() == 1 && strides[0] == 1) return image;
  Tensor result = context.scratch(x.type(), shape);
  context.kernels().copy(
      {x.type(), shape, image.data(), strides, result.data(), dense_strides(shape)});
  return result;
}

}  // namespace isonnx
