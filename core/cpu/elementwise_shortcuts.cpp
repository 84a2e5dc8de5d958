#include "cpu/elementwise_shortcuts.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace isonnx {
namespace {

using enum ElementType;

constexpr int64_t kLeastElements = 2048;

// A costly program of one byte, such as a quantized Sigmoid, has only 256 results to find.
bool map_by_table(const FlatProblem& flat, Threads& threads) {
  constexpr double kLookupCost = 0.35;
  const auto& [problem, program, inputs, count] = flat;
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

template <class T, class Result, class Function>
bool map_pairs(const FlatProblem& flat, const Operand* arguments, Threads& threads,
               Function function) {
  const T* data[2] = {};
  T fixed[2] = {};  // Where there is no data.
  for (int side = 0; side < 2; ++side) {
    if (arguments[side].kind == Operand::Kind::kConstant) {
      const int64_t constant = flat.problem.program->constants[arguments[side].index].integer;
      if (!std::in_range<T>(constant)) return false;
      fixed[side] = static_cast<T>(constant);
      continue;
    }
    const MatrixInput& input = flat.inputs[arguments[side].index];
    if (input.type != element_type_of<T>() || !(input.is_uniform || input.column_stride == 1)) {
      return false;
    }
    fixed[side] = *static_cast<const T*>(input.data);
    if (!input.is_uniform) data[side] = static_cast<const T*>(input.data);
  }
  if (data[0] == nullptr && data[1] == nullptr) return false;
  threads.for_ranges(flat.count, 0.2, [&](int64_t begin, int64_t end, int) {
    Result* output = static_cast<Result*>(flat.problem.output) + begin;
    if (data[0] == nullptr) {
      std::transform(data[1] + begin, data[1] + end, output, std::bind_front(function, fixed[0]));
    } else if (data[1] == nullptr) {
      std::transform(data[0] + begin, data[0] + end, output,
                     [function, b = fixed[1]](T a) { return function(a, b); });
    } else {
      std::transform(data[0] + begin, data[0] + end, data[1] + begin, output, function);
    }
  });
  return true;
}

// A lone comparison of integers needs no wider type.
template <class T>
bool compare_integers(const FlatProblem& flat, Threads& threads) {
  const Program& program = *flat.problem.program;
  if (program.type != kInt64 || program.instructions.size() != 1 ||
      program.result.kind != Operand::Kind::kRegister) {
    return false;
  }
  const Instruction& step = program.instructions[0];
  const auto gives = [&]<class Result>(Result, auto function) {
    return flat.problem.output_type == element_type_of<Result>() &&
           map_pairs<T, Result>(flat, step.arguments, threads, function);
  };
  switch (step.opcode) {
    case Opcode::kEqual: return gives(bool{}, std::equal_to());
    case Opcode::kLess: return gives(bool{}, std::less());
    case Opcode::kLessOrEqual: return gives(bool{}, std::less_equal());
    case Opcode::kMax: return gives(T{}, [](T a, T b) { return a < b ? b : a; });
    case Opcode::kMin: return gives(T{}, [](T a, T b) { return b < a ? b : a; });
    default: return false;
  }
}

}  // namespace

bool try_shortcut(const FlatProblem& flat, Threads& threads) {
  return flat.count >= kLeastElements &&
         (map_by_table(flat, threads) || map_truths(flat, threads) ||
          compare_integers<int32_t>(flat, threads) || compare_integers<int64_t>(flat, threads));
}

}  // namespace isonnx
