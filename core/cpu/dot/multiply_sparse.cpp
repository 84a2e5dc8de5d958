// Products that pass over the zeros in a, such as those that Relu and padding leave.
//
// A weight that is loaded serves one row only, so it has to come from the first cache. The chains
// therefore advance a piece at a time, and all rows take their turn at a piece's weights.
#include "cpu/dot/zeros.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// The most vectors of columns whose weights for a piece fit in 24 KB.
constexpr int kWidestStrip = kLanes == 16 ? 4 : 12;

// Some links of one segment, for all rows.
struct Piece {
  const float* const* a;
  int first_link;
  int links;
  const float* b;
  bool resumes;
  bool finishes;
  uint64_t nonzeros[Product::kMaxRows];
};

// The chains of one row, in kVectors vectors of columns.
template <bool kFused, int kVectors>
struct Chains {
  Floats sums[kVectors];
  const float* a;
  uint64_t links;

  ISONNX_INLINE void begin(const Piece& piece, int row, const float* c, int last_lanes) {
    a = opaque(piece.a[row] + piece.first_link);
    links = piece.nonzeros[row];
    ISONNX_UNROLL
    for (Floats& sum : sums) sum = 0.0f;
    if (!piece.resumes) return;
    ISONNX_UNROLL
    for (int v = 0; v + 1 < kVectors; ++v) sums[v] = simd::load(c + v * kLanes);
    sums[kVectors - 1] = load_up_to(c + (kVectors - 1) * kLanes, last_lanes);
  }

  // Always returns true.
  ISONNX_INLINE bool add_link(const float* b, ptrdiff_t panel_stride) {
    const auto k = static_cast<size_t>(__builtin_ctzll(links));
    links &= links - 1;
    const Floats x = a[k];
    b += k * kPanelWidth;
    ISONNX_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      if (v % kPanelVectors == 0) b = opaque(v == 0 ? b : b + panel_stride);
      const bool starts_block = v % (kVectors == 12 ? 2 : 4) == 0 && (v > 0 || kVectors == 4);
      if (kHasShortBlocks && starts_block && b == nullptr) [[unlikely]]
        return false;
      sums[v] = add_loaded_product<kFused>(sums[v], x, b + v % kPanelVectors * kLanes);
    }
    return true;
  }

  ISONNX_INLINE void end(const float* addends, const Bounds* bounds, float* c, int last_lanes) {
    if (addends != nullptr) {
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[v] += simd::load(addends + v * kLanes);
      apply_bounds<kVectors>(bounds, sums);
    }
    ISONNX_UNROLL
    for (int v = 0; v + 1 < kVectors; ++v) simd::store(c + v * kLanes, sums[v]);
    store_up_to(c + (kVectors - 1) * kLanes, sums[kVectors - 1], last_lanes);
  }
};

template <int kFloats, int kLocality>
ISONNX_INLINE void prefetch([[maybe_unused]] const float* first) {
#ifndef __wasm__
  constexpr int kLine = 16;
  ISONNX_UNROLL
  for (int i = 0; i < kFloats; i += kLine) __builtin_prefetch(first + i, 0, kLocality);
#endif
}

// Four vectors are too few chains to keep the processor busy, so two rows then go side by side.
// `next` has the weights that follow these, or is null.
template <bool kFused, int kVectors>
[[gnu::noinline]] void add_piece(const Product& product, const Piece& piece, int column,
                                 const float* next) {
  constexpr int kRows = kVectors == 4 ? 2 : 1;
  const ptrdiff_t panel_stride = product.b_panel_stride;
  const ptrdiff_t stride = product.c_row_stride;
  const float* b = piece.b + column / kPanelWidth * panel_stride;
  const int last_lanes = product.columns - column - (kVectors - 1) * kLanes;
  float bias[kVectors * kLanes];
  for (int i = 0; piece.finishes && i < kVectors * kLanes; i += kLanes) {
    simd::store(bias + i, last_addend(product.bias, column + i, product.columns - column - i));
  }
  const float* addends = opaque(piece.finishes ? bias : nullptr);
  const int last = product.rows - 1;
  const int links_ahead = next == nullptr ? 0 : (piece.links * kRows + last) / product.rows;
  float* c = product.c + column;
  for (int row = 0; row <= last; row += kRows, c += kRows * stride) {
    for (int i = kRows; i < 2 * kRows; ++i) {
      prefetch<kPieceLinks, 3>(piece.a[lesser(row + i, last)] + piece.first_link);
      prefetch<kVectors * kLanes, 3>(c + i * stride);
    }
    for (int k = 0; k < links_ahead; ++k, next += kPanelWidth) {
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; v += kPanelVectors) {
        prefetch<kPanelWidth, 2>(next + v / kPanelVectors * panel_stride);
      }
    }
    Chains<kFused, kVectors> upper;
    upper.begin(piece, row, c, last_lanes);
    if (kRows == 2 && row < last) {
      Chains<kFused, kVectors> lower;
      lower.begin(piece, row + 1, c + stride, last_lanes);
      while (upper.links != 0 && lower.links != 0) {
        if (!upper.add_link(b, panel_stride) || !lower.add_link(b, panel_stride)) return;
      }
      while (lower.links != 0) {
        if (!lower.add_link(b, panel_stride)) return;
      }
      lower.end(addends, product.bounds, c + stride, last_lanes);
    }
    while (upper.links != 0) {
      if (!upper.add_link(b, panel_stride)) return;
    }
    upper.end(addends, product.bounds, c, last_lanes);
  }
}

// Judges by a sample. A link costs more here than in a dense tile, and so does each piece.
bool has_enough_zeros(const Product& product, int links, bool is_narrow) {
  constexpr int kSamples = 8;
  const int link_cost = is_narrow ? 190 : 135;
  int gain = 0;
  for (int i = 0; i < kSamples; ++i) {
    const int segment = (product.segments / 2 + 2 * i) % product.segments;
    const float* row =
        product.a[segment * product.rows + (2 * i + 1) * product.rows / kSamples / 2];
    const uint64_t bits =
        nonzero_bits(row + i * links % (product.segment_length - links + 1), links);
    const int nonzeros = __builtin_popcountll(bits);
    if (i == 0 && nonzeros == links) return false;
    gain += 100 * (links - 7) - link_cost * nonzeros;
  }
  return gain > 0;
}

template <bool kFused>
void add_piece_to_strips(const Product& product, const Piece& piece, int vectors,
                         const float* next_piece) {
  if (product.next_b_panel_stride != 0) next_piece = nullptr;
  for (int first = 0; first < vectors;) {
    const int left = vectors - first;
    const int count = lesser(left == 12 ? 12 : 8, lesser(left, kWidestStrip));
    const int column = first * kLanes;
    first += count;
    const float* next = next_piece;
    if (next != nullptr && first < vectors) {
      next = piece.b + first / kPanelVectors * product.b_panel_stride;
    }
    if constexpr (kWidestStrip > 4) {
      if (count == 12) opaque(add_piece<kFused, 12>)(product, piece, column, next);
      if (count == 8) opaque(add_piece<kFused, 8>)(product, piece, column, next);
    }
    if (count == 4) opaque(add_piece<kFused, 4>)(product, piece, column, next);
  }
}

}  // namespace

template <bool kFused>
int multiply_sparse(const Product& product) {
  const int vectors = (product.columns + kLanes - 1) / kLanes / 4 * 4;
  const int length = product.segment_length;
  if (vectors == 0 || length < 16 || product.segments == 0) return 0;
  const int pieces = (length + kPieceLinks - 1) / kPieceLinks;
  const int links = ((length + pieces - 1) / pieces + kLanes - 1) / kLanes * kLanes;
  if (!has_enough_zeros(product, lesser(links, length), lesser(vectors, kWidestStrip) == 4))
    return 0;
  Piece piece;
  piece.b = product.b;
  piece.resumes = product.resumes;
  for (int segment = 0; segment < product.segments; ++segment) {
    piece.a = product.a + segment * product.rows;
    for (piece.first_link = 0; piece.first_link < length; piece.first_link += links) {
      piece.links = lesser(links, length - piece.first_link);
      const bool is_last = segment + 1 == product.segments && piece.first_link + links >= length;
      piece.finishes = product.finishes && is_last;
      for (int row = 0; row < product.rows; ++row) {
        piece.nonzeros[row] = nonzero_bits(piece.a[row] + piece.first_link, piece.links);
      }
      const float* next = piece.b + piece.links * kPanelWidth;
      const bool leaves_block = is_last || product.next_b == nullptr;
      add_piece_to_strips<kFused>(product, piece, vectors, leaves_block ? product.next_b : next);
      piece.b = next;
      piece.resumes = true;
    }
  }
  return vectors * kLanes;
}

template int multiply_sparse<false>(const Product& product);
#ifndef ISONNX_ISA_WASM128
template int multiply_sparse<true>(const Product& product);
#endif

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
