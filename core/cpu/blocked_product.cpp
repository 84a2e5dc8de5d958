#include "cpu/blocked_product.h"

#include <algorithm>

#include "base/job.h"

namespace isonnx {
namespace {

// Sizes count floats, and suit a first cache of 32 KB and a second of 512 KB.
constexpr int64_t kSmallWeights = 24 * 1024;  // Stay in the second cache throughout.
constexpr int64_t kNearActivations = 5 * 1024;
constexpr int64_t kRowStep = 24;  // Whole tiles of any height.
constexpr int64_t kMaxRows = Product::kMaxRows;
constexpr int64_t kRowsForLargeWeights = 144;
constexpr int64_t kMaxColumns = 256;
constexpr int64_t kColumnStep = 64;  // Whole panels of any width.
constexpr int64_t kFewRows = 4;
constexpr int64_t kTasksPerThread = 4;

// The size, in whole steps, that cuts `total` into equal parts of at most `limit`.
int64_t even_cut(int64_t total, int64_t limit, int64_t step) {
  if (total <= limit) return total;
  return round_up(divide_up(total, divide_up(total, limit)), step);
}

}  // namespace

int64_t packed_panel_width(const DotKernels& dot, int64_t columns) {
  return round_up(std::clamp<int64_t>(columns, 1, dot.panel_width), dot.lanes);
}

struct BlockedProduct::Cuts {
  int64_t rows;
  int64_t columns;
  int64_t segments;
  int64_t length;
};

struct BlockedProduct::Workspace {
  float* weights;
  float* rows;
  const float** table;
};

int64_t BlockedProduct::packed_size() const {
  return depth() * round_up(layout_.columns, packed_panel_width(dot_, layout_.columns));
}

void BlockedProduct::locate_packed(const float* matrix, const Block& block,
                                   Product& product) const {
  const int64_t width = packed_panel_width(dot_, layout_.columns);
  const int64_t first_link = block.first_segment * layout_.segment_length + block.offset;
  const int64_t end_link = first_link + int64_t{block.segments} * block.length;
  product.b = matrix + block.first_column * depth() + first_link * width;
  product.b_row_stride = static_cast<ptrdiff_t>(width);
  product.b_panel_stride = static_cast<ptrdiff_t>(width * depth());
  if (depth() * layout_.columns <= kSmallWeights && block.first_row > 0) return;
  const int64_t end_column = block.first_column + block.columns;
  if (end_link < depth()) {
    product.next_b = matrix + block.first_column * depth() + end_link * width;
  } else {
    product.next_b = matrix + (end_column < layout_.columns ? end_column * depth() : 0);
  }
}

BlockedProduct::Cuts BlockedProduct::choose_cuts(int threads) const {
  const Layout& all = layout_;
  int64_t rows = kRowsForLargeWeights;
  int64_t columns = kMaxColumns;
  int64_t links = kMaxBlockDepth;
  if (all.weights == Weights::kCopied) {
    // Many rows share each copy. Where there are few, it should stay in the first cache.
    rows = kMaxRows;
    columns = all.rows <= kFewRows ? kColumnStep : 2 * kColumnStep;
    links = all.rows <= kFewRows ? 64 : 512;
  } else if (all.rows <= 2) {
    columns = 2 * kColumnStep;
    // Memory sets the pace, and gives a panel fastest from end to end.
    if (all.allows_deep_blocks) links *= 16;
  } else if (depth() * all.columns <= kSmallWeights) {
    const int64_t near_rows = kNearActivations / (all.segment_length + all.columns);
    rows = std::clamp(near_rows / kRowStep * kRowStep, kRowStep, kMaxRows);
  }
  Cuts cuts{even_cut(all.rows, rows, kRowStep / 4), even_cut(all.columns, columns, kColumnStep), 1,
            std::max<int64_t>(even_cut(all.segment_length, links, 16), 1)};
  if (all.rows > 4 * rows) cuts.rows = rows;
  cuts.segments = even_cut(all.segments, links / cuts.length, 1);

  const auto tasks = [&] {
    return all.batches * divide_up(all.rows, cuts.rows) * divide_up(all.columns, cuts.columns);
  };
  while (threads > 1 && tasks() < kTasksPerThread * threads) {
    const bool splits_rows = cuts.rows > kRowStep;
    if (cuts.columns > kColumnStep && (cuts.columns >= cuts.rows || !splits_rows)) {
      cuts.columns = round_up(divide_up(cuts.columns, 2), kColumnStep);
    } else if (splits_rows) {
      cuts.rows = round_up(divide_up(cuts.rows, 2), kRowStep / 4);
    } else {
      break;
    }
  }
  return cuts;
}

void BlockedProduct::run_block(Block block, const Cuts& cuts, const Workspace& workspace,
                               const EpilogueRunner& epilogue) const {
  const Layout& all = layout_;
  const int64_t stride = all.side_by_side ? all.batches * all.columns : all.columns;
  const int64_t row = block.first_row + (all.side_by_side ? 0 : block.batch * all.rows);
  const int64_t column = block.first_column + (all.side_by_side ? block.batch * all.columns : 0);
  Product product{.rows = block.rows,
                  .columns = block.columns,
                  .a = workspace.table,
                  .c = all.output + row * stride + column,
                  .c_row_stride = static_cast<ptrdiff_t>(stride),
                  .bias = all.bias == nullptr ? nullptr : all.bias + column,
                  .skips_zeros = all.weights_are_finite};
  const float* operand = epilogue.matrix_operand(stride);
  while (!product.finishes) {
    block.segments = static_cast<int>(std::min(cuts.segments, all.segments - block.first_segment));
    block.length = static_cast<int>(std::min(cuts.length, all.segment_length - block.offset));
    locate_rows(block, workspace.table, workspace.rows);
    locate_weights(block, workspace.weights, product);
    block.offset += block.length;
    if (block.offset == all.segment_length) {
      block.offset = 0;
      block.first_segment += block.segments;
    }
    product.segments = block.segments;
    product.segment_length = block.length;
    product.finishes = block.first_segment == all.segments;
    if (product.finishes && operand != nullptr)
      product.next_operand = operand + row * stride + column;
    if (product.finishes) product.bounds = epilogue.bounds();
    dot_.multiply(product);
    if (depth() > kMaxBlockDepth * 4 && block.rows > kFewRows) check_abort();
    product.resumes = true;
  }
  epilogue.apply_unless_bounds(product.c, stride, row, block.rows, column, block.columns);
}

void BlockedProduct::run(Threads& threads, const EpilogueRunner& epilogue, bool backwards) const {
  const Layout& all = layout_;
  if (all.batches == 0 || all.rows == 0 || all.columns == 0) return;
  // Few rows cost as much as reading the weights.
  const double cost = multiply_add_cost(dot_) * static_cast<double>(all.batches * all.columns) *
                      static_cast<double>(all.rows + 3) * static_cast<double>(depth() + 8);
  const Cuts cuts = choose_cuts(threads.count_for(cost));
  const int64_t row_blocks = divide_up(all.rows, cuts.rows);
  const int64_t column_blocks = divide_up(all.columns, cuts.columns);
  const int64_t tasks = all.batches * row_blocks * column_blocks;

  const int64_t links = round_up(cuts.segments * cuts.length, 16);
  const int64_t weights_size =
      all.weights == Weights::kCopied ? links * round_up(cuts.columns, kColumnStep) : 0;
  const int64_t rows_size = all.copies_rows ? links * cuts.rows : 0;
  const auto bytes = static_cast<size_t>((weights_size + rows_size) * sizeof(float) +
                                         cuts.segments * cuts.rows * sizeof(float*));

  const auto run_tasks = [&](int64_t begin, int64_t end, int worker) {
    auto* memory = static_cast<float*>(threads.scratch(worker, bytes));
    const Workspace workspace{memory, memory + weights_size,
                              reinterpret_cast<const float**>(memory + weights_size + rows_size)};
    for (int64_t i = begin; i < end; ++i) {
      const int64_t task = backwards ? begin + end - 1 - i : i;
      Block block{.batch = task / column_blocks / row_blocks,
                  .first_row = task / column_blocks % row_blocks * cuts.rows,
                  .first_column = task % column_blocks * cuts.columns};
      block.rows = static_cast<int>(std::min(cuts.rows, all.rows - block.first_row));
      block.columns = static_cast<int>(std::min(cuts.columns, all.columns - block.first_column));
      run_block(block, cuts, workspace, epilogue);
    }
  };
  threads.for_ranges(tasks, cost / static_cast<double>(tasks), run_tasks);
}

}  // namespace isonnx
