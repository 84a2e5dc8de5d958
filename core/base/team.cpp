#include "base/team.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <system_error>
#include <thread>
#include <utility>

#include "base/os/float_environment.h"
#include "base/os/resources.h"

namespace isonnx {
namespace {

// Waking a thread costs more than many nodes do, so workers spin for a while before they sleep.
constexpr std::chrono::microseconds kSpinWithinRun{1000};
constexpr std::chrono::microseconds kSpinBetweenRuns{50};

struct Pool {
  struct Seat {
    Team* team;
    int member;
  };

  std::mutex mutex;
  std::condition_variable wake;
  std::deque<Seat> offers;
  std::vector<Team*> idle_teams;
  size_t teams = 0;
  int workers = 0;

  alignas(kAlignment) std::atomic<int> runs = 0;
  std::atomic<int> seats = 0;  // Taken or offered.
};

// Never destroyed, as runs on other threads may outlast main().
Pool& pool() {
  static auto* shared = new Pool;
  return *shared;
}

// A session that asks for more threads than there are cores gets them.
int capacity_for(int threads) {
  return std::max(threads, std::min(resources().cores, resources().quota));
}

int busy_threads() { return std::max(pool().runs.load(), 1) + pool().seats; }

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

void Team::count_runs(int change) { pool().runs += change; }

int Team::room_for(int threads) {
  return std::clamp(capacity_for(threads) + 1 - pool().runs, 1, threads);
}

Team* Team::borrow(int threads) {
  Pool& all = pool();
  const std::lock_guard lock(all.mutex);
  if (all.idle_teams.empty()) {
    // With room for every team, giving one back cannot fail.
    all.idle_teams.reserve(++all.teams);
    all.idle_teams.push_back(new Team);
  }
  Team* team = all.idle_teams.back();
  all.idle_teams.pop_back();
  team->capacity_ = capacity_for(threads);
  team->borrowed_ = true;
  return team;
}

void Team::give_back() {
  borrowed_ = false;
  const std::lock_guard lock(pool().mutex);
  pool().idle_teams.push_back(this);
}

void Team::invite(int members) {
  Pool& all = pool();
  int offered = 0;
  {
    const std::lock_guard lock(all.mutex);
    for (; first_free_seat_ < members && busy_threads() < capacity_; ++offered) {
      all.offers.push_back({this, first_free_seat_});
      seats_[first_free_seat_] = true;
      while (seats_[first_free_seat_]) ++first_free_seat_;
      if (++all.seats <= all.workers) continue;
      try {
        std::thread(serve).detach();
        ++all.workers;
      } catch (const std::system_error&) {
        continue;  // The host allows no more threads. Those that there are do all the work.
      }
    }
  }
  for (; offered > 0; --offered) all.wake.notify_one();
}

void Team::vacate(int member) {
  seats_[member] = false;
  first_free_seat_ = std::min(first_free_seat_.load(), member);
  --pool().seats;
}

bool Team::is_crowded() const { return busy_threads() > capacity_; }

void Team::run(int members, int64_t tasks, Task task) {
  if (std::cmp_less(shares_.size(), members)) shares_ = std::vector<Share>(members);
  if (first_free_seat_ < members && busy_threads() < capacity_) invite(members);
  members_ = members;
  task_ = &task;
  job_ = Job::current();
  failed_task_.store(tasks, std::memory_order_relaxed);
  for (int member = 0; member < members; ++member) {
    shares_[member].next.store(tasks * member / members, std::memory_order_relaxed);
    shares_[member].end = tasks * (member + 1) / members;
  }

  ++round_;
  work(0);
  ++round_;
  while (!spin_briefly([&] { return working_ == 0; })) {
  }
  task_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Team::work(int member) {
  for (int step = 0; step < members_; ++step) {
    Share& share = shares_[(member + step) % members_];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      if (member != 0 && is_crowded()) return;
      const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index >= share.end || index > failed_task_.load(std::memory_order_relaxed)) break;
      try {
        (*task_)(index, member);
      } catch (...) {
        const std::lock_guard lock(error_mutex_);
        if (index < failed_task_) {
          failed_task_ = index;
          error_ = std::current_exception();
        }
      }
    }
  }
}

void Team::help(int member) {
  using Clock = std::chrono::steady_clock;
  uint64_t round = 0;
  for (uint64_t last_round = 0;; last_round = round) {
    const auto is_open = [&] {
      round = round_;
      return round % 2 == 1 && round != last_round;
    };
    for (const Clock::time_point start = Clock::now(); !spin_briefly(is_open);) {
      if (is_crowded()) return;
      if (Clock::now() - start > (borrowed_ ? kSpinWithinRun : kSpinBetweenRuns)) return;
    }
    // The caller closes a round before it reads `working_`, so one of the two sees the other.
    ++working_;
    if (round_ == round && member < members_) {
      Job::join(job_);
      work(member);
      Job::join(nullptr);
    }
    --working_;
    if (is_crowded()) return;
  }
}

void Team::serve() {
  const StandardFloatEnvironment environment;
  Pool& all = pool();
  std::unique_lock lock(all.mutex);
  while (true) {
    all.wake.wait(lock, [&] { return !all.offers.empty(); });
    const auto [team, member] = all.offers.front();
    all.offers.pop_front();
    lock.unlock();
    team->help(member);
    lock.lock();
    team->vacate(member);
  }
}

}  // namespace isonnx
