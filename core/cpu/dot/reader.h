#pragma once

#include <type_traits>

#include "cpu/dot/loops.h"
#include "math/half_lanes.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {

// Loads vectors as a Reading says.
template <ElementType kType>
class Reader {
 public:
  using Element = std::conditional_t<kType == ElementType::kFloat32, float, uint16_t>;

  ISONNX_INLINE explicit Reader(const Reading& reading)
      : factor_(reading.factor), rounds_(reading.rounds && reading.factor != 1) {}

  ISONNX_INLINE Floats load(const Element* source) const {
    if constexpr (kType == ElementType::kFloat32) {
      return simd::load(source) * factor_;
    } else if constexpr (kType == ElementType::kFloat16) {
      const Floats x = simd::load_float16(source) * factor_;
      return rounds_ ? math::round_lanes_to_float16(x) : x;
    } else {
      const Floats x = simd::load_bfloat16(source) * factor_;
      return rounds_ ? math::round_to_bfloat16(x) : x;
    }
  }

  // The other lanes are read from zeros.
  ISONNX_INLINE Floats gather(const Element* source, ptrdiff_t stride, int lanes) const {
    if constexpr (kType == ElementType::kFloat32) {
      if (stride == 1) return load_up_to(source, lanes) * factor_;
    }
    Element elements[kLanes] = {};
#pragma GCC unroll 1
    for (int i = 0; i < lanes; ++i) elements[i] = source[i * stride];
    return load(elements);
  }

 private:
  Floats factor_;
  bool rounds_;
};

template <class Action>
ISONNX_INLINE void with_reader(const Reading& reading, const Action& action) {
  switch (reading.type) {
    case ElementType::kFloat16: return action(Reader<ElementType::kFloat16>(reading));
    case ElementType::kBFloat16: return action(Reader<ElementType::kBFloat16>(reading));
    default: return action(Reader<ElementType::kFloat32>(reading));
  }
}

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
