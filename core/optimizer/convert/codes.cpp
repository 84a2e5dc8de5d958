#include "optimizer/convert/codes.h"

#include <algorithm>
#include <cmath>

#include "ops/arguments.h"

namespace isonnx::optimizer {

using enum ElementType;

namespace {

Shape shape_of(const Codes& codes) {
  return codes.have_one_scale() ? Shape{} : Shape{std::ssize(codes.scales)};
}

}  // namespace

bool Codes::are_scaled_along(int64_t wanted) const {
  if (have_one_scale()) return true;
  if (!values->constant) return false;
  const Shape& shape = values->constant->shape();
  const int64_t rank = std::ssize(shape);
  return wanted >= 0 && wanted < rank && (axis == wanted || axis == wanted - rank) &&
         shape[static_cast<size_t>(wanted)] == std::ssize(scales);
}

int64_t Codes::code_of(float value) const {
  const float lowest = type == kInt8 ? -128 : 0;
  const float code = std::rint(value / scales[0]) + static_cast<float>(zero_point);
  return static_cast<int64_t>(std::clamp(code, lowest, lowest + 255));
}

Variable* Codes::scale_constant(const Node& origin, Rewriter& rewriter) const {
  return rewriter.constant(origin, Tensor::copy_of<float>(shape_of(*this), scales));
}

Variable* Codes::constant_of(int64_t code, const Node& origin, Rewriter& rewriter) const {
  const std::vector<uint8_t> bytes(scales.size(), static_cast<uint8_t>(code));
  return rewriter.constant(origin,
                           Tensor::copy_of(type, shape_of(*this), bytes.data(), bytes.size()));
}

std::optional<Codes> codes_of(const Node* node) {
  if (node == nullptr) return std::nullopt;
  const bool quantizes = node->is("QuantizeLinear");
  if (!quantizes && !node->is("DequantizeLinear")) return std::nullopt;
  const Tensor* scale = node->constant_input(1);
  const ElementType floats = quantizes ? node->input_type(0) : node->output_type(0);
  if (floats != kFloat32 || scale == nullptr || scale->type() != kFloat32 || scale->size() == 0 ||
      node->flag("block_size")) {
    return std::nullopt;
  }
  Variable* values = quantizes ? node->outputs[0] : node->inputs[0];
  const std::span<const float> scales = scale->values<float>();
  Codes codes{values,
              values->type.element,
              {scales.begin(), scales.end()},
              node->attribute_or<int64_t>("axis", 1),
              0};
  const auto is_usable = [](float one) { return one > 0 && std::isfinite(one); };
  if (!(codes.are_bytes() || codes.type == kInt32) || !std::ranges::all_of(scales, is_usable)) {
    return std::nullopt;
  }
  if (!node->has_input(2)) return codes;
  const Tensor* zero_points = node->constant_input(2);
  if (zero_points == nullptr || zero_points->size() != scale->size()) return std::nullopt;
  for (int64_t i = 1; i < zero_points->size(); ++i) {
    if (real_at(*zero_points, i) != real_at(*zero_points, 0)) return std::nullopt;
  }
  codes.zero_point = static_cast<int64_t>(real_at(*zero_points, 0));
  return codes;
}

}  // namespace isonnx::optimizer
