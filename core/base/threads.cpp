#include "base/threads.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "base/os/processor.h"
#include "base/team.h"

namespace isonnx {
namespace {

// Less work than this does not repay handing it, and its data, to another core.
constexpr double kNanosecondsPerThread = 8000;
// More ranges than threads let a fast thread take over from a slow one.
constexpr int kRangesPerThread = 4;

}  // namespace

Threads::Threads(int count) : scratch_(std::max(count, 1)) {}

Threads::~Threads() { release_workers(); }

int Threads::default_count() {
  // On large machines, half of the hardware threads share a core's arithmetic with the others.
  const int hardware = hardware_threads();
  return hardware <= 4 ? hardware : std::clamp(hardware / 2, 4, 16);
}

void Threads::for_each(int64_t tasks, FunctionRef<void(int64_t index, int worker)> task) {
  if (tasks <= 1 || count() == 1) {
    for (int64_t index = 0; index < tasks; ++index) task(index, 0);
    return;
  }
  if (team_ == nullptr) team_ = Team::borrow();
  team_->run(static_cast<int>(std::min<int64_t>(tasks, count())), tasks, task);
}

void Threads::for_ranges(int64_t items, double item_cost,
                         FunctionRef<void(int64_t begin, int64_t end, int worker)> task) {
  if (items <= 0) return;
  const double cost = static_cast<double>(items) * item_cost;
  const int threads = count_for(cost);
  if (threads == 1) {
    task(0, items, 0);
    return;
  }
  const bool is_long = cost > kNanosecondsPerThread * threads * kRangesPerThread;
  const int64_t ranges = std::min<int64_t>(items, is_long ? threads * kRangesPerThread : threads);
  const auto start_of = [&](int64_t range) {
    return items / ranges * range + std::min(range, items % ranges);
  };
  for_each(ranges,
           [&](int64_t range, int worker) { task(start_of(range), start_of(range + 1), worker); });
}

int Threads::count_for(double cost) const {
  return static_cast<int>(std::clamp<double>(cost / kNanosecondsPerThread, 1, count()));
}

void* Threads::scratch(int worker, size_t bytes) {
  Scratch& scratch = scratch_[worker];
  if (scratch.bytes < bytes || scratch.memory == nullptr) {
    scratch.memory.reset();
    scratch.memory = allocate_bytes(bytes);
    scratch.bytes = bytes;
  }
  return scratch.memory.get();
}

Threads& Threads::alone(int worker) {
  std::unique_ptr<Threads>& alone = scratch_[worker].alone;
  if (alone == nullptr) alone = std::make_unique<Threads>(1);
  return *alone;
}

void Threads::release_workers() {
  if (team_ != nullptr) std::exchange(team_, nullptr)->give_back();
}

}  // namespace isonnx
