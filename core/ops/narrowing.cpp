#include "ops/narrowing.h"

#include <algorithm>
#include <bit>
#include <span>

#include "base/memory.h"

namespace isonnx {
namespace {

constexpr int32_t kInfinity = 0x7f800000;

std::optional<NarrowWeights> likely_form(std::span<const float> weights) {
  constexpr size_t kPart = 4096;
  int32_t seen = 0;
  int32_t largest = 0;
  for (size_t first = 0; first < weights.size(); first += kPart) {
    for (const float weight : weights.subspan(first, std::min(kPart, weights.size() - first))) {
      seen |= std::bit_cast<int32_t>(weight);
      largest = std::max(largest, std::bit_cast<int32_t>(weight) & INT32_MAX);
    }
    if ((seen & 0x1fff) != 0 || largest >= kInfinity) return std::nullopt;
  }
  if ((seen & 0xffff) == 0) return NarrowWeights{};
  // The largest weight gets the exponent 31. The unit's inverse must be a normal number too.
  return NarrowWeights{
      std::bit_cast<float>(std::clamp((largest >> 23) - 31 + 127, 127, 253) << 23)};
}

// Two rows of one panel. Returns 0 if nothing was lost.
template <bool kIsFine>
uint32_t pack_words(const float* __restrict source, ptrdiff_t down, ptrdiff_t across, int columns,
                    float unit, uint32_t* __restrict words) {
  const float inverse = kIsFine ? 1 / unit : 1;
  uint32_t lost = 0;
  const auto code_of = [&](float weight) {
    if (!kIsFine) return std::bit_cast<uint32_t>(weight) >> 16;
    const uint32_t bits = std::bit_cast<uint32_t>(weight * inverse) & NarrowWeights::kFineBits;
    lost |= std::bit_cast<uint32_t>(std::bit_cast<float>(bits) * unit) ^
            std::bit_cast<uint32_t>(weight);
    return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
  };
  if (across == 1 && columns == kWordPanel) {
    for (int i = 0; i < kWordPanel; ++i)
      words[i] = code_of(source[i]) | code_of(source[down + i]) << 16;
    return lost;
  }
  std::fill_n(words, kWordPanel, 0);
  for (int i = 0; i < columns; ++i, source += across) {
    words[i] = code_of(source[0]) | code_of(source[down]) << 16;
  }
  return lost;
}

}  // namespace

std::optional<Tensor> pack_narrow(const WeightView& matrix) {
  const int64_t depth = matrix.depth[0];
  const std::span weights(static_cast<const float*>(matrix.data),
                          static_cast<size_t>(depth * matrix.columns));
  if (std::ssize(weights) < kLargeMatrix || depth % 2 != 0 || matrix.columns < kWordPanel)
    return std::nullopt;
  const std::optional<NarrowWeights> form = likely_form(weights);
  if (!form) return std::nullopt;

  const int64_t count = round_up(matrix.columns, kWordPanel) * (depth / 2);
  Tensor packed = allocate_tensor(ElementType::kUint32, {count + 1});
  packed.data<uint32_t>()[count] = std::bit_cast<uint32_t>(form->unit);
  const auto pack = form->unit != 0 ? pack_words<true> : pack_words<false>;
  const auto down = static_cast<ptrdiff_t>(matrix.depth_strides[0]);
  const auto across = static_cast<ptrdiff_t>(matrix.column_stride);
  uint32_t lost = 0;
  // A strip of rows at a time, whose pages neighbouring panels share.
  const int64_t strip = across == 1 ? 32 : depth;
  for (int64_t first = 0; first < depth && lost == 0; first += strip) {
    for (int64_t column = 0; column < matrix.columns; column += kWordPanel) {
      const auto columns = static_cast<int>(std::min(kWordPanel, matrix.columns - column));
      uint32_t* words = packed.data<uint32_t>() + (column * depth + first * kWordPanel) / 2;
      for (int64_t k = first; k < std::min(first + strip, depth); k += 2, words += kWordPanel) {
        lost |=
            pack(&weights[k * down + column * across], down, across, columns, form->unit, words);
      }
    }
  }
  return lost == 0 ? std::optional(packed) : std::nullopt;
}

std::optional<NarrowWeights> narrowing_of(const Tensor& packed) {
  if (packed.type() != ElementType::kUint32) return std::nullopt;
  return NarrowWeights{std::bit_cast<float>(packed.data<uint32_t>()[packed.size() - 1])};
}

void read_packed_column(const Tensor& packed, int64_t depth, int64_t column, float* target) {
  const std::optional<NarrowWeights> form = narrowing_of(packed);
  const int64_t width = form ? kWordPanel : packed.shape().back();
  const int64_t lane = column % width;
  if (!form) {
    const float* source = packed.data<float>() + (column - lane) * depth + lane;
    for (int64_t k = 0; k < depth; ++k, source += width) target[k] = *source;
    return;
  }
  const auto weight = [unit = form->unit](uint32_t high_code) {
    if (unit == 0) return std::bit_cast<float>(high_code);
    return std::bit_cast<float>(static_cast<int32_t>(high_code) >> 3 & NarrowWeights::kFineBits) *
           unit;
  };
  const uint32_t* word = packed.data<uint32_t>() + (column - lane) * (depth / 2) + lane;
  for (const float* end = target + depth; target != end; word += kWordPanel) {
    *target++ = weight(*word << 16);
    *target++ = weight(*word & 0xffff0000);
  }
}

}  // namespace isonnx
