// The tile sizes that are compiled, and the choice between them. No choice changes a result.
#pragma once

#include <algorithm>
#include <iterator>

#include "gpu/tiled_product.cuh"

namespace isonnx::cuda {

inline constexpr Tile kLargeTile{128, 128, 16, 8, 8, 2};
inline constexpr Tile kMediumTile{64, 64, 16, 8, 4, 4};
inline constexpr Tile kSmallTile{32, 32, 32, 4, 2, 4};
// For matrix-vector products. The whole block fetches, so that few chains can still keep memory
// busy.
inline constexpr Tile kThinTile{4, 32, 128, 1, 1, 4};

// Proportional to the time that the busiest multiprocessor takes.
inline double estimated_time(const Tile& tile, const ProductSizes& sizes, int multiprocessors) {
  const int outputs = tile.thread_rows * tile.thread_columns;
  const double efficiency = outputs / (outputs + 1.0 * (tile.thread_rows + tile.thread_columns));
  const int64_t blocks = divide_up(sizes.blocks(tile), multiprocessors);
  return static_cast<double>(blocks * tile.rows * tile.columns *
                             round_up(sizes.depth + 1, tile.depth)) /
         efficiency;
}

template <bool kFused, Tile... kTiles, class Product>
void launch_fastest(Stream& stream, const Product& product) {
  const double times[] = {
      estimated_time(kTiles, product.sizes, stream.device().multiprocessors())...};
  auto remaining = std::ranges::min_element(times) - std::begin(times);
  ((remaining-- == 0 ? launch_product<kTiles, kFused>(stream, product) : void()), ...);
}

}  // namespace isonnx::cuda
