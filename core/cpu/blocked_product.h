#pragma once

#include <cstddef>
#include <cstdint>

#include "base/threads.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/epilogue.h"

namespace isonnx {

// Roughly the nanoseconds that one multiply-add takes.
inline double multiply_add_cost(const DotKernels& dot) { return 0.18 / dot.lanes; }

int64_t packed_panel_width(const DotKernels& dot, int64_t columns);

// A batch of float32 matrix products, cut into blocks for the caches and the threads.
// Subclasses say where a block's operands are.
class BlockedProduct {
 public:
  void run(Threads& threads, const EpilogueRunner& epilogue, bool backwards = false) const;

 protected:
  // No block has more links than this, unless the layout allows it.
  static constexpr int kMaxBlockDepth = 512;

  enum class Weights : uint8_t { kPacked, kInPlace, kCopied };

  struct Layout {
    int64_t batches;
    int64_t rows;
    int64_t columns;
    int64_t segments = 1;
    int64_t segment_length;
    Weights weights = Weights::kPacked;
    bool weights_are_finite = false;  // Known only of packed ones.
    bool copies_rows = false;
    bool allows_deep_blocks = false;
    // The batches' results lie side by side, as a convolution's groups do, or else one below
    // another.
    bool side_by_side = false;
    const float* bias;
    float* output;
  };

  struct Block {
    int64_t batch;
    int64_t first_row;
    int64_t first_column;
    int64_t first_segment;
    int64_t offset;  // Into each segment; a multiple of 16.
    int rows;
    int columns;
    int segments;
    int length;  // Of each segment's part.
  };

  explicit BlockedProduct(const DotKernels& dot) : dot_(dot) {}
  ~BlockedProduct() = default;

  // Fills Product::a. With `copies_rows`, `spare` has room for each row, in whole vectors.
  virtual void locate_rows(const Block& block, const float** table, float* spare) const = 0;
  // Sets Product::b and its strides. For kCopied, `spare` has room for the block in whole panels.
  virtual void locate_weights(const Block& block, float* spare, Product& product) const = 0;

  // The floats of one packed matrix.
  int64_t packed_size() const;
  void locate_packed(const float* matrix, const Block& block, Product& product) const;

  const DotKernels& dot_;
  Layout layout_{};

 private:
  struct Cuts;
  struct Workspace;

  int64_t depth() const { return layout_.segments * layout_.segment_length; }
  Cuts choose_cuts(int threads) const;
  void run_block(Block block, const Cuts& cuts, const Workspace& workspace,
                 const EpilogueRunner& epilogue) const;
};

}  // namespace isonnx
