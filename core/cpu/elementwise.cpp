#include <algorithm>
#include <numeric>
#include <span>

#include "cpu/compiled_program.h"
#include "cpu/cpu_kernels.h"
#include "cpu/matrix_parts.h"

namespace isonnx {
namespace {

// A costly program of one byte, such as a quantized Sigmoid, has only 256 results to find.
bool map_by_table(const ElementwiseProblem& problem, const CompiledProgram& program,
                  std::span<const MatrixInput> inputs, const Shape& shape, Threads& threads) {
  constexpr double kLookupCost = 0.35;
  if (inputs.size() != 1) return false;
  const MatrixInput& x = inputs[0];
  const bool is_bytewise = bits_of(x.type) == 8 && is_integer(x.type) &&
                           size_of(problem.output_type) == 1 && is_float(problem.program->type);
  if (!is_bytewise || shape.size() != 2 || shape[0] != 1 || shape[1] < 2048 ||
      x.column_stride != 1 || program.element_cost() < kLookupCost) {
    return false;
  }
  uint8_t table[256];
  std::iota(table, table + 256, 0);
  const MatrixInput codes{table, x.type, 0, 1};
  program.run(&codes, {table, problem.output_type, 256}, 1, 256);
  threads.for_ranges(shape[1], kLookupCost, [&](int64_t begin, int64_t end, int) {
    const auto* source = static_cast<const uint8_t*>(x.data);
    std::transform(source + begin, source + end, static_cast<uint8_t*>(problem.output) + begin,
                   [&](uint8_t code) { return table[code]; });
  });
  return true;
}

}  // namespace

void CpuKernels::elementwise(const ElementwiseProblem& problem) {
  if (std::ranges::find(problem.shape, 0) != problem.shape.end()) return;
  const size_t count = problem.inputs.size();
  Shape shape = problem.shape;
  Strides strides[kMaxProgramInputs];
  Strides* lists[kMaxProgramInputs];
  for (size_t i = 0; i < count; ++i) {
    strides[i] = problem.inputs[i].strides;
    lists[i] = &strides[i];
  }
  merge_axes(shape, {lists, count});
  if (shape.size() == 1) {
    // A lone element has stride 1 after merging, but it is best taken for a constant.
    for (size_t i = 0; i < count; ++i) strides[i] = {0, shape[0] == 1 ? 0 : strides[i][0]};
    shape.insert(0, 1);
  }

  MatrixInput inputs[kMaxProgramInputs];
  for (size_t i = 0; i < count; ++i) {
    const bool is_uniform = std::ranges::all_of(strides[i], [](int64_t step) { return step == 0; });
    inputs[i] = {problem.inputs[i].data, problem.inputs[i].type, strides[i][shape.size() - 2],
                 strides[i].back(), is_uniform};
  }
  const CompiledProgram program(lanes_, *problem.program, {inputs, count});
  if (map_by_table(problem, program, {inputs, count}, shape, threads_)) return;
  const Strides output_strides = dense_strides(shape);
  for_matrix_parts(threads_, shape, program.element_cost(), [&](const MatrixPart& part) {
    const auto byte_offset = [&](const Strides& steps, ElementType type) {
      return part.offset(steps) * static_cast<ptrdiff_t>(size_of(type));
    };
    MatrixInput parts[kMaxProgramInputs];
    for (size_t i = 0; i < count; ++i) {
      parts[i] = inputs[i];
      parts[i].data =
          static_cast<const std::byte*>(inputs[i].data) + byte_offset(strides[i], inputs[i].type);
    }
    void* output =
        static_cast<std::byte*>(problem.output) + byte_offset(output_strides, problem.output_type);
    program.run(parts, {output, problem.output_type, shape.back()}, part.rows, part.columns);
  });
}

}  // namespace isonnx
