#include "kernels/cpu/compiled_program.h"
#include "kernels/cpu/self_check/trial.h"
#include "kernels/lanes/lane_kernels.h"

namespace isonnx::self_check {
namespace {

using enum ElementType;

// Leaves a partial vector in every instruction set.
constexpr int64_t kLength = 37;

Results apply_each_opcode(const InstructionSet& set, const Operands& operands) {
  using enum Operand::Kind;
  constexpr int kOpcodes = static_cast<int>(Opcode::kSelect) + 1;
  const float* numbers = operands.special.data();
  const MatrixInput inputs[] = {{numbers, kFloat32, 0, 1}, {numbers + 21, kFloat32, 0, 1}};
  Results results(kOpcodes * kLength);
  for (int opcode = 0; opcode < kOpcodes; ++opcode) {
    const Program program{
        .instructions = {{static_cast<Opcode>(opcode), 0, {{kInput, 0}, {kInput, 1}, {kInput, 0}}}},
        .result = {kRegister, 0}};
    CompiledProgram(set.lanes(), program, inputs)
        .run(inputs, {&results[opcode * kLength], kFloat32, kLength}, 1, kLength);
  }
  return results;
}

Results convert(const InstructionSet& set, const Operands& operands) {
  constexpr size_t kCount = 48;
  Results results;
  for (const ElementType type : {kUint8, kInt8, kInt16, kInt32, kBool, kFloat16, kBFloat16}) {
    uint32_t narrow[kCount]{};
    results.resize(results.size() + kCount);
    set.lanes().narrow(type, operands.special.data(), narrow, kCount);
    set.lanes().widen(type, narrow, &results[results.size() - kCount], kCount);
  }
  return results;
}

Results reduce(const InstructionSet& set, const Operands& operands) {
  const TypeKernels& kernels = set.lanes().floats;
  Results results;
  for (const Reduction reduction : {Reduction::kSum, Reduction::kMax}) {
    results.resize(results.size() + 2 + kLength);
    float* output = &results[results.size() - 2 - kLength];
    kernels.reduce_rows(reduction, operands.finite.data(), 2, 2 * kLength, output);
    kernels.reduce_columns(reduction, operands.finite.data(), kLength, 3, kLength, output + 2);
  }
  return results;
}

Results normalize(const InstructionSet& set, const Operands& operands) {
  const TypeKernels& kernels = set.lanes().floats;
  const float* x = operands.finite.data();
  Results results(2 * kLength);
  kernels.softmax({kFloat32, 1, kLength, false, x, results.data()}, 0, 1);
  kernels.normalize({kFloat32, 1, kLength, true, 1e-5f, x, x + 64, x + 128, &results[kLength]}, 0, 1);
  return results;
}

Results slide_windows(const InstructionSet& set, const Operands& operands) {
  const TypeKernels& kernels = set.lanes().floats;
  const float* x = operands.finite.data();
  const Window window{.width = {.input = 3, .taps = 3}};
  const int32_t taps[] = {2, 0};
  Results results(3 * kLength);
  kernels.pool({Pooling::kMax, kFloat32, 1, kLength, window, x, results.data()}, 0, 1);
  kernels.pool({Pooling::kAverage, kFloat32, 1, kLength, window, x, &results[kLength]}, 0, 1);
  kernels.resample({kFloat32, {1, 3, kLength}, 1, 2, taps, x + 256, x, &results[2 * kLength]}, 0, 1);
  return results;
}

Results move_words(const InstructionSet& set, const Operands& operands) {
  constexpr ptrdiff_t kSide = 17;
  const float* x = operands.finite.data();
  const size_t rows[] = {3, 1};
  Results results(kSide * kSide + 2 * kLength);
  set.lanes().copy_words({x, 1, kSide, results.data(), kSide, 1, kSide, kSide});
  set.lanes().gather_words(x, rows, std::size(rows), kLength, &results[kSide * kSide]);
  return results;
}

constexpr Trial kTrials[] = {
    {"elementwise arithmetic", apply_each_opcode},
    {"type conversion", convert},
    {"reduction", reduce},
    {"softmax or normalization", normalize},
    {"pooling or resizing", slide_windows},
    {"transposing or gathering", move_words},
};

}  // namespace

std::span<const Trial> lane_trials() { return kTrials; }

}  // namespace isonnx::self_check
