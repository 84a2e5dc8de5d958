// A block of rows goes through all steps while it is in cache.
#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"
#include "cpu/compiled_program.h"
#include "cpu/host/cpu_host_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

using enum ElementType;

// Large enough to hide the cost of starting a step, and small enough to stay near the core.
constexpr int64_t kBlockElements = 16384;
constexpr auto kAlignedFloats = static_cast<int64_t>(kAlignment / sizeof(float));
// In nanoseconds, for one element in one step.
constexpr double kElementCost = 0.1;

// One run of a group.
class Replay {
 public:
  Replay(const RowGroupProblem& problem, const LaneKernels& lanes, Kernels& kernels,
         const ScratchSource& scratch)
      : problem_(problem),
        lanes_(lanes),
        kernels_(kernels),
        memory_(scratch(kUint8, {std::ssize(problem.steps), sizeof(CompiledProgram)})) {
    for (size_t i = 0; i < problem.steps.size(); ++i) prepare(i);
  }

  void run(Threads& threads, const ScratchSource& scratch) {
    const int64_t block = std::clamp<int64_t>(kBlockElements / widest_, 1, problem_.rows);
    int64_t floats = 0;
    for (size_t i = 0; i + 1 < problem_.steps.size(); ++i) {
      stages_[i].offset = floats;
      floats += round_up(block * stages_[i].width, kAlignedFloats);
    }
    Tensor buffers = scratch(kFloat32, {threads.count(), floats});
    const auto run_rows = [&](int64_t begin, int64_t end, int worker) {
      for (int64_t row = begin; row < end; row += block) {
        run_block(row, std::min(block, end - row), buffers.data<float>() + worker * floats);
      }
    };
    if (uses_kernels_) return run_rows(0, problem_.rows, 0);
    const double row_cost =
        kElementCost * static_cast<double>(widest_ * std::ssize(problem_.steps));
    threads.for_ranges(problem_.rows, row_cost, run_rows);
  }

 private:
  struct Source {
    const float* input;  // Null for a step's result.
    size_t step;
    int64_t width;
    int64_t row_stride;
  };

  struct Stage {
    InlineVector<Source, kMaxProgramInputs> sources;
    const CompiledProgram* program = nullptr;
    int64_t width = 1;
    int64_t offset = 0;  // In a worker's buffer.
  };

  using Matrices = std::array<MatrixInput, kMaxProgramInputs>;

  Source source_of(int64_t operand) const {
    if (operand < 0) {
      const auto step = static_cast<size_t>(-1 - operand);
      return {nullptr, step, stages_[step].width, stages_[step].width};
    }
    const RowGroupProblem::Input& input = problem_.inputs[static_cast<size_t>(operand)];
    return {input.data, 0, input.width, input.row_stride};
  }

  void prepare(size_t index) {
    const RowStep& step = problem_.steps[index];
    Stage& stage = stages_[index];
    stage.width = problem_.widths[index];
    for (const int64_t operand : step.operands) {
      stage.sources.push_back(source_of(operand));
      const int64_t width = stage.sources.back().width;
      widest_ = std::max(widest_, width);
      uses_kernels_ |= width == 0 || std::cmp_greater(width, kSumChunk);
    }
    if (step.program == nullptr || stage.width == 0) return;
    static_assert(std::is_trivially_destructible_v<CompiledProgram>);
    const Matrices matrices = matrices_of(stage, 0, nullptr);
    stage.program =
        std::construct_at(memory_.data<CompiledProgram>() + index, lanes_, *step.program,
                          std::span(matrices).first(stage.sources.size()));
  }

  const float* data_of(const Source& source, int64_t row, const float* buffer) const {
    if (source.input != nullptr) return source.input + row * source.row_stride;
    return buffer != nullptr ? buffer + stages_[source.step].offset : nullptr;
  }

  // A column of results is computed as one row.
  Matrices matrices_of(const Stage& stage, int64_t row, const float* buffer) const {
    Matrices matrices;
    for (size_t i = 0; i < stage.sources.size(); ++i) {
      const Source& source = stage.sources[i];
      const bool is_uniform = source.width == 1 && source.row_stride == 0;
      matrices[i] = {data_of(source, row, buffer), kFloat32, source.row_stride,
                     source.width == 1 ? 0 : 1, is_uniform};
      if (stage.width == 1) std::swap(matrices[i].row_stride, matrices[i].column_stride);
    }
    return matrices;
  }

  void reduce(Reduction reduction, const float* input, int64_t rows, int64_t length,
              float* output) const {
    if (uses_kernels_) {
      return kernels_.reduce({reduction, kFloat32, {rows, length, 1}, input, output});
    }
    lanes_.floats.reduce_rows(reduction, input, static_cast<size_t>(rows),
                              static_cast<size_t>(length), output);
    if (reduction != Reduction::kMean) return;
    for (int64_t i = 0; i < rows; ++i) output[i] /= static_cast<float>(length);
  }

  void run_block(int64_t row, int64_t rows, float* buffer) const {
    for (size_t i = 0; i < problem_.steps.size(); ++i) {
      const Stage& stage = stages_[i];
      float* result = i + 1 == problem_.steps.size() ? problem_.output + row * stage.width
                                                     : buffer + stage.offset;
      if (problem_.steps[i].program == nullptr) {
        const Source& source = stage.sources[0];
        reduce(problem_.steps[i].reduction, data_of(source, row, buffer), rows, source.width,
               result);
      } else if (stage.width > 0) {
        const int64_t columns = stage.width == 1 ? rows : stage.width;
        stage.program->run(matrices_of(stage, row, buffer).data(), {result, kFloat32, columns},
                           stage.width == 1 ? 1 : rows, columns);
      }
    }
  }

  const RowGroupProblem& problem_;
  const LaneKernels& lanes_;
  Kernels& kernels_;
  Tensor memory_;  // Of the compiled programs, which are too large for the stack.
  std::array<Stage, kMaxRowSteps> stages_;
  int64_t widest_ = 1;
  // Empty and very long rows need the general reduction, which starts threads itself.
  bool uses_kernels_ = false;
};

}  // namespace

void CpuHostKernels::row_group(const RowGroupProblem& problem) {
  if (problem.rows > 0) Replay(problem, lanes_, kernels_, scratch_).run(threads_, scratch_);
}

}  // namespace isonnx
