#include "rig.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "backend/number_types.h"
#include "base/memory.h"
#include "cpu/cpu_kernels.h"
#include "math/formats.h"
#include "session/providers.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

struct Outcome {
  std::vector<Tensor> results;
  std::optional<ErrorCode> error;
};

Outcome outcome_of(Rig rig, const std::function<void(Rig&)>& problem) {
  try {
    problem(rig);
    return {rig.results(), std::nullopt};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDivisionByZero && error.code() != ErrorCode::kIndexOutOfRange) {
      throw;
    }
    return {{}, error.code()};
  }
}

}  // namespace

std::vector<std::string> reference_sets() {
  std::vector<std::string> sets = instruction_sets();
  if (is_emulated()) sets.resize(1);
  return sets;
}

void DeviceTest::SetUp() {
  try {
    open_provider("cuda", Numerics::kFused);
  } catch (const Error& error) {
    if (is_emulated() || error.code() != ErrorCode::kDeviceUnavailable) throw;
    GTEST_SKIP() << error.what();
  }
}

Rig::Rig(Kernels& kernels, Provider* provider, Queue* queue, uint64_t seed)
    : kernels_(kernels),
      provider_(provider),
      queue_(queue),
      random_(seed),
      has_special_values_(one_in(4)),
      misaligns_(one_in(4)) {}

int64_t Rig::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random_() % static_cast<uint64_t>(high - low + 1));
}

int64_t Rig::size(int64_t limit) {
  if (one_in(30)) return 0;
  const auto step = pick<int64_t>({1, 1, 4, 4, 32});
  const int64_t steps = between(1, std::max<int64_t>(limit / step / pick({1, 1, 8}), 1));
  return std::min(limit, steps * step + (one_in(4) ? 1 : 0));
}

Tensor Rig::numbers(ElementType type, int64_t count) {
  if (!is_float(type)) return any_values(type, count);
  Tensor tensor(type, {count});
  const int64_t rarity = std::max<int64_t>(count / 6, 4);
  visit_number_type(type, [&]<class T>(T) {
    for (T& value : std::span(tensor.data<T>(), count)) {
      double number = static_cast<double>(static_cast<int64_t>(random_())) * 0x1p-62;
      if (has_special_values_ && one_in(rarity)) {
        number =
            pick<double>({0.0, -0.0, 0.0, -0.0, 1e-41, -1e-310, 3e38, INFINITY, -INFINITY, NAN});
      }
      value = math::convert<T>(number);
    }
  });
  return tensor;
}

Tensor Rig::any_values(ElementType type, int64_t count) {
  Tensor tensor(type, {count});
  visit_number_type(type, [&]<class T>(T) {
    for (T& value : std::span(tensor.data<T>(), count)) {
      const uint64_t bits = random_();
      if (bits_of(type) < 8 || type == ElementType::kBool || one_in(4)) {
        value = math::convert<T>(between(-9, 9));
      } else {
        std::memcpy(&value, &bits, sizeof(T));
      }
    }
  });
  return tensor;
}

void* Rig::place(const Tensor& host, bool may_misalign) {
  const size_t offset = misaligns_ && one_in(2) && may_misalign ? size_of(host.type()) : 0;
  const size_t bytes = host.byte_size();
  memory_.push_back(provider_ ? provider_->allocate(offset + bytes)
                              : allocate_bytes(offset + bytes));
  void* data = static_cast<std::byte*>(memory_.back().get()) + offset;
  if (queue_ != nullptr) {
    queue_->upload(data, host.data(), bytes);
  } else {
    std::memcpy(data, host.data(), bytes);
  }
  return data;
}

void* Rig::output(const Tensor& initial) {
  void* data = place(initial);
  outputs_.push_back(Tensor::borrow(initial.type(), initial.shape(), data));
  return data;
}

std::vector<Tensor> Rig::results() {
  std::vector<Tensor> results;
  for (const Tensor& output : outputs_) {
    results.push_back(queue_ ? Tensor(output.type(), output.shape()) : output.clone());
    if (queue_) queue_->download(results.back().data(), output.data(), output.byte_size());
  }
  return results;
}

void expect_same_as_cpu(uint64_t seeds, const std::function<void(Rig&)>& problem) {
  Threads threads(1);
  uint64_t compared = 0;
  for (const Numerics numerics : {Numerics::kFused, Numerics::kUnfused}) {
    const std::shared_ptr<Provider> provider = open_provider("cuda", numerics);
    const std::unique_ptr<Queue> queue = provider->make_queue();
    for (auto seed = static_cast<uint64_t>(numerics); seed < seeds; seed += 2) {
      const Outcome device =
          outcome_of({queue->kernels(), provider.get(), queue.get(), seed}, problem);
      for (const std::string& set : reference_sets()) {
        CpuKernels kernels(find_instruction_set(set), numerics, threads);
        const Outcome cpu = outcome_of({kernels, nullptr, nullptr, seed}, problem);
        ASSERT_EQ(device.error, cpu.error) << set << ", seed " << seed;
        for (size_t i = 0; i < cpu.results.size(); ++i) {
          EXPECT_TRUE(same_bits(device.results[i], cpu.results[i])) << set << ", seed " << seed;
        }
      }
      if (::testing::Test::HasFailure()) return;
      compared += !device.results.empty() && device.results[0].size() > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(compared, seeds / 2) << "too many problems were empty or were refused";
}

Program random_program(Rig& rig, ElementType type, int64_t inputs) {
  using Kind = Operand::Kind;
  using enum Opcode;
  Program program{.type = type};
  for (int i = 0; i < 3; ++i) {
    const auto real = rig.pick<double>({0.0, 0.0, -0.0, 0.5, 2.0, 3.0, -1.25, 6.0});
    program.constants.push_back(is_float(type) ? ProgramConstant{.real = real}
                                               : ProgramConstant{.integer = rig.between(1, 70)});
  }
  // Most instructions go on from the one before, as fused nodes do.
  const bool is_simple = rig.one_in(2);
  int64_t registers = 0;
  const auto any_operand = [&]() -> Operand {
    const int64_t kind = rig.between(0, registers > 0 ? 2 : 1);
    const int64_t counts[] = {inputs, std::ssize(program.constants), registers};
    return {static_cast<Kind>(kind), static_cast<uint8_t>(rig.between(0, counts[kind] - 1))};
  };
  for (int64_t left = rig.between(1, 6); left > 0; --left) {
    const Opcode opcode = is_simple
                              ? rig.pick({kAdd, kSub, kMul, kDiv, kMax, kMin})
                              : static_cast<Opcode>(rig.between(0, static_cast<int>(kSelect)));
    Instruction instruction{opcode, 0, {program.result, any_operand(), any_operand()}};
    if (arity_of(opcode) > 1 && rig.one_in(3)) {
      std::swap(instruction.arguments[0], instruction.arguments[1]);
    }
    for (int i = arity_of(opcode); i < 3; ++i)
      instruction.arguments[i] = instruction.arguments[i - 1];
    instruction.target = static_cast<uint8_t>(rig.between(0, registers));
    registers = std::max<int64_t>(registers, instruction.target + 1);
    program.instructions.push_back(instruction);
    program.result = {Kind::kRegister, instruction.target};
  }
  return program;
}

Window random_window(Rig& rig, bool transposed) {
  const auto rank = rig.pick<int64_t>({1, 2, 2, 2, 3});
  const auto random_axis = [&](int64_t index) {
    WindowAxis axis;
    while (index < rank) {
      axis = {rig.between(1, rank == 1 ? 150 : 24 / rank),
              0,
              rig.between(1, rank == 3 ? 3 : 5),
              rig.pick({1, 1, 2, 3}),
              rig.pick({1, 1, 1, 2}),
              rig.between(0, 2),
              rig.between(0, 2)};
      const int64_t span = (axis.taps - 1) * axis.dilation + 1;
      const int64_t pads = axis.pad_begin + axis.pad_end;
      const int64_t slack = axis.input + pads - span;
      axis.output = transposed ? (axis.input - 1) * axis.stride + span - pads + rig.between(0, 1)
                               : (slack < 0 ? 0 : slack / axis.stride + 1);
      if (axis.output > 0) break;
    }
    return axis;
  };
  return {random_axis(2), random_axis(1), random_axis(0)};
}

int64_t product_over(const Window& window, int64_t WindowAxis::* size) {
  return window.depth.*size * (window.height.*size) * (window.width.*size);
}

}  // namespace isonnx::testing
