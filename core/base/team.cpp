#include "base/team.h"

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "base/os/float_environment.h"

namespace isonnx {
namespace {

// Waking a thread costs more than many nodes do, so workers spin for a while before they sleep.
constexpr std::chrono::microseconds kSpinWithinRun{1000};
constexpr std::chrono::microseconds kSpinBetweenRuns{50};

struct IdleTeams {
  std::mutex mutex;
  std::vector<Team*> teams;
};

// Never destroyed, as runs on other threads may outlast main().
IdleTeams& idle_teams() {
  static auto* idle = new IdleTeams;
  return *idle;
}

// Tests `done` for about a microsecond, then offers the core to other threads.
template <typename Condition>
bool spin_briefly(const Condition& done) {
  for (int i = 0; i < 2000; ++i) {
    if (done()) return true;
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

Team* Team::borrow() {
  IdleTeams& idle = idle_teams();
  const std::lock_guard lock(idle.mutex);
  if (idle.teams.empty()) {
    // With room for every team, giving one back cannot fail.
    idle.teams.reserve(idle.teams.capacity() + 1);
    idle.teams.push_back(new Team);
  }
  Team* team = idle.teams.back();
  idle.teams.pop_back();
  team->borrowed_ = true;
  return team;
}

void Team::give_back() {
  borrowed_ = false;
  IdleTeams& idle = idle_teams();
  const std::lock_guard lock(idle.mutex);
  idle.teams.push_back(this);
}

void Team::hire(int members) {
  if (std::cmp_greater_equal(shares_.size(), members)) return;
  shares_ = std::vector<Share>(members);
  try {
    for (; hired_ < members; ++hired_) std::thread(&Team::serve, this, hired_).detach();
  } catch (const std::system_error&) {
    return;  // The host allows no more threads. Those that there are do all the work.
  }
}

void Team::run(int members, int64_t tasks, Task task) {
  hire(members);
  members_ = members;
  task_ = &task;
  failed_task_.store(tasks, std::memory_order_relaxed);
  for (int member = 0; member < members; ++member) {
    shares_[member].next.store(tasks * member / members, std::memory_order_relaxed);
    shares_[member].end = tasks * (member + 1) / members;
  }

  ++job_;
  if (sleeping_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  work(0);
  ++job_;
  while (!spin_briefly([&] { return working_ == 0; })) {
  }
  task_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Team::work(int member) {
  for (int step = 0; step < members_; ++step) {
    Share& share = shares_[(member + step) % members_];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index >= share.end || index > failed_task_.load(std::memory_order_relaxed)) break;
      try {
        (*task_)(index, member);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (index < failed_task_) {
          failed_task_ = index;
          error_ = std::current_exception();
        }
      }
    }
  }
}

uint64_t Team::await_job(uint64_t last_job) {
  uint64_t job = 0;
  const auto is_open = [&] {
    job = job_;
    return job % 2 == 1 && job != last_job;
  };
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  while (Clock::now() - start < (borrowed_ ? kSpinWithinRun : kSpinBetweenRuns)) {
    if (spin_briefly(is_open)) return job;
  }
  std::unique_lock lock(mutex_);
  ++sleeping_;
  // Any job ends the sleep, even one that is over by now, since others are likely to follow.
  const uint64_t last_seen = job;
  wake_.wait(lock, [&] { return is_open() || job != last_seen; });
  --sleeping_;
  return job;
}

void Team::serve(int member) {
  const StandardFloatEnvironment environment;
  uint64_t job = 0;
  while (true) {
    job = await_job(job);
    // The caller closes a job before it reads `working_`, so one of the two sees the other.
    ++working_;
    if (job % 2 == 1 && job_ == job && member < members_) work(member);
    --working_;
  }
}

}  // namespace isonnx
