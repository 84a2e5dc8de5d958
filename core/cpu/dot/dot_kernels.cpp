#include "cpu/dot/word_dot.h"
#include "isonnx/session.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace {

template <bool kFused>
constexpr DotKernels make_kernels() {
  DotKernels kernels{.lanes = simd::kLanes,
                     .panel_width = dot::kPanelWidth,
                     .copy_matrix = dot::copy_matrix,
                     .widen = dot::widen,
                     .multiply_planes = dot::multiply_planes<kFused>,
                     .depthwise_line = dot::depthwise_line<kFused>,
                     .depthwise_pixel = dot::depthwise_pixel<kFused>,
                     .multiply_doubles = dot::multiply_doubles,
                     .pack_bytes = dot::pack_bytes,
                     .multiply_integers = dot::multiply_integers,
                     .dequantize = dot::dequantize,
                     .multiply_row_by_blocks = dot::multiply_row_by_blocks<kFused>,
                     .multiply_blocks = dot::multiply_blocks<kFused>};
#ifdef ISONNX_ISA_WASM128
  constexpr bool kEmulatesFma = kFused;
#else
  constexpr bool kEmulatesFma = false;
#endif
  if constexpr (kEmulatesFma) {
    kernels.multiply = dot::multiply_in_float64;
  } else {
    kernels.multiply = dot::multiply<kFused>;
    kernels.multiply_thin = dot::multiply_thin<kFused>;
    kernels.multiply_narrow = dot::multiply_narrow<kFused>;
  }
  return kernels;
}

template <bool kFused>
constexpr DotKernels kKernels = make_kernels<kFused>();

}  // namespace

const DotKernels& dot_kernels(Numerics numerics) {
  return numerics == Numerics::kFused ? kKernels<true> : kKernels<false>;
}

#ifdef ISONNX_ISA_WASM_RELAXED
// The square of 1 + 2^-12 has a last bit that only a fused operation keeps.
bool multiply_add_is_fused() {
  const volatile float factor = 1 + 0x1p-12f;
  const simd::Floats x = static_cast<float>(factor);
  return simd::all(simd::fma(x, x, simd::Floats(-1 - 0x1p-11f)) == 0x1p-24f);
}

// For an engine without relaxed SIMD, the instruction has been blanked out.
bool has_dot_product() {
  const auto word = [](uint32_t bytes) { return dot::hidden(dot::splat_word(bytes)); };
  return dot::SmallCodeDot::pairs_of(word(0x01010101), word(0x04030201))[0] == 0x00070003;
}

DotKernels with_dot_product(DotKernels kernels, Numerics numerics) {
  kernels.multiply_integers = dot::multiply_integers;
  kernels.multiply_blocks =
      numerics == Numerics::kFused ? dot::multiply_blocks_without_fma : dot::multiply_blocks<false>;
  return kernels;
}
#endif

}  // namespace ISONNX_ISA
}  // namespace isonnx
