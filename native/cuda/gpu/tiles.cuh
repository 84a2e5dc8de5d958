// The tile sizes that are compiled, and the choice between them. No choice changes a result.
#pragma once

#include <algorithm>
#include <iterator>

#include "gpu/tiled_product.cuh"

namespace isonnx::cuda {

// The thin tile is for matrix-vector products: the whole block fetches for a few chains.
inline constexpr Tile kLargeTile{128, 128, 16, 8, 8, 2, 170, 120};
inline constexpr Tile kMediumTile{64, 64, 16, 8, 4, 4, 145, 180};
inline constexpr Tile kSmallTile{32, 32, 32, 4, 2, 4, 85, 200};
inline constexpr Tile kThinTile{4, 32, 128, 1, 1, 4, 25, 150};

// Proportional to the time that the busiest multiprocessor takes.
inline double estimated_time(const Tile& tile, const ProductSizes& sizes, int multiprocessors) {
  constexpr int64_t kStartAndFinish = 48;  // In steps along the depth.
  const auto blocks = static_cast<double>(divide_up(sizes.blocks(tile), multiprocessors));
  const auto steps = static_cast<double>(round_up(sizes.depth, tile.depth) + kStartAndFinish);
  return std::max(blocks, tile.lone_block_percent / 100.0) * tile.rows * tile.columns * steps /
         tile.speed;
}

template <bool kFused, Tile... kTiles, class Product>
void launch_fastest(Stream& stream, const Product& product) {
  const double times[] = {
      estimated_time(kTiles, product.sizes, stream.device().multiprocessors())...};
  auto remaining = std::ranges::min_element(times) - std::begin(times);
  ((remaining-- == 0 ? launch_product<kTiles, kFused>(stream, product) : void()), ...);
}

}  // namespace isonnx::cuda
