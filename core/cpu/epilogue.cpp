#include "cpu/epilogue.h"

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

}  // namespace

EpilogueRunner::EpilogueRunner(const LaneKernels& lanes, const Epilogue& epilogue)
    : epilogue_(epilogue) {
  if (epilogue.program == nullptr) return;
  MatrixInput inputs[kMaxProgramInputs];
  locate_inputs(epilogue, nullptr, 1, 0, 0, inputs);
  program_.emplace(lanes, *epilogue.program, std::span(inputs, epilogue.operands.size() + 1));
}

void EpilogueRunner::apply(float* tile, int64_t row_stride, int64_t first_row, int64_t rows,
                           int64_t first_column, int64_t columns) const {
  if (!program_ || rows == 0 || columns == 0) return;
  MatrixInput inputs[kMaxProgramInputs];
  locate_inputs(epilogue_, tile, row_stride, first_row, first_column, inputs);
  program_->run(inputs, {tile, ElementType::kFloat32, row_stride}, rows, columns);
}

}  // namespace isonnx
