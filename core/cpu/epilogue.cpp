#include "cpu/epilogue.h"

#include <bit>
#include <cmath>

namespace isonnx {
namespace {

// The program's inputs for the tile that starts at [row, column].
void locate_inputs(const Epilogue& epilogue, const float* tile, int64_t row_stride, int64_t row,
                   int64_t column, MatrixInput* inputs) {
  *inputs++ = {tile, ElementType::kFloat32, row_stride, 1};
  for (const Epilogue::Input& operand : epilogue.operands) {
    *inputs++ = {operand.data + row * operand.row_stride + column * operand.column_stride,
                 ElementType::kFloat32, operand.row_stride, operand.column_stride,
                 operand.row_stride == 0 && operand.column_stride == 0};
  }
}

// Max and then Min with constants, where those are neither NaN nor order the zeros.
std::optional<Bounds> bounds_of(const Program& program) {
  using enum Operand::Kind;
  Bounds bounds{-INFINITY, INFINITY};
  Operand value{kInput, 0};
  const auto is_value = [&](Operand x) { return x.kind == value.kind && x.index == value.index; };
  for (const auto& [opcode, target, arguments] : program.instructions) {
    if (!is_value(arguments[0]) || arguments[1].kind != kConstant) return std::nullopt;
    const auto bound = static_cast<float>(program.constants[arguments[1].index].real);
    if (opcode == Opcode::kMax && value.kind == kInput &&
        (bound < 0 || bound > 0 || std::bit_cast<int32_t>(bound) == 0)) {
      bounds.low = bound;
    } else if (opcode == Opcode::kMin && bounds.high == INFINITY && bound > 0) {
      bounds.high = bound;
    } else {
      return std::nullopt;
    }
    value = {kRegister, target};
  }
  return is_value(program.result) ? std::optional(bounds) : std::nullopt;
}

}  // namespace

EpilogueRunner::EpilogueRunner(const LaneKernels& lanes, const Epilogue& epilogue)
    : epilogue_(epilogue) {
  if (epilogue.program == nullptr) return;
  bounds_ = bounds_of(*epilogue.program);
  MatrixInput inputs[kMaxProgramInputs];
  locate_inputs(epilogue, nullptr, 1, 0, 0, inputs);
  program_.emplace(lanes, *epilogue.program, std::span(inputs, epilogue.operands.size() + 1));
}

void EpilogueRunner::apply(float* tile, int64_t row_stride, int64_t first_row, int64_t rows,
                           int64_t first_column, int64_t columns) const {
  apply(tile, row_stride, first_row, rows, first_column, columns,
        {tile, ElementType::kFloat32, row_stride});
}

void EpilogueRunner::apply(const float* tile, int64_t row_stride, int64_t first_row, int64_t rows,
                           int64_t first_column, int64_t columns,
                           const MatrixOutput& target) const {
  if (!program_ || rows == 0 || columns == 0) return;
  MatrixInput inputs[kMaxProgramInputs];
  locate_inputs(epilogue_, tile, row_stride, first_row, first_column, inputs);
  program_->run(inputs, target, rows, columns);
}

}  // namespace isonnx
