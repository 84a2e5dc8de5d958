// The products that run on integer dot instructions. Their tasks take whole chains.
#include <algorithm>

#include "cpu/blocked_product.h"
#include "cpu/cpu_kernels.h"

namespace isonnx {
namespace {

constexpr int64_t kColumnStep = 64;
constexpr int64_t kPartsPerThread = 8;
constexpr double kWeightCost = 0.06;  // Nanoseconds, for fetching one from memory.
constexpr int64_t kPreparedBytes = 192 * 1024;

struct Part {
  int64_t batch;
  int64_t row;
  int64_t column;
  int rows;
  int columns;
  PreparedRows prepared;
  uint32_t* spare;
  int32_t* sums;  // Room for the part's results.
};

struct Sizes {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t spare_for_column = 0;  // Words.
};

void for_parts(const DotKernels& dot, Threads& threads, const Sizes& all,
               FunctionRef<void(const Part&)> run) {
  if (all.batches == 0 || all.rows == 0 || all.columns == 0) return;
  const auto row_size = static_cast<int64_t>(PreparedRows::size_of_row(all.depth));
  const int64_t most_rows = all.columns <= kColumnStep ? 192 : 96;
  const int64_t row_blocks =
      divide_up(all.rows, std::clamp<int64_t>(kPreparedBytes / (2 * all.depth + 1), 24, most_rows));
  const int64_t rows = round_up(divide_up(all.rows, row_blocks), 12);
  const int64_t row_parts = divide_up(all.rows, rows);
  int64_t columns = std::min(round_up(all.columns, kColumnStep),
                             (all.rows <= 4 && threads.count() == 1 ? 16 : 2) * kColumnStep);
  const int64_t wide_parts = all.batches * row_parts * divide_up(all.columns, columns);
  if (threads.count() > 1 && wide_parts < kPartsPerThread * threads.count()) columns = kColumnStep;
  const int64_t column_parts = divide_up(all.columns, columns);
  const int64_t spare_size = (all.spare_for_column + rows) * columns;
  const size_t bytes =
      checked_byte_size(ElementType::kUint32, {spare_size + (rows + 1) * row_size});
  const double cost = static_cast<double>(columns * (all.depth + 16)) *
                      (kWeightCost + multiply_add_cost(dot) / 2 *
                                         static_cast<double>(std::min(rows, all.rows) + 2));

  // The rows that each worker has in its scratch memory.
  int64_t prepared[kMaxThreads];
  std::fill_n(prepared, threads.count(), -1);
  const auto run_parts = [&](int64_t begin, int64_t end, int worker) {
    auto* memory = static_cast<uint32_t*>(threads.scratch(worker, bytes));
    for (int64_t index = begin; index < end; ++index) {
      const int64_t row = index / column_parts % row_parts * rows;
      const int64_t column = index % column_parts * columns;
      const int64_t row_part = index / column_parts;
      const bool are_ready = prepared[worker] == row_part;
      if (!are_ready) prepared[worker] = row_part;
      run({.batch = index / column_parts / row_parts,
           .row = row,
           .column = column,
           .rows = static_cast<int>(std::min(rows, all.rows - row)),
           .columns = static_cast<int>(std::min(columns, all.columns - column)),
           .prepared = {memory + spare_size, are_ready},
           .spare = memory + rows * columns,
           .sums = reinterpret_cast<int32_t*>(memory)});
    }
  };
  threads.for_ranges(all.batches * row_parts * column_parts, cost, run_parts);
}

// From this row and column on.
ByteMatrix byte_matrix(const IntegerGemmProblem::Side& side, const Shape& batch, int64_t index,
                       int64_t row, int64_t column) {
  static constexpr uint8_t kZero = 0;
  const auto start_of = [&](const Matrices& matrices) {
    return static_cast<const uint8_t*>(matrices.data) +
           offset_at(index, batch, matrices.batch_strides) + row * matrices.row_stride +
           column * matrices.column_stride;
  };
  const Matrices& zeros = side.zero_points;
  return {
      start_of(side.values),
      static_cast<ptrdiff_t>(side.values.row_stride),
      static_cast<ptrdiff_t>(side.values.column_stride),
      zeros.data == nullptr ? &kZero : start_of(zeros),
      static_cast<ptrdiff_t>(zeros.data == nullptr ? 0 : zeros.row_stride + zeros.column_stride),
      static_cast<uint8_t>(side.type == ElementType::kInt8 ? 0x80 : 0)};
}

BlockWeights weights_from(const BlockGemmProblem& problem, int64_t column, int columns) {
  const int64_t blocks = divide_up(problem.depth, problem.block);
  return {columns,
          problem.bits,
          static_cast<ptrdiff_t>(problem.block),
          static_cast<ptrdiff_t>(blocks),
          problem.codes + column * (blocks * problem.block * problem.bits / 32),
          problem.scales + column * blocks,
          problem.zero_points == nullptr ? nullptr : problem.zero_points + column * blocks,
          problem.values};
}

// Widens the weights one block at a time, for the float32 loops.
class DequantizingProduct final : public BlockedProduct {
 public:
  DequantizingProduct(const DotKernels& dot, const BlockGemmProblem& problem)
      : BlockedProduct(dot), problem_(problem) {
    layout_ = {.batches = 1,
               .rows = problem.rows,
               .columns = problem.columns,
               .segment_length = problem.depth,
               .weights = Weights::kCopied,
               .bias = problem.bias,
               .output = problem.output};
  }

 private:
  void locate_rows(const Block& block, const float** table, float* /*spare*/) const override {
    for (int row = 0; row < block.rows; ++row) {
      table[row] = problem_.a + (block.first_row + row) * problem_.depth + block.offset;
    }
  }

  void locate_weights(const Block& block, float* spare, Product& product) const override {
    const auto rows = static_cast<int>(round_up(block.length, 16));
    dot_.dequantize(weights_from(problem_, block.first_column, block.columns),
                    static_cast<ptrdiff_t>(block.offset), rows, spare);
    product.b = spare;
    product.b_row_stride = dot_.panel_width;
    product.b_panel_stride = ptrdiff_t{dot_.panel_width} * rows;
  }

  const BlockGemmProblem& problem_;
};

}  // namespace

void CpuKernels::integer_gemm(const IntegerGemmProblem& problem) {
  const EpilogueRunner epilogue(lanes_, problem.epilogue);
  const int64_t words = divide_up(problem.depth, 4);
  const Sizes sizes{element_count(problem.batch), problem.rows, problem.columns, problem.depth,
                    problem.b_is_packed ? 0 : words};
  const bool is_staged = epilogue && problem.epilogue_type != ElementType::kFloat32;
  const auto size =
      static_cast<int64_t>(is_staged ? size_of(problem.epilogue_type) : sizeof(int32_t));
  IntegerGemmProblem::Side b = problem.b;
  if (problem.b_is_packed) b.values = {b.values.data, 0, 0, Strides(problem.batch.size(), 0)};
  for_parts(dot_, threads_, sizes, [&](const Part& part) {
    const int64_t row = part.batch * problem.rows + part.row;
    auto* output =
        static_cast<std::byte*>(problem.output) + (row * problem.columns + part.column) * size;
    IntegerProduct product{
        .rows = part.rows,
        .columns = part.columns,
        .depth = static_cast<ptrdiff_t>(problem.depth),
        .a = byte_matrix(problem.a, problem.batch, part.batch, part.row, 0),
        .b = byte_matrix(b, problem.batch, part.batch, 0, part.column),
        .b_words = part.spare,
        .prepared = part.prepared,
        .c = is_staged ? part.sums : reinterpret_cast<int32_t*>(output),
        .c_row_stride = static_cast<ptrdiff_t>(is_staged ? part.columns : problem.columns),
        .converts_to_float = static_cast<bool>(epilogue)};
    if (problem.b_is_packed) {
      product.b_words = static_cast<const uint32_t*>(b.values.data) + part.column * words;
    } else {
      dot_.pack_bytes(product.b, product.depth, part.columns, part.spare);
    }
    dot_.multiply_integers(product);
    if (!epilogue) return;
    epilogue.apply(reinterpret_cast<float*>(product.c), product.c_row_stride, row, part.rows,
                   part.column, part.columns, {output, problem.epilogue_type, problem.columns});
  });
}

void CpuKernels::block_gemm(const BlockGemmProblem& problem) {
  const EpilogueRunner epilogue(lanes_, problem.epilogue);
  if (!problem.quantizes_a && (problem.rows > 1 || problem.depth % 16 != 0)) {
    return DequantizingProduct(dot_, problem).run(threads_, epilogue);
  }
  const auto multiply = problem.quantizes_a ? dot_.multiply_blocks : dot_.multiply_row_by_blocks;
  const Sizes sizes{1, problem.rows, problem.columns, round_up(problem.depth, problem.block)};
  for_parts(dot_, threads_, sizes, [&](const Part& part) {
    float* c = problem.output + part.row * problem.columns + part.column;
    multiply({.rows = part.rows,
              .depth = static_cast<ptrdiff_t>(problem.depth),
              .a = problem.a + part.row * problem.depth,
              .b = weights_from(problem, part.column, part.columns),
              .prepared = part.prepared,
              .bias = problem.bias == nullptr ? nullptr : problem.bias + part.column,
              .c = c,
              .c_row_stride = static_cast<ptrdiff_t>(problem.columns)});
    if (!epilogue) return;
    epilogue.apply(c, problem.columns, part.row, part.rows, part.column, part.columns);
  });
}

}  // namespace isonnx
