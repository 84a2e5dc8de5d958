// The interpreter of machine_code.h.
#pragma once

#include "kernels/lanes/machine_code.h"
#include "kernels/lanes/rows.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

template <class T>
inline constexpr size_t kBlock = kBlockVectors * kWidth<T>;

template <Opcode kOpcode, class T>
ISONNX_INLINE bool apply_in_memory(T* a, const T* b, size_t count) {
  bool is_defined = true;
  ISONNX_KEEP_ROLLED
  for (size_t i = 0; i < count; i += kWidth<T>) {
    if (divides_by_zero(kOpcode, a[i], b[i])) is_defined = false;
    store(a + i, combine<kOpcode>(load(a + i), load(b + i)));
  }
  return is_defined;
}

// Apart from the machine, so that long functions do not compete for its registers.
template <class T>
[[gnu::noinline]] bool call_opcode(Opcode opcode, T* a, const T* b, size_t count) {
#define ISONNX_CASE(name) \
  case Opcode::name: return apply_in_memory<Opcode::name>(a, b, count);
  switch (opcode) { ISONNX_FOR_EACH_OPCODE(ISONNX_CASE) }
#undef ISONNX_CASE
  return true;
}

template <class T>
class Accumulator {
 public:
  using V = Vector<T>;

  ISONNX_INLINE void fill(V value) {
    update([&](V) ISONNX_INLINE_LAMBDA { return value; });
  }
  ISONNX_INLINE void load(const T* source) {
    update(source, [](V, V b) ISONNX_INLINE_LAMBDA { return b; });
  }
  ISONNX_INLINE void store(T* target) const {
    ISONNX_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) lanes::store(target + i * kWidth<T>, vectors_[i]);
  }

  template <class Function>
  ISONNX_INLINE void update(const Function& function) {
    ISONNX_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) vectors_[i] = function(vectors_[i]);
  }
  template <class Function>
  ISONNX_INLINE void update(const T* operand, const Function& function) {
    ISONNX_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) {
      vectors_[i] = function(vectors_[i], lanes::load(operand + i * kWidth<T>));
    }
  }

  template <Opcode kOpcode>
  ISONNX_INLINE void apply(const T* operand) {
    update(operand, [](V a, V b) ISONNX_INLINE_LAMBDA { return combine<kOpcode>(a, b); });
  }
  template <Opcode kOpcode>
  ISONNX_INLINE void apply_swapped(const T* operand) {
    update(operand, [](V a, V b) ISONNX_INLINE_LAMBDA { return combine<kOpcode>(b, a); });
  }
  template <Opcode kOpcode>
  ISONNX_INLINE void apply_scalar(V b) {
    update([&](V a) ISONNX_INLINE_LAMBDA { return combine<kOpcode>(a, b); });
  }
  ISONNX_INLINE void select(const T* yes, const T* no) {
    ISONNX_UNROLL
    for (int i = 0; i < kBlockVectors; ++i) {
      vectors_[i] = compute<Opcode::kSelect>(vectors_[i], lanes::load(yes + i * kWidth<T>),
                                             lanes::load(no + i * kWidth<T>));
    }
  }

 private:
  V vectors_[kBlockVectors] = {};
};

// Takes one block through all the steps. `offsets` says how many bytes each Walk has moved.
template <class T>
ISONNX_INLINE void run_steps(const MachineTask& task, const size_t* offsets, T* target,
                             bool& is_defined) {
  using enum Opcode;
  using V = Vector<T>;
  // Other types are rare, so for them the compiler picks only the actions that save the most.
  constexpr bool kHasAllActions = std::is_same_v<T, float>;
  const auto operand_of = [&](const Step* step) ISONNX_INLINE_LAMBDA {
    return reinterpret_cast<T*>(task.slots[step->slot] + offsets[static_cast<int>(step->walk)]);
  };
  Accumulator<T> a;
  a.load(operand_of(task.steps));
  for (const Step* step = task.steps + 1;; ++step) {
    T* const b = operand_of(step);
#define ISONNX_FLOAT_CASE(name, ...) \
  case Action::name:                 \
    if constexpr (kHasAllActions) {  \
      __VA_ARGS__;                   \
    }                                \
    break
    switch (step->action) {
      case Action::kFinish: return a.store(target);
      case Action::kStore: a.store(b); break;
      case Action::kLoad: a.load(b); break;
      case Action::kAdd: a.template apply<kAdd>(b); break;
      case Action::kSub: a.template apply<kSub>(b); break;
      case Action::kMul: a.template apply<kMul>(b); break;
      case Action::kSelect: a.select(b, operand_of(++step)); break;
      case Action::kCall: {
        alignas(64) T block[kBlock<T>];
        a.store(block);
        if (!call_opcode(step->opcode, block, b, task.live)) is_defined = false;
        a.load(block);
        break;
      }
        // clang-format off
      ISONNX_FLOAT_CASE(kSubFrom, a.template apply_swapped<kSub>(b));
      ISONNX_FLOAT_CASE(kDiv, a.template apply<kDiv>(b));
      ISONNX_FLOAT_CASE(kDivInto, a.template apply_swapped<kDiv>(b));
      ISONNX_FLOAT_CASE(kMax, a.template apply<kMax>(b));
      ISONNX_FLOAT_CASE(kMin, a.template apply<kMin>(b));
      ISONNX_FLOAT_CASE(kLess, a.template apply<kLess>(b));
      ISONNX_FLOAT_CASE(kGreater, a.template apply_swapped<kLess>(b));
      ISONNX_FLOAT_CASE(kEqual, a.template apply<kEqual>(b));
      ISONNX_FLOAT_CASE(kSquare, a.update([](V x) { return x * x; }));
      ISONNX_FLOAT_CASE(kAbs, a.update([](V x) { return simd::abs(x); }));
      ISONNX_FLOAT_CASE(kRelu, a.update([](V x) { return simd::relu(x); }));
      ISONNX_FLOAT_CASE(kAddScalar, a.template apply_scalar<kAdd>(load(b)));
      ISONNX_FLOAT_CASE(kSubScalar, a.template apply_scalar<kSub>(load(b)));
      ISONNX_FLOAT_CASE(kMulScalar, a.template apply_scalar<kMul>(load(b)));
      ISONNX_FLOAT_CASE(kDivScalar, a.template apply_scalar<kDiv>(load(b)));
      ISONNX_FLOAT_CASE(kAtLeast, a.update([low = load(b)](V x) { return simd::at_least(x, low); }));
      ISONNX_FLOAT_CASE(kAtMost, a.update([high = load(b)](V x) { return simd::at_most(x, high); }));
      // clang-format on
      default: __builtin_unreachable();
    }
#undef ISONNX_FLOAT_CASE
  }
}

template <class T>
ISONNX_INLINE void enter_row(MachineTask& task) {
  for (size_t i = 0; i < task.row_input_count; ++i) {
    MachineTask::RowInput& input = task.row_inputs[i];
    if (input.is_scalar) {
      Accumulator<T> block;
      block.fill(*reinterpret_cast<const T*>(input.address));
      block.store(reinterpret_cast<T*>(task.slots[input.slot]));
    } else {
      task.slots[input.slot] = input.address;
    }
    input.address += input.row_bytes;
  }
}

// A row that is no whole number of blocks ends with a block that overlaps the one before it.
// That block is computed first and stored last, since the output may be an input.
template <class T>
bool run_machine(MachineTask& task) {
  constexpr size_t kBlockBytes = kBlock<T> * sizeof(T);
  const size_t last = task.length * sizeof(T) - kBlockBytes;
  const bool has_overlap = last % kBlockBytes != 0;
  const bool is_joined = task.period != 0;
  const size_t period = is_joined ? task.period * sizeof(T) : SIZE_MAX;
  const size_t phase_step = is_joined ? kBlockBytes % period : kBlockBytes;
  const size_t last_phase = is_joined ? last % period : last;
  const size_t per_row_mask = is_joined ? SIZE_MAX : 0;

  bool is_defined = true;
  alignas(64) T overlap[kBlock<T>];
  std::byte* output = task.output;
  for (size_t row = 0; row < task.rows; ++row, output += task.output_row_bytes) {
    enter_row<T>(task);
    size_t position = has_overlap ? last : 0;
    size_t phase = has_overlap ? last_phase : 0;
    T* target = has_overlap ? overlap : reinterpret_cast<T*>(output);
    do {
      const size_t offsets[] = {0, position, phase, position & per_row_mask};
      run_steps(task, offsets, target, is_defined);
      position += kBlockBytes;
      phase += phase_step;
      if (phase >= period) phase -= period;
      if (target == overlap) position = phase = 0;
      target = reinterpret_cast<T*>(output + position);
    } while (position <= last);
    if (has_overlap) {
      Accumulator<T> block;
      block.load(overlap);
      block.store(reinterpret_cast<T*>(output + last));
    }
  }
  return is_defined;
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
