#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

constexpr int kChannels = DepthwiseTile::kChannels;
constexpr int kPixels = DepthwiseTile::kPixels;
constexpr int kMaxTaps = DepthwiseTile::kMaxTaps;
constexpr int kStagedLines = DepthwiseTile::kMaxLines + kMaxTaps - 1;
constexpr int kStagedPixels = DepthwiseTile::kMaxPixels + kMaxTaps;
constexpr int kLineStride = kStagedPixels * kChannels;

// A few channels of a tile's input, with its padding, and of the weights. Here they stay in the
// first cache, and every load has a constant offset.
struct Stage {
  alignas(64) float input[kStagedLines * kLineStride];
  alignas(64) float weights[kMaxTaps * kMaxTaps * kChannels];
  // The lines that the chains visit.
  int first_line;
  int end_line;
};

void stage_pixels(const float* source, ptrdiff_t stride, int channels, int pixels, float* target) {
  if (channels >= kChannels) {
    for (; pixels > 0; --pixels, source = opaque(source + stride), target += kChannels) {
      ISONNX_UNROLL
      for (int c = 0; c < kChannels; c += kLanes) simd::store(target + c, simd::load(source + c));
    }
    return;
  }
  for (int c = 0; c < channels; c += kLanes) {
    for (int x = 0; x < pixels; ++x) {
      simd::store(target + x * kChannels + c, load_up_to(source + x * stride + c, channels - c));
    }
  }
}

void clear_pixels(float* line, int begin, int end) {
  for (int i = begin * kChannels; i < end * kChannels; i += kLanes) {
    simd::store(opaque(line + i), 0.0f);
  }
}

bool are_finite(const float* staged, int channels, int pixels) {
  Floats zero = 0.0f;
  for (int c = 0; c < lesser(channels, kChannels); c += kLanes) {
    for (int x = 0; x < pixels; ++x) {
      const Floats value = simd::load(staged + x * kChannels + c);
      zero = simd::from_bits(simd::to_bits(zero) | simd::to_bits(value - value));
    }
  }
  return !simd::any(zero != 0.0f);
}

struct Span {
  int begin;  // Of the input, between the paddings.
  int end;
  int length;
};

Span staged_span(const DepthwiseTile::Axis& axis, int outputs) {
  const int length = (outputs - 1) * axis.stride + axis.taps;
  const int begin = lesser(greater(-axis.first_input, 0), length);
  return {begin, greater(lesser(axis.input - axis.first_input, length), begin), length};
}

// The padding at the ends of the lines is the same for all channels, so it is cleared only once.
void fill_stage(const DepthwiseTile& tile, int channel, Stage& stage) {
  const int channels = tile.channels - channel;
  const int taps = tile.height.taps * tile.width.taps;
  const Span lines = staged_span(tile.height, tile.height.outputs);
  const Span pixels =
      staged_span(tile.width, (tile.width.outputs + kPixels - 1) / kPixels * kPixels);
  stage_pixels(tile.weights + channel, tile.channels, channels, taps, stage.weights);
  const bool skips_padding =
      lines.end - lines.begin == lines.length || are_finite(stage.weights, channels, taps);
  stage.first_line = skips_padding ? lines.begin : 0;
  stage.end_line = skips_padding ? lines.end : lines.length;
  for (int y = stage.first_line; y < stage.end_line; ++y) {
    float* line = stage.input + y * kLineStride;
    if (y < lines.begin || y >= lines.end) {
      clear_pixels(line, 0, pixels.length);
      continue;
    }
    if (channel == 0) {
      clear_pixels(line, 0, pixels.begin);
      clear_pixels(line, pixels.end, pixels.length);
    }
    const ptrdiff_t first = static_cast<ptrdiff_t>(tile.height.first_input + y) * tile.width.input +
                            (tile.width.first_input + pixels.begin);
    stage_pixels(tile.image + first * tile.channels + channel, tile.channels, channels,
                 pixels.end - pixels.begin, line + pixels.begin * kChannels);
  }
}

// Each input is loaded once, and goes to all the chains that it belongs to.
template <bool kFused, int kTaps, int kStride>
ISONNX_INLINE void add_line(const float* input, const float* weights, Floats* sums) {
  Floats taps[kTaps];
  ISONNX_UNROLL
  for (int x = 0; x < (kPixels - 1) * kStride + kTaps; ++x) {
    if (x < kTaps) taps[x] = simd::load(weights + x * kChannels);
    const Floats value = simd::load(input + x * kChannels);
    ISONNX_UNROLL
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const int tap = x - pixel * kStride;
      if (tap >= 0 && tap < kTaps) sums[pixel] = add_product<kFused>(sums[pixel], value, taps[tap]);
    }
  }
}

// One vector of channels, for the whole tile.
template <bool kFused, int kTaps, int kStride>
void slide_window(const DepthwiseTile& tile, const Stage& stage, int channel) {
  const int lanes = tile.channels - channel;
  const ptrdiff_t stride = tile.channels;
  const int width = tile.width.outputs;
  const Floats addend = last_addend(tile.bias, channel, lanes);
  for (int y = 0; y < tile.height.outputs; ++y) {
    const int top = y * tile.height.stride;
    const int first = greater(top, stage.first_line);
    const int lines = lesser(top + tile.height.taps, stage.end_line) - first;
    const float* line = stage.input + first * kLineStride + channel % kChannels;
    const float* line_weights =
        stage.weights + (first - top) * kTaps * kChannels + channel % kChannels;
    float* output = tile.output + y * tile.output_line_stride + channel;
    for (int x = 0; x < width; x += kPixels) {
      Floats sums[kPixels];
      ISONNX_UNROLL
      for (Floats& sum : sums) sum = 0.0f;
      const float* input = line + x * kStride * kChannels;
      const float* weights = line_weights;
#pragma GCC unroll 1
      for (int left = lines; left > 0; --left, input += kLineStride, weights += kTaps * kChannels) {
        add_line<kFused, kTaps, kStride>(opaque(input), opaque(weights), sums);
      }
      ISONNX_UNROLL
      for (int pixel = 0; pixel < kPixels; ++pixel, output += stride) {
        if (x + pixel == width) break;
        store_up_to(output, sums[pixel] + addend, lanes);
      }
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
void depthwise_tile(const DepthwiseTile& tile) {
  using Slide = void (*)(const DepthwiseTile&, const Stage&, int);
  static constexpr Slide kSlides[3][2] = {{slide_window<kFused, 3, 1>, slide_window<kFused, 3, 2>},
                                          {slide_window<kFused, 5, 1>, slide_window<kFused, 5, 2>},
                                          {slide_window<kFused, 7, 1>, slide_window<kFused, 7, 2>}};
  const Slide slide = kSlides[tile.width.taps / 2 - 1][tile.width.stride - 1];
  Stage stage;
  for (int channel = 0; channel < tile.channels; channel += kLanes) {
    if (channel % kChannels == 0) fill_stage(tile, channel, stage);
    slide(tile, stage, channel);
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

template void depthwise_tile<false>(const DepthwiseTile& tile);
template void depthwise_tile<true>(const DepthwiseTile& tile);
template void depthwise_pixel<false>(const DepthwisePixel& pixel);
template void depthwise_pixel<true>(const DepthwisePixel& pixel);

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
