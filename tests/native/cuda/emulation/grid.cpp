#include "grid.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <utility>

dim3 threadIdx;
dim3 blockIdx;

namespace isonnx::cuda {
uint4 block_memory[emulation::kSharedBytes / sizeof(uint4)];
}

namespace isonnx::emulation {
namespace {

constexpr unsigned kWarpSize = 32;

// swapcontext makes a system call, so it only starts a fiber. Later switches take nanoseconds.
struct Fiber {
  static constexpr size_t kStackBytes = size_t{64} * 1024;
  void* place[5];
  std::unique_ptr<std::byte[]> stack;
};

[[gnu::noinline]] void jump_to(Fiber& target) { __builtin_longjmp(target.place, 1); }

[[gnu::noinline]] void switch_fibers(Fiber& from, Fiber& to) {
  if (__builtin_setjmp(from.place) == 0) jump_to(to);
}

struct Warp {
  unsigned arrived;
  unsigned round;
  // A fast lane may write the next round's value while a slow one has yet to read this round's.
  uint64_t values[2][kWarpSize];
};

class Block {
 public:
  void run(const Call& call) {
    call_ = &call;
    std::memset(static_cast<void*>(cuda::block_memory), kPoison, call.shared_bytes);
    unfinished_ = call.threads;
    make_ready(0, call.threads);
    switch_fibers(host_, fiber_for_next_thread());
  }

  void barrier() {
    if (++at_barrier_ == call_->threads) {
      at_barrier_ = 0;
      make_ready(0, call_->threads);
    }
    yield();
  }

  uint64_t exchange(uint64_t value, int distance) {
    const unsigned lane = threadIdx.x % kWarpSize;
    Warp& warp = warps_[threadIdx.x / kWarpSize];
    uint64_t* values = warp.values[warp.round % 2];
    values[lane] = value;
    if (++warp.arrived == kWarpSize) {
      warp.arrived = 0;
      ++warp.round;
      make_ready(threadIdx.x - lane, kWarpSize);
    }
    yield();
    return values[lane ^ distance];
  }

  unsigned random_below(unsigned limit) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return (random_ >> 32) * limit >> 32;
  }

 private:
  static void start_fiber();

  void make_ready(unsigned first, unsigned count) {
    std::iota(&ready_[ready_count_], &ready_[ready_count_] + count, first);
    ready_count_ += count;
  }

  // Picks a thread that can go on. One that has not started yet takes an idle fiber.
  Fiber& fiber_for_next_thread() {
    if (ready_count_ == 0) {
      std::fputs("CUDA emulation: some threads wait for others that never arrive\n", stderr);
      std::abort();
    }
    unsigned& picked = ready_[random_below(ready_count_)];
    threadIdx.x = std::exchange(picked, ready_[--ready_count_]);
    Fiber*& fiber = running_[threadIdx.x];
    if (fiber == nullptr) {
      if (idle_.empty()) add_fiber();
      fiber = idle_.back();
      idle_.pop_back();
    }
    return *fiber;
  }

  void yield() {
    Fiber& own = *running_[threadIdx.x];
    switch_fibers(own, fiber_for_next_thread());
  }

  // A fiber that finishes a thread usually gets the next one, so kernels without barriers are
  // loops.
  [[noreturn]] void serve(Fiber& own) {
    for (;;) {
      call_->kernel->invoke(call_->parameter.data());
      running_[threadIdx.x] = nullptr;
      idle_.push_back(&own);
      Fiber& next = --unfinished_ == 0 ? host_ : fiber_for_next_thread();
      if (&next != &own) switch_fibers(own, next);
    }
  }

  [[gnu::noinline]] void add_fiber() {
    Fiber& fiber = fibers_[fiber_count_++];
    fiber.stack = std::make_unique_for_overwrite<std::byte[]>(Fiber::kStackBytes);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = fiber.stack.get();
    // Stacks whose tops are a power of two apart would all compete for the same cache lines.
    context.uc_stack.ss_size = Fiber::kStackBytes - fiber_count_ % 64 * size_t{192};
    makecontext(&context, start_fiber, 0);
    idle_.push_back(&fiber);
    if (__builtin_setjmp(creator_.place) == 0) setcontext(&context);
  }

  const Call* call_ = nullptr;
  Fiber host_{};
  Fiber creator_{};
  std::array<Fiber, kMostThreads> fibers_{};
  unsigned fiber_count_ = 0;
  std::vector<Fiber*> idle_;
  std::array<Fiber*, kMostThreads> running_{};
  std::array<unsigned, kMostThreads> ready_{};
  unsigned ready_count_ = 0;
  unsigned unfinished_ = 0;
  unsigned at_barrier_ = 0;
  std::array<Warp, kMostThreads / kWarpSize> warps_{};
  uint64_t random_ = 1;
};

Block block;

void Block::start_fiber() {
  Fiber& own = *block.idle_.back();
  switch_fibers(own, block.creator_);
  block.serve(own);
}

}  // namespace

void run_grid(const Call& call) {
  uint64_t step = 1 + block.random_below(16);
  while (std::gcd(step, uint64_t{call.blocks}) != 1) ++step;
  const unsigned first = block.random_below(call.blocks);
  for (uint64_t index = 0; index < call.blocks; ++index) {
    blockIdx.x = (first + index * step) % call.blocks;
    block.run(call);
  }
}

uint64_t exchange(uint64_t value, int distance) { return block.exchange(value, distance); }

}  // namespace isonnx::emulation

void __syncthreads() { isonnx::emulation::block.barrier(); }
