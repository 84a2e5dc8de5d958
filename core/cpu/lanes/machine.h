// The interpreter of machine_code.h.
#pragma once

#include "cpu/lanes/conversions.h"
#include "cpu/lanes/machine_code.h"
#include "cpu/lanes/rows.h"
#include "math/half_lanes.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

template <class T>
inline constexpr size_t kBlock = sizeof(T) == 4 ? kBlockVectors * kWidth<T> : kWideBlock;

template <Opcode kOpcode, class T>
ISONNX_INLINE bool apply_in_memory(T* __restrict a, const T* b, size_t count) {
  using enum Opcode;
  if constexpr (kInterleaves<T> &&
                (kOpcode == kExp || kOpcode == kTanh || kOpcode == kErf || kOpcode == kSigmoid)) {
    map_interleaved(a, a, count < kBlock<T> ? kBlock<T> : count,
                    [](auto x) ISONNX_INLINE_LAMBDA { return combine<kOpcode>(x, x); });
    return true;
  }
  if constexpr (!kIsVectorized<T> &&
                (kOpcode == kAbs || kOpcode == kBitwiseNot || kOpcode >= kMax)) {
    for (size_t i = 0; i < kBlock<T>; ++i) a[i] = combine<kOpcode>(a[i], b[i]);
    return true;
  }
  bool is_defined = true;
  ISONNX_KEEP_ROLLED
  for (size_t i = 0; i < count; i += kWidth<T>) {
    if (divides_by_zero(kOpcode, a[i], b[i])) is_defined = false;
    store(a + i, combine<kOpcode>(load(a + i), load(b + i)));
  }
  return is_defined;
}

// `count` is at most a block, or for floats any number of whole ones.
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
    for_each([&](int i) ISONNX_INLINE_LAMBDA { vectors_[i] = value; });
  }
  ISONNX_INLINE void load(const T* source) {
    for_each([&](int i)
                 ISONNX_INLINE_LAMBDA { vectors_[i] = lanes::load(source + i * kWidth<T>); });
  }
  ISONNX_INLINE void store(T* target) const {
    for_each([&](int i)
                 ISONNX_INLINE_LAMBDA { lanes::store(target + i * kWidth<T>, vectors_[i]); });
  }

  // Floats may go straight to bytes.
  ISONNX_INLINE void store(std::byte* target, ElementType type) const {
    if constexpr (std::is_same_v<T, float>) {
      if (type == ElementType::kFloat32) [[likely]]
        return store(reinterpret_cast<T*>(target));
      if (type == ElementType::kUint8) return store_narrow<uint8_t>(target);
      return type == ElementType::kInt8 ? store_narrow<int8_t>(target) : store_narrow<bool>(target);
    } else {
      store(reinterpret_cast<T*>(target));
    }
  }

  // Replaces each vector by function(vector, its position in the block).
  template <class Function>
  ISONNX_INLINE void update(const Function& function) {
    for_each([&](int i)
                 ISONNX_INLINE_LAMBDA { vectors_[i] = function(vectors_[i], i * kWidth<T>); });
  }

 private:
  static constexpr int kVectors = kBlock<T> / kWidth<T>;

  template <class Byte>
  ISONNX_INLINE void store_narrow(std::byte* target) const {
    ISONNX_UNROLL
    for (int i = 0; i < kVectors; i += 4)
      store_as_bytes<Byte>(target + i * kWidth<T>, vectors_ + i);
  }

  // Floats stay in registers. The other types are left to the compiler, which vectorizes loops.
  template <class Body>
  static ISONNX_INLINE void for_each(const Body& body) {
    if constexpr (sizeof(T) == 4) {
      ISONNX_UNROLL
      for (int i = 0; i < kVectors; ++i) body(i);
    } else {
      for (int i = 0; i < kVectors; ++i) body(i);
    }
  }

  V vectors_[kVectors];
};

// One vector's share of the actions that read at most one operand and write none.
template <Action kAction, class V>
ISONNX_INLINE V act(V a, V b) {
  using enum Action;
  // clang-format off
  if constexpr (kAction == kAdd || kAction == kAddValue) return combine<Opcode::kAdd>(a, b);
  else if constexpr (kAction == kSub) return combine<Opcode::kSub>(a, b);
  else if constexpr (kAction == kMul || kAction == kMulValue) return combine<Opcode::kMul>(a, b);
  else if constexpr (kAction == kSubFrom) return b - a;
  else if constexpr (kAction == kDiv || kAction == kDivValue) return a / b;
  else if constexpr (kAction == kDivInto) return b / a;
  else if constexpr (kAction == kMax) return simd::maximum(a, b);
  else if constexpr (kAction == kMin) return simd::minimum(a, b);
  else if constexpr (kAction == kLess) return combine<Opcode::kLess>(a, b);
  else if constexpr (kAction == kGreater) return combine<Opcode::kLess>(b, a);
  else if constexpr (kAction == kEqual) return combine<Opcode::kEqual>(a, b);
  else if constexpr (kAction == kIfNegative) return combine<Opcode::kIfNegative>(a, b);
  else if constexpr (kAction == kSquare) return a * a;
  else if constexpr (kAction == kAbs) return simd::abs(a);
  else if constexpr (kAction == kRelu) return simd::relu(a);
  else if constexpr (kAction == kRound) return simd::round(a);
  else if constexpr (kAction == kRoundNumber) return combine<Opcode::kRoundNumber>(a, a);
  else if constexpr (kAction == kRoundToFloat16) return math::round_lanes_to_float16(a);
  else if constexpr (kAction == kAtLeast) return simd::at_least(a, b);
  else return simd::at_most(a, b);
  // clang-format on
}

// Takes one block through the steps. `offsets` says how many bytes each Walk has moved.
template <class T>
struct BlockRun {
  using V = Vector<T>;

  ISONNX_INLINE BlockRun(const MachineTask& whole, const size_t* moves, bool& defined)
      : task(whole), offsets(moves), step(whole.steps), is_defined(defined) {}

  ISONNX_INLINE T* take_operand() {
    const MachineStep& taken = *step++;
    return reinterpret_cast<T*>(task.slots[taken.slot] + offsets[static_cast<int>(taken.walk)]);
  }

  template <Action kAction>
  ISONNX_INLINE void perform() {
    if constexpr (kAction > Action::kCall && !std::is_same_v<T, float>) {
      __builtin_unreachable();
    } else if constexpr (kAction >= Action::kFirstPhrase) {
      perform_phrase<static_cast<int>(kAction) - static_cast<int>(Action::kFirstPhrase), 0>();
    } else if constexpr (kAction >= Action::kSquare) {
      const V value = step++->value;
      a.update([&](V x, int) ISONNX_INLINE_LAMBDA { return act<kAction>(x, value); });
    } else if constexpr (kAction == Action::kStore) {
      a.store(take_operand());
    } else if constexpr (kAction == Action::kSelect) {
      const T* yes = take_operand();
      const T* no = take_operand();
      a.update([&](V x, int at) ISONNX_INLINE_LAMBDA {
        return compute<Opcode::kSelect>(x, load(yes + at), load(no + at));
      });
    } else if constexpr (kAction == Action::kCall) {
      alignas(64) T block[kBlock<T>];
      a.store(block);
      const Opcode opcode = step->opcode;
      if (!call_opcode(opcode, block, take_operand(), task.live)) is_defined = false;
      a.load(block);
    } else if constexpr (kAction == Action::kLoad) {
      a.load(take_operand());
    } else {
      const T* b = take_operand();
      a.update([&](V x, int at) ISONNX_INLINE_LAMBDA { return act<kAction>(x, load(b + at)); });
    }
  }

  template <int kPhrase, size_t kPosition>
  ISONNX_INLINE void perform_phrase() {
    if constexpr (kPosition < phrases::kAll[kPhrase].length) {
      perform<phrases::kAll[kPhrase].actions[kPosition]>();
      perform_phrase<kPhrase, kPosition + 1>();
    }
  }

  ISONNX_INLINE void run(const MachineStep* end, std::byte* target) {
    static_assert(static_cast<int>(Action::kFirstPhrase) + sizeof(phrases::kAll) / sizeof(Phrase) ==
                  42);
    perform<Action::kLoad>();
    while (step != end) {
#define ISONNX_CASE(code) \
  case code: perform<static_cast<Action>(code)>(); break;
      // clang-format off
#define ISONNX_TEN_CASES(tens) \
  ISONNX_CASE(tens##0) ISONNX_CASE(tens##1) ISONNX_CASE(tens##2) ISONNX_CASE(tens##3) \
  ISONNX_CASE(tens##4) ISONNX_CASE(tens##5) ISONNX_CASE(tens##6) ISONNX_CASE(tens##7) \
  ISONNX_CASE(tens##8) ISONNX_CASE(tens##9)
      switch (static_cast<int>(step->action)) {
        ISONNX_TEN_CASES() ISONNX_TEN_CASES(1) ISONNX_TEN_CASES(2) ISONNX_TEN_CASES(3)
        ISONNX_CASE(40) ISONNX_CASE(41)
        default: __builtin_unreachable();
      }
      // clang-format on
#undef ISONNX_TEN_CASES
#undef ISONNX_CASE
    }
    a.store(target, task.output_type);
  }

  const MachineTask& task;
  const size_t* offsets;
  const MachineStep* step;
  bool& is_defined;
  Accumulator<T> a;
};

template <class T>
ISONNX_INLINE void enter_row(MachineTask& task) {
  ISONNX_KEEP_ROLLED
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
  const int shift = sizeof(T) == 4 && task.output_type != ElementType::kFloat32 ? 2 : 0;
  alignas(64) std::byte overlap[kBlockBytes];
  std::byte* output = task.output;
  for (size_t row = 0; row < task.rows; ++row, output += task.output_row_bytes) {
    enter_row<T>(task);
    size_t position = has_overlap ? last : 0;
    size_t phase = has_overlap ? last_phase : 0;
    std::byte* target = has_overlap ? overlap : output;
    do {
      const size_t offsets[] = {0, position, phase, position & per_row_mask};
      BlockRun<T>(task, offsets, is_defined).run(task.end_of_steps, target);
      position += kBlockBytes;
      phase += phase_step;
      if (phase >= period) phase -= period;
      if (target == overlap) position = phase = 0;
      target = output + (position >> shift);
    } while (position <= last);
    if (has_overlap && shift != 0) __builtin_memcpy(output + last / 4, overlap, kBlockBytes / 4);
    if (has_overlap && shift == 0) {
      Accumulator<T> block;
      block.load(reinterpret_cast<const T*>(overlap));
      block.store(reinterpret_cast<T*>(output + last));
    }
  }
  return is_defined;
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
