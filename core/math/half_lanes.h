#pragma once

#include <cstdint>

#include "math/functions.h"
#include "simd/simd.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math {

// round_to_float16, with the processor's conversions where it has them.
ISONNX_INLINE simd::Floats round_lanes_to_float16(simd::Floats x) {
#if defined(ISONNX_ISA_AVX2) || defined(ISONNX_ISA_AVX512) || defined(ISONNX_ISA_NEON)
  uint16_t halves[simd::kLanes];
  simd::store_float16(halves, x);
  return simd::load_float16(halves);
#else
  return round_to_float16(x);
#endif
}

}  // namespace math
}  // namespace ISONNX_ISA
}  // namespace isonnx
