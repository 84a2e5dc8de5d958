#include "cpu/compiled_program.h"
#include "cpu/lanes/lane_kernels.h"
#include "cpu/self_check/trial.h"

namespace isonnx::self_check {
namespace {

using enum ElementType;

// Leaves a partial vector in every instruction set.
constexpr int64_t kLength = 37;

void apply_each_opcode(const InstructionSet& set, const Operands& operands, Checksum& results) {
  using enum Operand::Kind;
  constexpr int kOpcodes = static_cast<int>(Opcode::kSelect) + 1;
  const float* numbers = operands.special.data();
  const MatrixInput inputs[] = {{numbers, kFloat32, 0, 1}, {numbers + 21, kFloat32, 0, 1}};
  for (int opcode = 0; opcode < kOpcodes; ++opcode) {
    const Program program{
        .instructions = {{static_cast<Opcode>(opcode), 0, {{kInput, 0}, {kInput, 1}, {kInput, 0}}}},
        .result = {kRegister, 0}};
    float y[kLength]{};
    CompiledProgram(set.lanes(), program, inputs).run(inputs, {y, kFloat32, kLength}, 1, kLength);
    results.add(y);
  }
}

void convert(const InstructionSet& set, const Operands& operands, Checksum& results) {
  constexpr size_t kCount = 48;
  for (const ElementType type : {kUint8, kInt8, kInt16, kInt32, kBool, kFloat16, kBFloat16}) {
    uint32_t narrow[kCount]{};
    float wide[kCount]{};
    set.lanes().narrow(type, operands.special.data(), narrow, kCount);
    set.lanes().widen(type, narrow, wide, kCount);
    results.add(wide);
  }
}

void reduce(const InstructionSet& set, const Operands& operands, Checksum& results) {
  const TypeKernels& kernels = set.lanes().floats;
  for (const Reduction reduction : {Reduction::kSum, Reduction::kMax}) {
    float output[2 + kLength]{};
    kernels.reduce_rows(reduction, operands.finite.data(), 2, 2 * kLength, output);
    kernels.reduce_columns(reduction, operands.finite.data(), kLength, 3, kLength, output + 2);
    results.add(output);
  }
}

void normalize(const InstructionSet& set, const Operands& operands, Checksum& results) {
  const TypeKernels& kernels = set.lanes().floats;
  const float* x = operands.finite.data();
  float y[2 * kLength]{};
  kernels.softmax({kFloat32, 1, kLength, false, x, y}, 0, 1);
  kernels.normalize({kFloat32, 1, kLength, true, 1e-5f, x, x + 64, x + 128, &y[kLength]}, 0, 1);
  results.add(y);
}

void slide_windows(const InstructionSet& set, const Operands& operands, Checksum& results) {
  const TypeKernels& kernels = set.lanes().floats;
  const float* x = operands.finite.data();
  const Window window{.width = {.input = 3, .taps = 3}};
  const int32_t taps[] = {2, 0};
  float y[3 * kLength]{};
  kernels.pool({Pooling::kMax, kFloat32, 1, kLength, window, x, y}, 0, 1);
  kernels.pool({Pooling::kAverage, kFloat32, 1, kLength, window, x, &y[kLength]}, 0, 1);
  kernels.resample({kFloat32, {1, 3, kLength}, 1, 2, taps, x + 256, x, &y[2 * kLength]}, 0, 1);
  results.add(y);
}

void move_words(const InstructionSet& set, const Operands& operands, Checksum& results) {
  constexpr ptrdiff_t kSide = 17;
  const float* x = operands.finite.data();
  const size_t rows[] = {3, 1};
  float y[kSide * kSide + 2 * kLength]{};
  set.lanes().copy_words({x, 1, kSide, y, kSide, 1, kSide, kSide});
  set.lanes().gather_words(x, rows, std::size(rows), kLength, &y[kSide * kSide]);
  results.add(y);
}

[[maybe_unused]] constexpr Trial kTrials[] = {
    {"elementwise arithmetic", apply_each_opcode, 0x592e908d},
    {"type conversion", convert, 0x3b4cd56f},
    {"reduction", reduce, 0xca98daa7},
    {"softmax or normalization", normalize, 0xc8edfa80},
    {"pooling or resizing", slide_windows, 0xcf3c5b5a},
    {"transposing or gathering", move_words, 0x3377c359},
};

}  // namespace

std::span<const Trial> lane_trials() {
#ifdef __wasm__
  return {};  // All its sets share the portable lanes.
#else
  return kTrials;
#endif
}

}  // namespace isonnx::self_check
