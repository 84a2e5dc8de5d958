#include "cpu/dot/word_dot.h"
#include "isonnx/session.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace {

template <bool kFused>
constexpr auto choose_multiply() {
#ifdef ISONNX_ISA_WASM128
  return kFused ? dot::multiply_in_float64 : dot::multiply<false>;
#else
  return dot::multiply<kFused>;
#endif
}

template <bool kFused>
constexpr DotKernels kKernels{.lanes = simd::kLanes,
                              .panel_width = dot::kPanelWidth,
                              .multiply = choose_multiply<kFused>(),
                              .copy_matrix = dot::copy_matrix,
                              .multiply_planes = dot::multiply_planes<kFused>,
                              .depthwise_line = dot::depthwise_line<kFused>,
                              .depthwise_pixel = dot::depthwise_pixel<kFused>,
                              .multiply_doubles = dot::multiply_doubles,
                              .pack_bytes = dot::pack_bytes,
                              .multiply_integers = dot::multiply_integers,
                              .dequantize = dot::dequantize,
                              .multiply_row_by_blocks = dot::multiply_row_by_blocks<kFused>,
                              .multiply_blocks = dot::multiply_blocks<kFused>};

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
