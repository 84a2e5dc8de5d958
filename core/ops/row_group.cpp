#include "ops/row_group.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "base/memory.h"
#include "kernels/cpu/compiled_program.h"
#include "kernels/cpu/cpu_kernels.h"
#include "kernels/lanes/lane_kernels.h"
#include "ops/arguments.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

using enum ElementType;

// Large enough to hide the cost of starting a step, and small enough to stay near the core.
constexpr int64_t kBlockElements = 16384;
constexpr auto kAlignedFloats = static_cast<int64_t>(kAlignment / sizeof(float));
// In nanoseconds, for one element in one step.
constexpr double kElementCost = 0.1;

struct RowGroup {
  std::vector<RowStep> steps;
  std::vector<bool> is_constant;  // By input.
};

Shape leading_axes(const Shape& shape) {
  expect_least_rank(shape, 1, "the input");
  return shape.slice(0, shape.size() - 1);
}

// One run of a group.
class Replay {
 public:
  Replay(const RowGroup& group, Context& context)
      : group_(group),
        context_(context),
        lanes_(dynamic_cast<CpuKernels&>(context.kernels()).lanes()),
        memory_(context.scratch(kUint8, {std::ssize(group.steps), sizeof(CompiledProgram)})) {
    for (size_t i = 0; i < group.steps.size(); ++i) prepare(i);
  }

  void run() {
    Shape shape = leading_axes(context_.input_shape(0));
    const int64_t rows = element_count(shape);
    shape.push_back(stages_[group_.steps.size() - 1].width);
    output_ = context_.output_in_place(0, shape).data<float>();
    if (rows == 0) return;

    const int64_t block = std::clamp<int64_t>(kBlockElements / widest_, 1, rows);
    int64_t floats = 0;
    for (size_t i = 0; i + 1 < group_.steps.size(); ++i) {
      stages_[i].offset = floats;
      floats += round_up(block * stages_[i].width, kAlignedFloats);
    }
    Tensor buffers = context_.scratch(kFloat32, {context_.threads().count(), floats});
    const auto run_rows = [&](int64_t begin, int64_t end, int worker) {
      for (int64_t row = begin; row < end; row += block) {
        run_block(row, std::min(block, end - row), buffers.data<float>() + worker * floats);
      }
    };
    if (uses_kernels_) return run_rows(0, rows, 0);
    const double row_cost = kElementCost * static_cast<double>(widest_ * std::ssize(group_.steps));
    context_.threads().for_ranges(rows, row_cost, run_rows);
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

  Source source_of(int64_t operand) {
    if (operand < 0) {
      const auto step = static_cast<size_t>(-1 - operand);
      return {nullptr, step, stages_[step].width, stages_[step].width};
    }
    const Tensor& input = context_.input(operand);
    const int64_t width = input.rank() > 0 ? input.shape().back() : 1;
    if (!group_.is_constant[operand]) {
      expect_shape(leading_axes(input.shape()), leading_axes(context_.input_shape(0)), "the rows");
    }
    return {input.data<float>(), 0, width, group_.is_constant[operand] ? 0 : width};
  }

  void prepare(size_t index) {
    const RowStep& step = group_.steps[index];
    Stage& stage = stages_[index];
    for (const int64_t operand : step.operands) {
      stage.sources.push_back(source_of(operand));
      const int64_t width = stage.sources.back().width;
      widest_ = std::max(widest_, width);
      if (step.program != nullptr) stage.width = broadcast_shapes({stage.width}, {width})[0];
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
      return context_.kernels().reduce({reduction, kFloat32, {rows, length, 1}, input, output});
    }
    lanes_.floats.reduce_rows(reduction, input, static_cast<size_t>(rows),
                              static_cast<size_t>(length), output);
    if (reduction != Reduction::kMean) return;
    for (int64_t i = 0; i < rows; ++i) output[i] /= static_cast<float>(length);
  }

  void run_block(int64_t row, int64_t rows, float* buffer) const {
    for (size_t i = 0; i < group_.steps.size(); ++i) {
      const Stage& stage = stages_[i];
      float* result =
          i + 1 == group_.steps.size() ? output_ + row * stage.width : buffer + stage.offset;
      if (group_.steps[i].program == nullptr) {
        const Source& source = stage.sources[0];
        reduce(group_.steps[i].reduction, data_of(source, row, buffer), rows, source.width, result);
      } else if (stage.width > 0) {
        const int64_t columns = stage.width == 1 ? rows : stage.width;
        stage.program->run(matrices_of(stage, row, buffer).data(), {result, kFloat32, columns},
                           stage.width == 1 ? 1 : rows, columns);
      }
    }
  }

  const RowGroup& group_;
  Context& context_;
  const LaneKernels& lanes_;
  Tensor memory_;  // Of the compiled programs, which are too large for the stack.
  std::array<Stage, kMaxRowSteps> stages_;
  float* output_ = nullptr;
  int64_t widest_ = 1;
  // Empty and very long rows need the general reduction, which starts threads itself.
  bool uses_kernels_ = false;
};

Operator make_row_group(const Node& node) {
  RowGroup group;
  for (const Variable* input : node.inputs)
    group.is_constant.push_back(input->constant.has_value());
  for (int64_t i = 0; i < node.attribute<int64_t>("steps"); ++i) {
    group.steps.push_back({node.attribute<std::shared_ptr<const Program>>(text_of("program", i)),
                           static_cast<Reduction>(node.attribute<int64_t>(text_of("reduction", i))),
                           node.attribute<std::vector<int64_t>>(text_of("operands", i))});
  }
  return [group = std::move(group)](Context& context) { Replay(group, context).run(); };
}

constexpr OperatorRow kRows[] = {{"RowGroup", make_row_group, 0, nullptr, kInternalDomain}};

}  // namespace

Node row_group_node(std::vector<Variable*> inputs, std::span<const RowStep> steps) {
  Node node{.op_type = "RowGroup", .inputs = std::move(inputs)};
  node.attributes["steps"] = int64_t{std::ssize(steps)};
  for (size_t i = 0; i < steps.size(); ++i) {
    node.attributes[text_of("program", i)] = steps[i].program;
    node.attributes[text_of("reduction", i)] = static_cast<int64_t>(steps[i].reduction);
    node.attributes[text_of("operands", i)] = steps[i].operands;
  }
  return node;
}

OperatorTable row_group_operators() { return kRows; }

}  // namespace isonnx
