// The matrix product behind GEMM, GEMV and implicit-GEMM convolution. A block owns a tile of the
// output and a thread owns some of its elements, whose chains it runs from the first k to the last.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gpu/finish.cuh"
#include "gpu/stager.cuh"

namespace isonnx::cuda {

struct Tile {
  int rows;  // Of a block's outputs.
  int columns;
  int depth;        // Between two barriers.
  int thread_rows;  // Of a thread's outputs.
  int thread_columns;
  int resident_blocks;  // How many must fit a multiprocessor's registers.
  // Estimates, for choosing a tile: the links of chains that a full multiprocessor runs in a
  // nanosecond, and the time that one block takes alone, against its share of a full one's time.
  int speed;
  int lone_block_percent;
};

struct ProductSizes {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  // Where each next batch starts in the output: below the last one, or beside it.
  int64_t batch_row_step;
  int64_t batch_column_step;

  template <class Problem>
  static ProductSizes of(const Problem& problem) {
    return {element_count(problem.batch), problem.rows, problem.columns, problem.depth,
            problem.rows};
  }

  int64_t blocks(const Tile& tile) const {
    return batches * divide_up(rows, tile.rows) * divide_up(columns, tile.columns);
  }
};

template <class T, class Left, class Right, class Finisher = Finish<T>>
struct Product {
  using Element = T;
  ProductSizes sizes;
  Left left;
  Right right;
  Finisher finish;
};

template <int kRows, int kColumns, int kDepth, int kThreadRows, int kThreadColumns, int kResident,
          bool kFused, class Product>
struct TiledProduct {
  using T = typename Product::Element;
  static constexpr int kThreadsAcross = kColumns / kThreadColumns;
  static constexpr int kThreads = kRows / kThreadRows * kThreadsAcross;
  static constexpr int kResidentBlocks = kResident;

  // A thread's outputs are patches of up to 4 by 4, spread evenly over the tile.
  static constexpr int kPatchRows = std::min(kThreadRows, 4);
  static constexpr int kPatchColumns = std::min(kThreadColumns, 4);
  static constexpr int kPatchesDown = kThreadRows / kPatchRows;
  static constexpr int kPatchesAcross = kThreadColumns / kPatchColumns;
  static constexpr int kPatches = kPatchesDown * kPatchesAcross;
  using Patch = Run<T, kPatchColumns>[kPatchRows];

  using LeftStager = Stager<T, decltype(Product::left), kRows, kDepth, kThreads, false>;
  using RightStager = Stager<T, decltype(Product::right), kColumns, kDepth, kThreads, true>;
  struct Shared {
    typename LeftStager::Shared left;
    typename RightStager::Shared right;
  };

  Product product;
  Divisor row_tiles;
  Divisor column_tiles;

  ISONNX_DEVICE void run() const {
    const ProductSizes& sizes = product.sizes;
    uint32_t batch = blockIdx.x;
    const int64_t first_column = int64_t{column_tiles.take(batch)} * kColumns;
    const int64_t first_row = int64_t{row_tiles.take(batch)} * kRows;
    const int rows = static_cast<int>(std::min(sizes.rows - first_row, int64_t{kRows}));
    const int columns = static_cast<int>(std::min(sizes.columns - first_column, int64_t{kColumns}));
    const int depth = static_cast<int>(sizes.depth);

    Shared& shared = shared_memory<Shared>();
    LeftStager left(product.left, shared.left, batch, first_row, rows);
    RightStager right(product.right, shared.right, batch, first_column, columns);
    Patch sums[kPatches] = {};
    int buffer = 0;
#pragma unroll 1
    for (int k = 0;; k += kDepth, buffer ^= 1) {
      __syncthreads();
      if (k < depth) {
        left.fetch(k, depth);
        right.fetch(k, depth);
      }
      if (k > 0) multiply(shared, buffer ^ 1, sums);
      if (k >= depth) break;
      left.store(buffer);
      right.store(buffer);
    }

    // The patches take turns in the first one's registers, which keeps this loop rolled.
#pragma unroll 1
    for (int patch = 0; patch < kPatches; ++patch) {
      const int row = patch_row(patch / kPatchesAcross);
      const int column = patch_column(patch % kPatchesAcross);
      if (row < rows && column < columns) {
        product.finish(sums[0], batch * sizes.batch_row_step + first_row + row,
                       batch * sizes.batch_column_step + first_column + column, rows - row,
                       columns - column);
      }
#pragma unroll
      for (int i = 0; i < (kPatches - 1) * kPatchRows; ++i) {
        sums[i / kPatchRows][i % kPatchRows] = sums[i / kPatchRows + 1][i % kPatchRows];
      }
    }
  }

  // A warp is 4 by 8 threads. Lanes alternate between two rows, so that neighbours read the same
  // words of both operands and shared memory can serve them together.
  static ISONNX_DEVICE int patch_row(int index) {
    const unsigned lane = threadIdx.x % kWarpSize;
    const unsigned warp_row = threadIdx.x / kWarpSize / (kThreadsAcross / 8);
    return static_cast<int>(warp_row * 4 + lane / 16 * 2 + lane % 2) * kPatchRows +
           index * (kRows / kPatchesDown);
  }
  static ISONNX_DEVICE int patch_column(int index) {
    const unsigned warp_column = threadIdx.x / kWarpSize % (kThreadsAcross / 8);
    return static_cast<int>(warp_column * 8 + threadIdx.x / 2 % 8) * kPatchColumns +
           index * (kColumns / kPatchesAcross);
  }

  static ISONNX_DEVICE void multiply(const Shared& shared, int buffer, Patch (&sums)[kPatches]) {
    const T* left = &shared.left.slices[buffer][0][patch_row(0)];
    const T* right = &shared.right.slices[buffer][0][patch_column(0)];
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      Run<T, kPatchRows> a[kPatchesDown];
      Run<T, kPatchColumns> b[kPatchesAcross];
#pragma unroll
      for (int i = 0; i < kPatchesDown; ++i) {
        a[i] = a[i].load(left + k * LeftStager::kSliceStride + i * (kRows / kPatchesDown));
      }
#pragma unroll
      for (int j = 0; j < kPatchesAcross; ++j) {
        b[j] = b[j].load(right + k * RightStager::kSliceStride + j * (kColumns / kPatchesAcross));
      }
#pragma unroll
      for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
        for (int j = 0; j < kPatchesAcross; ++j) {
          add_products<kFused>(sums[i / kPatchRows * kPatchesAcross + j][i % kPatchRows],
                               a[i / kPatchRows][i % kPatchRows], b[j]);
        }
      }
    }
  }
};

template <Tile kTile, bool kFused, class Product>
void launch_product(Stream& stream, const Product& product) {
  const ProductSizes& sizes = product.sizes;
  if (sizes.depth > INT32_MAX - kTile.depth) {
    fail(ErrorCode::kUnsupported, "CUDA cannot multiply along an axis of size ", sizes.depth);
  }
  launch(stream, sizes.blocks(kTile),
         TiledProduct<kTile.rows, kTile.columns, kTile.depth, kTile.thread_rows,
                      kTile.thread_columns, kTile.resident_blocks, kFused, Product>{
             product, Divisor::of(divide_up(sizes.rows, kTile.rows)),
             Divisor::of(divide_up(sizes.columns, kTile.columns))});
}

}  // namespace isonnx::cuda
