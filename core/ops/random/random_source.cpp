#include "ops/random/random_source.h"

#include <bit>
#include <cmath>

#include "math/philox.h"

namespace isonnx {

RandomSource::RandomSource(const Node& node) {
  if (const auto* whole = node.find_attribute<int64_t>("seed")) {
    seed_ = static_cast<uint64_t>(*whole);
  } else if (const auto* real = node.find_attribute<float>("seed")) {
    seed_ = std::bit_cast<uint32_t>(std::isnan(*real) ? NAN : *real);
  } else {
    // FNV-1a
    stream_ = 0xcbf29ce484222325;
    for (const char letter : node.stream()) {
      stream_ = (stream_ ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
    }
  }
}

Tensor RandomSource::uniform(Context& context, const Shape& shape) const {
  return draw(context, shape, false);
}
Tensor RandomSource::normal(Context& context, const Shape& shape) const {
  return draw(context, shape, true);
}

Tensor RandomSource::draw(Context& context, const Shape& shape, bool is_normal) const {
  const RandomState state = context.next_random_state();
  const uint64_t key = philox(seed_.value_or(state.seed), state.run, state.invocation)[0];
  Tensor numbers = context.host_scratch(ElementType::kFloat64, shape);
  context.host_kernels().draw({key, stream_, is_normal, numbers.size(), numbers.data<double>()});
  return numbers;
}

}  // namespace isonnx
