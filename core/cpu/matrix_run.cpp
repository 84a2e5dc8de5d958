// Feeds matrices to the machine. Operands are used where they lie if the machine can read them,
// and otherwise pass through buffers, a tile at a time.
#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "cpu/compiled_program.h"
#include "cpu/convert.h"
#include "cpu/matrix_parts.h"

namespace isonnx {

class MatrixRun {
 public:
  MatrixRun(const CompiledProgram& program, const MatrixInput* inputs, const MatrixOutput& output,
            size_t rows, size_t columns)
      : program_(program),
        inputs_(inputs),
        output_(output),
        rows_(rows),
        columns_(columns),
        size_(program.machine_.element_bytes),
        block_(program.machine_.block),
        joined_(should_join_rows()) {
    task_.steps = program.steps_.begin();
    task_.end_of_steps = program.steps_.end();
    auto* constants = const_cast<std::byte*>(program.constants_);  // The machine only reads them.
    for (size_t i = 0; i < program.constant_count_; ++i) {
      task_.slots[kFirstConstantSlot + i] = constants + i * block_ * size_;
    }
    for (size_t i = 0; i < kMaxProgramRegisters; ++i) {
      task_.slots[kFirstRegisterSlot + i] = registers_ + i * block_ * size_;
    }
  }

  void run() {
    bool needs_buffers = !is_direct_output();
    for (size_t i = 0; i < program_.input_count_; ++i) needs_buffers |= !is_direct(i);
    if (!needs_buffers) return run_tile({0, rows_, 0, columns_});
    const size_t capacity = size_ == 4 ? kTileBytes / 4 : kTileBytes / 8;
    const size_t tile_columns = std::min(columns_, capacity);
    const size_t tile_rows = rows_ == 1 ? 1 : capacity / tile_columns;
    for (size_t row = 0; row < rows_; row += tile_rows) {
      for (size_t column = 0; column < columns_; column += tile_columns) {
        run_tile({row, std::min(tile_rows, rows_ - row), column,
                  std::min(tile_columns, columns_ - column)});
      }
    }
  }

 private:
  static constexpr size_t kTileBytes = 4096;
  using Buffer = std::byte[kTileBytes + kMaxBlockBytes];

  struct Tile {
    size_t row;
    size_t rows;
    size_t column;
    size_t columns;

    ptrdiff_t offset(int64_t row_stride, int64_t column_stride) const {
      return static_cast<ptrdiff_t>(static_cast<int64_t>(row) * row_stride +
                                    static_cast<int64_t>(column) * column_stride);
    }
  };

  bool is_dense(int64_t row_stride) const { return row_stride == static_cast<int64_t>(columns_); }

  // Joined rows run as one long row. Rows shorter than a block must be joined. For others it saves
  // the overlapping last block of each row, but is worth no buffer that each tile has to fill.
  bool should_join_rows() const {
    if (rows_ == 1) return false;
    if (columns_ < block_) return true;
    bool is_free = is_dense(output_.row_stride);
    for (size_t i = 0; i < program_.input_count_; ++i) {
      const Walk walk = program_.walks_[i];
      is_free &= walk != Walk::kPerRow && (walk != Walk::kAlong || is_dense(inputs_[i].row_stride));
    }
    const bool gains = columns_ <= 2 * block_ || (columns_ & (block_ - 1)) != 0;
    return is_free && gains && rows_ >= 8 && columns_ < 8 * block_;
  }

  bool is_direct_output() const {
    using enum ElementType;
    const bool is_byte = output_.type == kUint8 || output_.type == kInt8 || output_.type == kBool;
    return (output_.type == program_.type_ || (is_byte && program_.type_ == kFloat32)) &&
           (!joined_ || is_dense(output_.row_stride));
  }

  // Whether the input needs no buffer that each tile fills anew.
  bool is_direct(size_t index) const {
    const MatrixInput& input = inputs_[index];
    const Walk walk = program_.walks_[index];
    if (walk == Walk::kStill || (walk == Walk::kPeriodic && joined_)) return true;
    if (input.type != program_.type_) return false;
    if (walk == Walk::kPerRow) return !joined_;
    return input.column_stride == 1 && (!joined_ || is_dense(input.row_stride));
  }

  // Makes a dense matrix of the program's type.
  void stage(const MatrixInput& input, const std::byte* source, size_t rows, size_t columns,
             std::byte* buffer) {
    const bool converts = input.type != program_.type_;
    const bool is_contiguous = input.column_stride == 1 &&
                               (rows == 1 || input.row_stride == static_cast<int64_t>(columns));
    if (!converts || !is_contiguous) {
      copy_matrix(program_.lanes_, converts ? size_of(input.type) : size_,
                  {source, static_cast<ptrdiff_t>(input.row_stride),
                   static_cast<ptrdiff_t>(input.column_stride), converts ? unconverted_ : buffer,
                   static_cast<ptrdiff_t>(columns), 1, rows, columns});
      source = unconverted_;
    }
    if (converts) {
      convert_to_program_type(program_.lanes_, input.type, source, program_.type_, buffer,
                              rows * columns);
    }
  }

  // One row, and then its beginning again for a block.
  void stage_period(const MatrixInput& input, const std::byte* source, std::byte* buffer) {
    stage(input, source, 1, columns_, buffer);
    const size_t repeats = columns_ >= block_ ? 1 : (block_ + columns_ - 1) / columns_;
    copy_matrix(program_.lanes_, size_,
                {buffer, 0, 1, buffer + columns_ * size_, static_cast<ptrdiff_t>(columns_), 1,
                 repeats, std::min(columns_, block_)});
  }

  void bind_input(size_t index, const Tile& tile, bool padded) {
    const MatrixInput& input = inputs_[index];
    const Walk walk = program_.walks_[index];
    std::byte* const buffer = buffers_[index];
    auto* source = static_cast<std::byte*>(const_cast<void*>(input.data));
    if (tile.row != 0 || tile.column != 0) {
      source += tile.offset(input.row_stride, input.column_stride) *
                static_cast<ptrdiff_t>(size_of(input.type));
    }
    const bool is_scalar = walk == Walk::kPerRow && !joined_;
    MachineTask::RowInput rows{source, static_cast<ptrdiff_t>(input.row_stride * size_),
                               static_cast<uint8_t>(index), is_scalar};
    if (walk == Walk::kPeriodic && joined_) {
      if (tile.row == 0) stage_period(input, source, buffer);
      rows.address = buffer;
    } else if (!is_direct(index) || (padded && !is_scalar)) {
      const size_t columns = is_scalar ? 1 : tile.columns;
      // Whatever the stack held might be subnormal, and so slow.
      if (padded) std::memset(buffer, 0, block_ * size_);
      stage(input, source, walk == Walk::kPeriodic ? 1 : tile.rows, columns, buffer);
      rows.address = buffer;
      rows.row_bytes = walk == Walk::kPeriodic ? 0 : static_cast<ptrdiff_t>(columns * size_);
    }
    task_.slots[index] = is_scalar ? buffer + kTileBytes : rows.address;
    if (is_scalar || (task_.rows > 1 && rows.row_bytes != 0)) {
      task_.row_inputs[task_.row_input_count++] = rows;
    }
  }

  void store_output(const Tile& tile, std::byte* target) {
    const std::byte* source = result_;
    if (output_.type != program_.type_) {
      const bool is_contiguous = tile.rows == 1 || is_dense(output_.row_stride);
      convert_from_program_type(program_.lanes_, program_.type_, result_, output_.type,
                                is_contiguous ? target : unconverted_, tile.rows * tile.columns,
                                program_.narrowing_);
      if (is_contiguous) return;
      source = unconverted_;
    }
    copy_matrix(program_.lanes_, size_of(output_.type),
                {source, static_cast<ptrdiff_t>(tile.columns), 1, target,
                 static_cast<ptrdiff_t>(output_.row_stride), 1, tile.rows, tile.columns});
  }

  void run_tile(const Tile& tile) {
    const size_t length = joined_ ? tile.rows * tile.columns : tile.columns;
    const bool padded = length < block_;
    task_.rows = joined_ ? 1 : tile.rows;
    task_.length = std::max(length, block_);
    task_.live = std::min(length, block_);
    task_.period = joined_ ? columns_ : 0;
    task_.row_input_count = 0;
    for (size_t i = 0; i < program_.input_count_; ++i) {
      if (program_.walks_[i] != Walk::kStill) bind_input(i, tile, padded);
    }
    auto* target = static_cast<std::byte*>(output_.data);
    if (tile.row != 0 || tile.column != 0) {
      target += tile.offset(output_.row_stride, 1) * static_cast<ptrdiff_t>(size_of(output_.type));
    }
    const bool buffers_output = padded || !is_direct_output();
    task_.output = buffers_output ? result_ : target;
    task_.output_type = buffers_output ? program_.type_ : output_.type;
    task_.output_row_bytes = static_cast<ptrdiff_t>(
        (buffers_output ? tile.columns : static_cast<size_t>(output_.row_stride)) *
        size_of(task_.output_type));
    if (!program_.machine_.run_machine(task_)) {
      fail(ErrorCode::kDivisionByZero, "an integer is divided by zero");
    }
    if (buffers_output) store_output(tile, target);
  }

  const CompiledProgram& program_;
  const MatrixInput* inputs_;
  const MatrixOutput& output_;
  size_t rows_;
  size_t columns_;
  size_t size_;
  size_t block_;
  bool joined_;
  MachineTask task_;
  alignas(64) std::byte registers_[kMaxProgramRegisters * kMaxBlockBytes];
  alignas(64) Buffer result_;
  alignas(64) Buffer buffers_[kMaxProgramInputs];
  alignas(64) std::byte unconverted_[2 * kTileBytes];
};

void CompiledProgram::run(const MatrixInput* inputs, const MatrixOutput& output, int64_t rows,
                          int64_t columns) const {
  MatrixRun(*this, inputs, output, static_cast<size_t>(rows), static_cast<size_t>(columns)).run();
}

}  // namespace isonnx
