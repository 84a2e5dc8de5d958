#include "base/threads.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/job.h"
#include "base/memory.h"
#include "base/os/resources.h"
#include "base/team.h"

namespace isonnx {
namespace {

using RangeTask = FunctionRef<void(int64_t begin, int64_t end, int worker)>;

// Less work than this does not repay handing it, and its data, to another core.
constexpr double kNanosecondsPerThread = 8000;
// More ranges than threads let a fast thread take over from a slow one.
constexpr int kRangesPerThread = 4;
// Between two looks at whether the run has been aborted: as estimated, and as measured.
constexpr double kFirstSliceNanoseconds = 400'000;
constexpr double kSliceNanoseconds = 3'000'000;

// An estimate may be far off, so only the first slice goes by it.
void run_in_slices(int64_t begin, int64_t end, int worker, double item_cost, RangeTask task) {
  double items = kFirstSliceNanoseconds / item_cost;
  if (items >= static_cast<double>(end - begin)) return task(begin, end, worker);
  for (Job::Clock::time_point start = Job::Clock::now(); begin < end;) {
    check_abort();
    items = std::clamp(items, 1.0, static_cast<double>(end - begin));
    const int64_t first = std::exchange(begin, std::min(begin + static_cast<int64_t>(items), end));
    task(first, begin, worker);
    const Job::Clock::time_point earlier = std::exchange(start, Job::Clock::now());
    const double taken = std::chrono::duration<double, std::nano>(start - earlier).count();
    items *= kSliceNanoseconds / std::max(taken, kSliceNanoseconds / 4);
  }
}

}  // namespace

Threads::Threads(int count) : scratch_(std::max(count, 1)) {}

Threads::~Threads() { release_workers(); }

int Threads::default_count() {
  // On large machines, half of the hardware threads share a core's arithmetic with the others.
  const int cores = resources().cores;
  return std::min(cores <= 4 ? cores : std::clamp(cores / 2, 4, 16), resources().quota);
}

void Threads::for_each(int64_t tasks, FunctionRef<void(int64_t index, int worker)> task) {
  const int members = tasks <= 1 ? 1 : static_cast<int>(std::min<int64_t>(tasks, available()));
  if (members == 1) {
    for (int64_t index = 0; index < tasks; ++index) task(index, 0);
    return;
  }
  if (team_ == nullptr) team_ = Team::borrow(count());
  team_->run(members, tasks, task);
}

void Threads::for_ranges(int64_t items, double item_cost, RangeTask task) {
  if (items <= 0) return;
  const double cost = static_cast<double>(items) * item_cost;
  // A node may consist of very many short calls.
  unchecked_cost_ += cost + 100;
  if (unchecked_cost_ > kFirstSliceNanoseconds) {
    unchecked_cost_ = 0;
    check_abort();
  }
  const int threads = count_for(cost);
  if (threads == 1) {
    if (cost <= kFirstSliceNanoseconds) return task(0, items, 0);
    return run_in_slices(0, items, 0, item_cost, task);
  }
  const bool is_long = cost > kNanosecondsPerThread * threads * kRangesPerThread;
  const int64_t ranges = std::min<int64_t>(items, is_long ? threads * kRangesPerThread : threads);
  const auto start_of = [&](int64_t range) {
    return items / ranges * range + std::min(range, items % ranges);
  };
  for_each(ranges, [&](int64_t range, int worker) {
    run_in_slices(start_of(range), start_of(range + 1), worker, item_cost, task);
  });
}

int Threads::available() const { return count() == 1 ? 1 : Team::room_for(count()); }

int Threads::count_for(double cost) const {
  if (cost < 2 * kNanosecondsPerThread) return 1;
  return static_cast<int>(std::min<double>(cost / kNanosecondsPerThread, available()));
}

void* Threads::scratch(int worker, size_t bytes) {
  Scratch& scratch = scratch_[worker];
  if (scratch.used < bytes) {
    scratch.charge = {};
    scratch.charge = Charge(bytes, Charge::kJob);
    scratch.used = bytes;
  }
  if (scratch.bytes < bytes || scratch.memory == nullptr) {
    scratch.memory.reset();
    scratch.bytes = 0;
    scratch.memory = allocate_kept_bytes(bytes);
    scratch.bytes = bytes;
  }
  return scratch.memory.get();
}

Threads& Threads::alone(int worker) {
  std::unique_ptr<Threads>& alone = scratch_[worker].alone;
  if (alone == nullptr) alone = std::make_unique<Threads>(1);
  return *alone;
}

void Threads::begin_run() {
  if (!std::exchange(is_running_, true)) Team::count_runs(1);
}

void Threads::release_workers() {
  if (team_ != nullptr) std::exchange(team_, nullptr)->give_back();
  if (std::exchange(is_running_, false)) Team::count_runs(-1);
}

size_t Threads::trim_scratch(bool keeps_any) {
  size_t kept = 0;
  for (Scratch& scratch : scratch_) {
    if (!keeps_any || is_far_too_much(scratch.bytes, scratch.used)) {
      scratch.memory.reset();
      scratch.bytes = 0;
    }
    scratch.used = 0;
    scratch.charge = {};
    kept += scratch.bytes + (scratch.alone != nullptr ? scratch.alone->trim_scratch(keeps_any) : 0);
  }
  return kept;
}

}  // namespace isonnx
