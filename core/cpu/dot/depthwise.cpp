#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kPixels = DepthwiseLine::kPixels;

// One vector of channels, for the pixels from `first` on. Each input is loaded once, and goes to
// all the chains that it belongs to.
template <bool kFused, int kTaps, int kStride>
ISONNX_INLINE void slide_window(const DepthwiseLine& line, int first, ptrdiff_t channel) {
  Floats sums[kPixels];
  ISONNX_UNROLL
  for (Floats& sum : sums) sum = 0.0f;
  const ptrdiff_t channels = line.channels;
  const DepthwiseLine::Run* run = line.runs;
#pragma GCC unroll 1
  for (int left = line.run_count; left > 0; --left, ++run) {
    const float* const* inputs = opaque(run->inputs + first * kStride);
    const float* weights = run->weights + channel;
    Floats taps[kTaps];
    ISONNX_UNROLL
    for (int x = 0; x < (kPixels - 1) * kStride + kTaps; ++x) {
      const bool starts_block = x > 0 && x % (kTaps <= 3 ? 3 : 2) == 0;
      if (kHasShortBlocks && starts_block && inputs[x] == nullptr) [[unlikely]]
        return;
      if (x < kTaps) taps[x] = simd::load(weights + x * channels);
      const Floats value = simd::load(inputs[x] + channel);
      ISONNX_UNROLL
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        const int tap = x - pixel * kStride;
        if (tap >= 0 && tap < kTaps)
          sums[pixel] = add_product<kFused>(sums[pixel], value, taps[tap]);
      }
    }
  }
  const Floats addend = last_addend(line.bias, channel, kLanes);
  ISONNX_UNROLL
  for (Floats& sum : sums) sum += addend;
  apply_bounds<kPixels>(line.bounds, sums);
  const ptrdiff_t stride = line.output_stride;
  float* output = line.output + first * stride + channel;
  const int count = line.pixels - first;
  ISONNX_UNROLL
  for (int pixel = 0; pixel < kPixels; ++pixel, output += stride) {
    if (pixel == count) break;
    simd::store(output, sums[pixel]);
  }
}

// The last vector of channels overlaps the one before it.
template <bool kFused, int kTaps, int kStride>
[[gnu::noinline]] void slide_along(const DepthwiseLine& line) {
  const ptrdiff_t last = line.channels - kLanes;
  for (int first = 0; first < line.pixels; first += kPixels) {
    for (ptrdiff_t channel = 0; channel < line.channels; channel += kLanes) {
      slide_window<kFused, kTaps, kStride>(line, first, lesser(channel, last));
    }
  }
}

template <bool kFused, int kVectors>
ISONNX_INLINE void add_taps(const DepthwisePixel& pixel, ptrdiff_t channel, int lanes) {
  Floats sums[kVectors];
  ISONNX_UNROLL
  for (Floats& sum : sums) sum = 0.0f;
  for (const DepthwisePixel::Tap* tap = pixel.taps; tap < pixel.taps + pixel.tap_count; ++tap) {
    const float* input = opaque(tap->input + channel);
    const float* weights = opaque(tap->weights + channel);
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = add_product<kFused>(sums[v], load_up_to(input + v * kLanes, lanes),
                                    load_up_to(weights + v * kLanes, lanes));
    }
  }
  ISONNX_UNROLL
  for (int v = 0; v < kVectors; ++v, channel += kLanes) {
    store_up_to(pixel.output + channel, sums[v] + last_addend(pixel.bias, channel, lanes), lanes);
  }
}

}  // namespace

template <bool kFused>
void depthwise_line(const DepthwiseLine& line) {
  switch (10 * line.taps + line.stride) {
    case 31: return slide_along<kFused, 3, 1>(line);
    case 32: return slide_along<kFused, 3, 2>(line);
    case 51: return slide_along<kFused, 5, 1>(line);
    case 52: return slide_along<kFused, 5, 2>(line);
    case 71: return slide_along<kFused, 7, 1>(line);
    default: return slide_along<kFused, 1, 1>(line);
  }
}

template <bool kFused>
void depthwise_pixel(const DepthwisePixel& pixel) {
  constexpr ptrdiff_t kVectors = 4;
  ptrdiff_t channel = 0;
  for (; channel + kVectors * kLanes <= pixel.channels; channel += kVectors * kLanes) {
    add_taps<kFused, kVectors>(pixel, channel, kLanes);
  }
  for (; channel < pixel.channels; channel += kLanes) {
    add_taps<kFused, 1>(pixel, channel, static_cast<int>(pixel.channels - channel));
  }
}

template void depthwise_line<false>(const DepthwiseLine& line);
template void depthwise_line<true>(const DepthwiseLine& line);
template void depthwise_pixel<false>(const DepthwisePixel& pixel);
template void depthwise_pixel<true>(const DepthwisePixel& pixel);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
