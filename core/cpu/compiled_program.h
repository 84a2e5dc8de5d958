#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/lanes/machine_code.h"

namespace isonnx {

struct LaneKernels;
struct TypeKernels;

// A matrix that a program reads. Strides count elements.
struct MatrixInput {
  const void* data;
  ElementType type;
  int64_t row_stride;
  int64_t column_stride;
  bool is_uniform = false;  // `data` is the only element that any run will read.
};

// Rows are dense.
struct MatrixOutput {
  void* data;
  ElementType type;
  int64_t row_stride;
};

// A program translated for the machine. Making one allocates nothing and takes about as long as a
// few hundred elements. Threads may share it.
class CompiledProgram {
 public:
  // Later runs may pass other addresses and strides, as long as the same strides are 0.
  CompiledProgram(const LaneKernels& lanes, const Program& program,
                  std::span<const MatrixInput> inputs);

  // The output may be the memory of an input that has its strides and element size.
  void run(const MatrixInput* inputs, const MatrixOutput& output, int64_t rows,
           int64_t columns) const;

  // Whether it is one instruction, for which the machine would call a function in each block.
  bool is_lone_call() const { return steps_.size() == 2 && steps_[1].action == Action::kCall; }

  // Roughly, in nanoseconds.
  double element_cost() const;

 private:
  friend class ProgramCompiler;
  friend class MatrixRun;

  const LaneKernels& lanes_;
  const TypeKernels& machine_;
  ElementType type_;
  NarrowingRule narrowing_;
  size_t input_count_;
  Walk walks_[kMaxProgramInputs];  // kStill for an input that is uniform or is never read.
  size_t constant_count_ = 0;
  InlineVector<MachineStep, 4 * kMaxProgramLength + 1> steps_;
  alignas(64) std::byte constants_[kMaxMachineConstants * kMaxBlockBytes];
};

}  // namespace isonnx
