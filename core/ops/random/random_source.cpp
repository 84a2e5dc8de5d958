#include "ops/random/random_source.h"

#include <bit>
#include <cmath>

#include "math/circle.h"
#include "math/logarithm.h"
#include "ops/random/philox.h"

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
  auto* values = numbers.data<double>();
  const int64_t pairs = divide_up(numbers.size(), 2);
  context.threads().for_ranges(pairs, is_normal ? 70 : 15, [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      const auto bits = philox(key, static_cast<uint64_t>(i), stream_);
      const auto turn = static_cast<int64_t>(bits[1] >> 11);
      double first = static_cast<double>(static_cast<int64_t>(bits[0] >> 11)) * 0x1p-53;
      double second = static_cast<double>(turn) * 0x1p-53;
      if (is_normal) {
        // Box and Muller.
        const double radius = std::sqrt(-2 * math::log(1 - first));
        const math::CirclePoint point = math::circle_point(turn, int64_t{1} << 53);
        first = radius * point.cosine;
        second = radius * point.sine;
      }
      values[2 * i] = first;
      if (2 * i + 1 < numbers.size()) values[2 * i + 1] = second;
    }
  });
  return numbers;
}

}  // namespace isonnx
