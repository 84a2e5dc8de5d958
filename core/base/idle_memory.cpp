#include "base/idle_memory.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/os/aligned_memory.h"

namespace isonnx {
namespace {

// Getting the memory again costs far less than this.
constexpr std::chrono::seconds kTimeBetweenSweeps{2};

struct Registry {
  std::mutex mutex;
  std::list<IdleMemory::Sweep> sweeps;

  std::mutex timer_mutex;
  std::atomic<bool> is_wanted = false;
  bool has_timer = false;
};

// Never destroyed, as the timer may outlast main().
Registry& registry() {
  static auto* all = new Registry;
  return *all;
}

// Tells whether any memory is left.
bool sweep_all(bool is_urgent) {
  IdleMemory::Outcome all;
  {
    const std::lock_guard lock(registry().mutex);
    for (const IdleMemory::Sweep& sweep : registry().sweeps) {
      const IdleMemory::Outcome outcome = sweep(is_urgent);
      all.has_freed |= outcome.has_freed;
      all.holds_more |= outcome.holds_more;
    }
  }
  if (all.has_freed) return_free_pages();
  return all.holds_more;
}

void sweep_until_none_is_left() {
  Registry& all = registry();
  while (true) {
    std::this_thread::sleep_for(kTimeBetweenSweeps);
    all.is_wanted = false;
    if (sweep_all(false)) continue;
    const std::lock_guard lock(all.timer_mutex);
    all.has_timer = all.is_wanted;
    if (!all.has_timer) return;
  }
}

}  // namespace

IdleMemory::IdleMemory(Sweep sweep) {
  const std::lock_guard lock(registry().mutex);
  entry_ = registry().sweeps.insert(registry().sweeps.end(), std::move(sweep));
}

IdleMemory::~IdleMemory() {
  const std::lock_guard lock(registry().mutex);
  registry().sweeps.erase(entry_);
}

void IdleMemory::schedule() {
  Registry& all = registry();
  if (!can_return_pages() || all.is_wanted) return;
  const std::lock_guard lock(all.timer_mutex);
  try {
    if (!all.has_timer) std::thread(sweep_until_none_is_left).detach();
  } catch (const std::system_error&) {
    return;  // The host allows no more threads, and the next run tries again.
  }
  all.has_timer = true;
  all.is_wanted = true;
}

void IdleMemory::free_all() { sweep_all(true); }

}  // namespace isonnx
