// Runs a Program on each element. A thread takes four neighbours, so that it decodes each
// instruction once for all of them and can move dense data in wide accesses.
#include <type_traits>

#include "backend/number_types.h"
#include "backend/opcodes.h"
#include "gpu/indexing.cuh"
#include "launches.h"
#include "math/formats.h"

namespace isonnx::cuda {
namespace {

constexpr int kRun = 4;

struct Input {
  const void* data;
  AxisList strides;
  ElementType type;
};

template <class T>
struct Elementwise {
  using Values = Run<T, kRun>;
  struct Slots {
    Values inputs[kMaxProgramInputs];
    Values registers[kMaxProgramRegisters];
  };

  Instruction instructions[kMaxProgramLength];
  T constants[kMaxProgramConstants];
  Input inputs[kMaxProgramInputs];
  AxisList sizes;
  void* output;
  FaultSite fault;
  int rank;
  int instruction_count;
  int input_count;
  Operand result;
  ElementType output_type;
  NarrowingRule narrowing;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const int last = rank - 1;
    int64_t row = 0;
    int64_t column = item;
    if (last > 0) {
      row = item;
      column = take_coordinate(row, divide_up(sizes[last], kRun));
    }
    column *= kRun;
    const int count = static_cast<int>(std::min(sizes[last] - column, int64_t{kRun}));

    int64_t coordinates[kMaxRank];
    int64_t rest = row;
#pragma unroll 1
    for (int axis = last - 1; axis >= 0; --axis) {
      coordinates[axis] = axis > 0 ? take_coordinate(rest, sizes[axis]) : rest;
    }

    Slots slots;
#pragma unroll 1
    for (int index = 0; index < input_count; ++index) {
      const Input& input = inputs[index];
      int64_t offset = column * input.strides[last];
#pragma unroll 1
      for (int axis = 0; axis < last; ++axis) offset += coordinates[axis] * input.strides[axis];
      load(input, offset, input.strides[last], count, slots.inputs[index]);
    }
#pragma unroll 1
    for (int index = 0; index < instruction_count; ++index) {
      execute(instructions[index], count, slots);
    }
    store(values_of(result, slots), row * sizes[last] + column, count);
  }

  static ISONNX_DEVICE bool is_whole_run(const T* first, int count) {
    return count == kRun && reinterpret_cast<uintptr_t>(first) % alignof(Values) == 0;
  }

  static ISONNX_DEVICE void load(const Input& input, int64_t offset, int64_t stride, int count,
                                 Values& values) {
    if (input.type == element_type_of<T>()) {
      const T* first = static_cast<const T*>(input.data) + offset;
      if (stride == 1 && is_whole_run(first, count)) {
        values = Values::load(first);
        return;
      }
#pragma unroll
      for (int i = 0; i < kRun; ++i) values[i] = first[i < count ? i * stride : 0];
      return;
    }
    visit_number_type(input.type, [&](auto stored) {
      const auto* first = static_cast<const decltype(stored)*>(input.data) + offset;
#pragma unroll 1
      for (int i = 0; i < kRun; ++i) {
        values.items[i] = math::convert<T>(first[i < count ? i * stride : 0]);
      }
    });
  }

  ISONNX_DEVICE Values values_of(Operand operand, const Slots& slots) const {
    if (operand.kind == Operand::Kind::kConstant) return Values::of(constants[operand.index]);
    return operand.kind == Operand::Kind::kInput ? slots.inputs[operand.index]
                                                 : slots.registers[operand.index];
  }

  // Moves the next value to the front, which lets a loop over registers stay rolled.
  static ISONNX_DEVICE void shift(Values& values, T last) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) values.items[i] = i + 1 < kRun ? values.items[i + 1] : last;
  }

  template <Opcode kOpcode>
  static ISONNX_DEVICE void compute_all(Values& a, const Values& b) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) a[i] = compute<kOpcode>(a[i], b[i], b[i]);
  }

  ISONNX_DEVICE void execute(const Instruction& instruction, int count, Slots& slots) const {
    const Opcode opcode = instruction.opcode;
    Values a = values_of(instruction.arguments[0], slots);
    Values b = arity_of(opcode) > 1 ? values_of(instruction.arguments[1], slots) : a;
    if (opcode == Opcode::kAdd) {
      compute_all<Opcode::kAdd>(a, b);
    } else if (opcode == Opcode::kMul) {
      compute_all<Opcode::kMul>(a, b);
    } else {
      Values c = arity_of(opcode) > 2 ? values_of(instruction.arguments[2], slots) : a;
#pragma unroll 1
      for (int i = 0; i < kRun; ++i) {
        if (i < count && divides_by_zero(opcode, a[0], b[0])) {
          report(fault, Fault::Kind::kDivisionByZero);
        }
        shift(a, compute(opcode, a[0], b[0], c[0]));
        shift(b, b[0]);
        shift(c, c[0]);
      }
    }
    slots.registers[instruction.target] = a;
  }

  ISONNX_DEVICE void store(Values values, int64_t offset, int count) const {
    if (output_type == element_type_of<T>() &&
        is_whole_run(static_cast<T*>(output) + offset, count)) {
      return values.store(static_cast<T*>(output) + offset);
    }
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      const T value = values[0];
      visit_number_type(output_type, [&](auto stored) {
        using Stored = decltype(stored);
        static_cast<Stored*>(output)[offset + i] = math::convert<Stored>(value, narrowing);
      });
      shift(values, value);
    }
  }
};

template <class T>
void launch_program(Stream& stream, const ElementwiseProblem& problem) {
  const Program& program = *problem.program;
  Elementwise<T> work{};
  std::ranges::copy(program.instructions, work.instructions);
  std::ranges::transform(program.constants, work.constants, [](ProgramConstant constant) {
    return std::is_integral_v<T> ? static_cast<T>(constant.integer) : static_cast<T>(constant.real);
  });
  std::ranges::transform(problem.inputs, work.inputs, [](const StridedInput& input) {
    return Input{input.data, AxisList::of(input.strides), input.type};
  });
  work.sizes = AxisList::of(problem.shape);
  work.output = problem.output;
  work.fault = stream.fault_site();
  work.rank = static_cast<int>(problem.shape.size());
  work.instruction_count = static_cast<int>(program.instructions.size());
  work.input_count = static_cast<int>(problem.inputs.size());
  work.result = program.result;
  work.output_type = problem.output_type;
  work.narrowing = program.narrowing;
  const int64_t columns = problem.shape.back();
  launch_items(stream, element_count(problem.shape) / columns * divide_up(columns, kRun), work);
}

}  // namespace

void elementwise(Stream& stream, const ElementwiseProblem& problem) {
  if (element_count(problem.shape) == 0) return;
  ElementwiseProblem merged = problem;
  InlineVector<Strides*, kMaxProgramInputs> strides;
  for (StridedInput& input : merged.inputs) strides.push_back(&input.strides);
  merge_axes(merged.shape, strides);
  with_type<float, double, int64_t, uint64_t>(
      problem.program->type, [&]<class T>(T) { launch_program<T>(stream, merged); });
}

}  // namespace isonnx::cuda
