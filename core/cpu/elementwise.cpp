#include <algorithm>

#include "cpu/compiled_program.h"
#include "cpu/cpu_kernels.h"
#include "cpu/elementwise_shortcuts.h"
#include "cpu/matrix_parts.h"

namespace isonnx {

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
  const bool is_flat = shape.size() == 2 && shape[0] == 1;
  if (is_flat && try_shortcut({lanes_, problem, program, {inputs, count}, shape[1]}, threads_))
    return;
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
