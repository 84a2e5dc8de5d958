#include "optimizer/convert/integer_convolution.h"

#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ops/arguments.h"

namespace isonnx::optimizer {
namespace {

// From floats, or from codes with any scale. Empty unless it is constant.
std::optional<std::vector<double>> bias_of(const Node& conv, int64_t channels,
                                           const Rewriter& rewriter) {
  std::vector<double> bias(static_cast<size_t>(channels));
  if (!conv.has_input(2)) return bias;
  const std::optional<Codes> codes = codes_of(rewriter.producer(conv.inputs[2]));
  const std::optional<Tensor>& given = (codes ? codes->values : conv.inputs[2])->constant;
  if (!given || given->shape() != Shape{channels} || (codes && !codes->are_scaled_along(0))) {
    return std::nullopt;
  }
  for (size_t i = 0; i < bias.size(); ++i) {
    bias[i] = real_at(*given, static_cast<int64_t>(i));
    if (!codes) continue;
    bias[i] = (bias[i] - static_cast<double>(codes->zero_point)) *
              codes->scales[codes->have_one_scale() ? 0 : i];
  }
  return bias;
}

// The weights of one output channel.
struct Filter {
  std::span<uint8_t> bytes;
  const Codes& form;

  int64_t weight_of(uint8_t byte) const {
    return (form.type == ElementType::kInt8 ? (byte ^ 128) - 128 : byte) - form.zero_point;
  }

  // Whether no input takes the sum out of 32 bits.
  bool has_room_for(double bias) const {
    int64_t room = INT32_MAX;
    for (const uint8_t byte : bytes) room -= 255 * std::abs(weight_of(byte));
    return std::abs(bias) <= static_cast<double>(room);
  }

  void halve() const {
    for (uint8_t& byte : bytes) {
      const double half = std::rint(static_cast<double>(weight_of(byte)) / 2);
      byte = static_cast<uint8_t>(static_cast<int64_t>(half) + form.zero_point);
    }
  }
};

}  // namespace

std::optional<Node> integer_convolution(const Node& conv, Factors factors, const Codes& y,
                                        Rewriter& rewriter) {
  auto& [x, w] = factors;
  const std::optional<Tensor>& given = w.values->constant;
  if (x.type != y.type || !given || given->rank() < 3 || given->size() == 0 ||
      !w.are_scaled_along(0)) {
    return std::nullopt;
  }
  const int64_t channels = given->shape()[0];
  const std::optional<std::vector<double>> bias = bias_of(conv, channels, rewriter);
  if (!bias) return std::nullopt;
  Tensor weights = given->clone();
  Tensor sums(ElementType::kInt32, {channels});
  const size_t terms = weights.byte_size() / bias->size();
  for (size_t i = 0; i < bias->size(); ++i) {
    const Filter filter{{weights.data<uint8_t>() + i * terms, terms}, w};
    const auto sum = [&] {
      return std::rint((*bias)[i] / double{x.scales[0] * w.scales[w.have_one_scale() ? 0 : i]});
    };
    // Quantizers give a channel whose weights are tiny a bias that all but fills its sum. The
    // weights' last bit is as nothing beside that.
    if (!filter.has_room_for(sum()) && !w.have_one_scale()) {
      filter.halve();
      w.scales[i] *= 2;
    }
    if (!filter.has_room_for(sum())) return std::nullopt;
    sums.data<int32_t>()[i] = static_cast<int32_t>(sum());
  }
  w.values = rewriter.constant(conv, std::move(weights));
  Node node = rewriter.make_node("QLinearConv", conv, {});
  node.attributes = conv.attributes;
  for (const Codes* codes : {&std::as_const(x), &std::as_const(w), &y}) {
    if (codes != &y) node.inputs.push_back(codes->values);
    node.inputs.push_back(codes->scale_constant(conv, rewriter));
    node.inputs.push_back(codes->constant_of(codes->zero_point, conv, rewriter));
  }
  if (conv.has_input(2)) node.inputs.push_back(rewriter.constant(conv, std::move(sums)));
  return node;
}

}  // namespace isonnx::optimizer
