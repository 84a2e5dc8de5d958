#include "cpu/dot/loops.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace dot {
namespace {

// Two FMA units with a latency of four need eight chains, so a lower tile would be no faster.
constexpr int kShortTile = 4;
constexpr int kChains = 8;

#ifdef __wasm__
// V8 gives out 15 vector registers and about 10 others.
constexpr int kTallTile = 5;
constexpr int kNarrowTile = 6;
#else
constexpr int kTallTile = 6;
constexpr int kNarrowTile = 8;  // For a single vector of columns.
#endif

constexpr int kUnroll = 4;

// Fetches the next panel from memory, a little in each step, while this one is in use.
class Prefetcher {
 public:
  ISONNX_INLINE Prefetcher(const float* panel, int step) : next_(panel), step_(step) {}

  ISONNX_INLINE void advance() {
#ifndef __wasm__
    ISONNX_UNROLL
    for (int line = 0; line < kPanelWidth / kLine; ++line) {
      __builtin_prefetch(next_, 0, 2);
      next_ += step_;
    }
#endif
  }

  // For what is needed once a tile's chains are done.
  template <int kRows, int kVectors>
  static ISONNX_INLINE void fetch_tile([[maybe_unused]] const float* tile,
                                       [[maybe_unused]] ptrdiff_t stride) {
#ifndef __wasm__
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i, tile += stride) {
      ISONNX_UNROLL
      for (int column = 0; column < kVectors * kLanes; column += kLine) {
        __builtin_prefetch(tile + column, 0, 2);
      }
    }
#endif
  }

  // In floats, such that the tiles of `rows` rows cover one panel between them.
  static ISONNX_INLINE int step_for(int rows) {
    return lesser(kLine, kLine * kUnroll / greater(rows / kTallTile, 1) + 1);
  }

 private:
  static constexpr int kLine = 16;

  [[maybe_unused]] const float* next_;
  [[maybe_unused]] ptrdiff_t step_;
};

template <bool kFused, int kRows, int kVectors>
struct Tile {
  Floats sums[kRows][kVectors];

  // A block may hold only as many rows as there are registers to spare, less one for an unfused
  // product.
  static constexpr bool starts_block(int row) {
    return kHasShortBlocks && kRows == kTallTile && row > 0 && row % (kFused ? 3 : 2) == 0;
  }

  // Always returns true, as `left` is positive.
  ISONNX_INLINE bool add_links(const float* const* a, int k, const float* b, ptrdiff_t panel_stride,
                               int left) {
    Floats weights[kVectors];
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (starts_block(i) && left == -(k * kRows + i)) [[unlikely]]
        return false;
      const Floats x = a[i][k];
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (kHasShortBlocks && kRows == 1 && v == 4 && left == -1 - k) [[unlikely]]
          return false;
        if (i == 0) {
          weights[v] =
              simd::load(b + v / kPanelVectors * panel_stride + v % kPanelVectors * kLanes);
        }
        sums[i][v] = add_product<kFused>(sums[i][v], x, weights[v]);
      }
    }
    return true;
  }

  // The exit after each link also keeps WebAssembly's compilers from gathering each chain's links
  // into one expression, which would need more registers than there are.
  ISONNX_INLINE void add_segment(const float** a, int length, const float*& b, ptrdiff_t row_stride,
                                 ptrdiff_t panel_stride, Prefetcher& prefetcher) {
    for (;; length -= kUnroll) {
      prefetcher.advance();
      ISONNX_UNROLL
      for (int k = 0; k < kUnroll; ++k) {
        if (!add_links(a, k, b, panel_stride, length)) return;
        b = opaque(b + row_stride);
        if (length == k + 1) [[unlikely]]
          return;
      }
      ISONNX_UNROLL
      for (int i = 0; i < kRows; ++i) a[i] = opaque(a[i] + kUnroll);
    }
  }

  // A tile that has fewer rows repeats its last one.
  ISONNX_INLINE void accumulate(const Product& product, int row, int last, const float* b,
                                Prefetcher& prefetcher) {
    const ptrdiff_t row_stride = product.b_row_stride;
    const ptrdiff_t panel_stride = product.b_panel_stride;
    const float* const* table = product.a + row;
    if (product.segment_length == 0) return;
    for (int segment = product.segments; segment > 0; --segment, table += product.rows) {
      const float* a[kRows];
      ISONNX_UNROLL
      for (int i = 0; i < kRows; ++i) a[i] = table[lesser(i, last)];
      add_segment(a, product.segment_length, b, row_stride, panel_stride, prefetcher);
    }
  }

  // Only the last vector may be partial.
  static ISONNX_INLINE int lanes_of(int vector, int last_lanes) {
    return vector == kVectors - 1 ? last_lanes : kLanes;
  }

  ISONNX_INLINE void load(const float* c, ptrdiff_t stride, int last, int last_lanes) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i) {
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[i][v] = load_up_to(c + lesser(i, last) * stride + v * kLanes, lanes_of(v, last_lanes));
      }
    }
  }

  ISONNX_INLINE void store(float* c, ptrdiff_t stride, int last, int last_lanes,
                           const float* addends, const Bounds* bounds) {
    ISONNX_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] += simd::load(addends + i % kVectors * kLanes);
    }
    ISONNX_UNROLL
    for (Floats* row : sums) apply_bounds<kVectors>(bounds, row);
    ISONNX_UNROLL
    for (int i = 0; i < kRows; ++i, c += stride) {
      if (i > last) return;
      ISONNX_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        store_up_to(c + v * kLanes, sums[i][v], lanes_of(v, last_lanes));
      }
    }
  }
};

// The rows from `begin` to `end`, in kVectors vectors of columns.
template <bool kFused, int kRows, int kVectors>
[[gnu::noinline]] void multiply_tiles(const Product& product, int column, int begin, int end,
                                      Prefetcher& shared_prefetcher) {
  using Sums = Tile<kFused, kRows, kVectors>;
  const float* b = product.b + column / kPanelWidth * product.b_panel_stride;
  const int last_lanes = lesser(kLanes, product.columns - column - (kVectors - 1) * kLanes);
  // Adding -0 changes nothing.
  float addends[kVectors * kLanes];
  for (int v = 0; v < kVectors; ++v) {
    const int lanes = Sums::lanes_of(v, last_lanes);
    simd::store(addends + v * kLanes, product.finishes
                                          ? last_addend(product.bias, column + v * kLanes, lanes)
                                          : Floats(-0.0f));
  }
  Prefetcher prefetcher = shared_prefetcher;
  for (int row = begin; row < end; row += kRows) {
    const int last = end - row - 1;
    float* c = product.c + row * product.c_row_stride + column;
    Prefetcher::fetch_tile<kRows, kVectors>(c, product.c_row_stride);
    if (product.next_operand != nullptr) {
      Prefetcher::fetch_tile<kRows, kVectors>(product.next_operand + (c - product.c),
                                              product.c_row_stride);
    }
    Sums tile;
    if (product.resumes) {
      tile.load(c, product.c_row_stride, last, last_lanes);
    } else {
      ISONNX_UNROLL
      for (int i = 0; i < kRows * kVectors; ++i) tile.sums[i / kVectors][i % kVectors] = 0.0f;
    }
    tile.accumulate(product, row, last, b, prefetcher);
    tile.store(c, product.c_row_stride, last, last_lanes, opaque(addends), product.bounds);
  }
  shared_prefetcher = prefetcher;
}

template <bool kFused, int kVectors>
void multiply_panel(const Product& product, int column, Prefetcher& prefetcher) {
  const int rows = product.rows;
  if constexpr (kVectors == 1) {
    opaque(multiply_tiles<kFused, kNarrowTile, 1>)(product, column, 0, rows, prefetcher);
  } else if (product.columns - column <= (kVectors - 1) * kLanes) {
    multiply_panel<kFused, kVectors - 1>(product, column, prefetcher);
  } else {
    constexpr int kTall = kTallTile;
    // One or two short tiles finish the rows, where they waste less than a tall one.
    const int rest = rows % kTall;
    int short_rows = rest <= kShortTile ? rest : 0;
    if (rest > 0 && rows > kTall && rest + kTall <= 2 * kShortTile) short_rows += kTall;
    const int split = rows - short_rows;
    if (split > 0)
      opaque(multiply_tiles<kFused, kTall, kVectors>)(product, column, 0, split, prefetcher);
    if (split < rows) {
      opaque(multiply_tiles<kFused, kShortTile, kVectors>)(product, column, split, rows,
                                                           prefetcher);
    }
  }
}

// One or two rows find their chains in several panels. Returns how many columns are done.
template <bool kFused, int kRows>
int multiply_few_rows(const Product& product) {
  constexpr int kVectors = kChains / kRows;
  Prefetcher idle(product.b, 0);
  int column = 0;
  for (; product.columns - column > (kVectors - 1) * kLanes; column += kVectors * kLanes) {
    opaque(multiply_tiles<kFused, kRows, kVectors>)(product, column, 0, kRows, idle);
  }
  return column;
}

}  // namespace

template <bool kFused>
void multiply(const Product& product) {
  int column = product.skips_zeros ? multiply_sparse<kFused>(product) : 0;
  if (column == 0 && product.rows == 1) column = multiply_few_rows<kFused, 1>(product);
  if (column == 0 && product.rows == 2) column = multiply_few_rows<kFused, 2>(product);
  const int step = product.next_b == nullptr ? 0 : Prefetcher::step_for(product.rows);
  for (; column < product.columns; column += kPanelWidth) {
    const float* next = product.b;
    if (step > 0 && product.next_b_panel_stride != 0) {
      next = product.next_b + column / kPanelWidth * product.next_b_panel_stride;
    } else if (step > 0) {
      const bool is_last = column + kPanelWidth >= product.columns;
      next = is_last ? product.next_b : next + (column / kPanelWidth + 1) * product.b_panel_stride;
    }
    Prefetcher prefetcher(next, step);
#ifdef ISONNX_ISA_AVX2
    // A last single vector runs much faster beside the panel before it.
    if ((product.columns - column + kLanes - 1) / kLanes == 3) {
      return opaque(multiply_tiles<kFused, kShortTile, 3>)(product, column, 0, product.rows,
                                                           prefetcher);
    }
#endif
    multiply_panel<kFused, kPanelVectors>(product, column, prefetcher);
  }
}

template void multiply<false>(const Product& product);
#ifndef ISONNX_ISA_WASM128
template void multiply<true>(const Product& product);
#endif

}  // namespace dot
}  // namespace ISONNX_ISA
}  // namespace isonnx
