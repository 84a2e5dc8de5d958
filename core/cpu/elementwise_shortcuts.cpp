#include "cpu/elementwise_shortcuts.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cpu/convert.h"
#include "cpu/integer_steps.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

using enum ElementType;

constexpr int64_t kLeastElements = 2048;

// A costly program of one byte, such as a quantized Sigmoid, has only 256 results to find.
bool map_by_table(const FlatProblem& flat, Threads& threads) {
  constexpr double kLookupCost = 0.35;
  const auto& [lanes, problem, program, inputs, count] = flat;
  if (inputs.size() != 1) return false;
  const MatrixInput& x = inputs[0];
  const bool is_bytewise = bits_of(x.type) == 8 && is_integer(x.type) &&
                           size_of(problem.output_type) == 1 && is_float(problem.program->type);
  if (!is_bytewise || x.column_stride != 1 || program.element_cost() < kLookupCost) return false;
  uint8_t table[256];
  std::iota(table, table + 256, 0);
  const MatrixInput codes{table, x.type, 0, 1};
  program.run(&codes, {table, problem.output_type, 256}, 1, 256);
  auto* const output = static_cast<uint8_t*>(problem.output);
  threads.for_ranges(count, kLookupCost, [&](int64_t begin, int64_t end, int) {
    const auto* source = static_cast<const uint8_t*>(x.data);
    std::transform(source + begin, source + end, output + begin,
                   [&](uint8_t code) { return table[code]; });
  });
  return true;
}

// Any program of two truths is c0 ^ (c1 & a) ^ (c2 & b) ^ (c3 & a & b), and four results tell the
// c.
bool map_truths(const FlatProblem& flat, Threads& threads) {
  const auto is_dense_truth = [](const MatrixInput& x) {
    return x.type == kBool && x.column_stride == 1;
  };
  if (flat.problem.output_type != kBool || flat.inputs.empty() || flat.inputs.size() > 2 ||
      !std::ranges::all_of(flat.inputs, is_dense_truth)) {
    return false;
  }
  constexpr uint8_t kFirst[] = {0, 1, 0, 1};
  constexpr uint8_t kSecond[] = {0, 0, 1, 1};
  const MatrixInput cases[] = {{kFirst, kBool, 0, 1}, {kSecond, kBool, 0, 1}};
  uint8_t results[4];
  flat.program.run(cases, {results, kBool, 4}, 1, 4);
  const auto combine = [c0 = results[0], c1 = results[0] ^ results[1], c2 = results[0] ^ results[2],
                        c3 = results[0] ^ results[1] ^ results[2] ^ results[3]](uint8_t x,
                                                                                uint8_t y) {
    const uint8_t a = x != 0;
    const uint8_t b = y != 0;
    return static_cast<uint8_t>(c0 ^ (c1 & a) ^ (c2 & b) ^ (c3 & a & b));
  };
  const auto* a = static_cast<const uint8_t*>(flat.inputs.front().data);
  const auto* b = static_cast<const uint8_t*>(flat.inputs.back().data);
  threads.for_ranges(flat.count, 0.05, [&](int64_t begin, int64_t end, int) {
    std::transform(a + begin, a + end, b + begin,
                   static_cast<uint8_t*>(flat.problem.output) + begin, combine);
  });
  return true;
}

// A cast to or from the program's own type needs no machine.
bool convert_directly(const FlatProblem& flat, Threads& threads) {
  const Program& program = *flat.problem.program;
  if (!program.instructions.empty() || program.result.kind != Operand::Kind::kInput) return false;
  const MatrixInput& x = flat.inputs[program.result.index];
  const ElementType to = flat.problem.output_type;
  if (x.column_stride != 1 || (x.type == program.type) == (to == program.type)) return false;
  threads.for_ranges(flat.count, 0.1, [&](int64_t begin, int64_t end, int) {
    const void* source = static_cast<const std::byte*>(x.data) + begin * size_of(x.type);
    void* target = static_cast<std::byte*>(flat.problem.output) + begin * size_of(to);
    const auto count = static_cast<size_t>(end - begin);
    if (to == program.type) {
      convert_to_program_type(flat.lanes, x.type, source, to, target, count);
    } else {
      convert_from_program_type(flat.lanes, x.type, source, to, target, count, program.narrowing);
    }
  });
  return true;
}

// A function sets up its constants once for a whole tile, instead of for each block.
bool apply_by_tiles(const FlatProblem& flat, Threads& threads) {
  constexpr int64_t kTile = 1024;
  const auto& [lanes, problem, program, inputs, count] = flat;
  if (!program.is_lone_call() || inputs.size() != 1 || problem.program->type != kFloat32 ||
      problem.output_type != kFloat32 || inputs[0].type != kFloat32 ||
      inputs[0].column_stride != 1) {
    return false;
  }
  const Instruction& instruction = problem.program->instructions[0];
  if (arity_of(instruction.opcode) != 1 || instruction.arguments[0].kind != Operand::Kind::kInput)
    return false;
  const auto apply = [&](int64_t begin, int64_t end, int) {
    static constexpr float kUnused[kTile] = {};
    for (int64_t first = begin * kTile; first < end * kTile; first += kTile) {
      MatrixInput x = flat.inputs[0];
      x.data = static_cast<const float*>(x.data) + first;
      float* y = static_cast<float*>(flat.problem.output) + first;
      if (flat.count - first < kTile)
        return flat.program.run(&x, {y, kFloat32, kTile}, 1, flat.count - first);
      std::memmove(y, x.data, sizeof(kUnused));
      flat.lanes.apply_to_floats(instruction.opcode, y, kUnused, kTile);
    }
  };
  threads.for_ranges(divide_up(count, kTile), program.element_cost() * kTile, apply);
  return true;
}

}  // namespace

bool try_shortcut(const FlatProblem& flat, Threads& threads) {
  return flat.count >= kLeastElements &&
         (map_by_table(flat, threads) || map_truths(flat, threads) ||
          convert_directly(flat, threads) || apply_by_tiles(flat, threads) ||
          try_integer_step(flat, threads));
}

}  // namespace isonnx
