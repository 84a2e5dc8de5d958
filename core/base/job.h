#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace isonnx {

class Texts;

// A load, a run or a call that a thread is working on, and what can end it early: the caller, time,
// memory or the amount of work. Code at any depth answers to it without being handed it.
class Job {
 public:
  using Clock = std::chrono::steady_clock;

  // A job within another also keeps to that one's flag and deadline.
  struct Terms {
    const std::atomic<bool>* abort = nullptr;
    std::optional<Clock::time_point> deadline;
    size_t own_memory = SIZE_MAX;  // For what this job allocates.
    size_t process_memory = 0;     // For all jobs and sessions together, if above the default.
    double* work = nullptr;        // What spend_work() may still take.
  };

  // The calling thread's job from now on, until it dies.
  explicit Job(const Terms& terms);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // Null if there is none.
  static Job* current();
  // For a thread that helps with another's job. Null ends that.
  static void join(Job* job);

  bool is_aborted() const {
    return terms_.abort != nullptr && terms_.abort->load(std::memory_order_relaxed);
  }
  bool counts_work() const { return terms_.work != nullptr; }
  size_t process_limit() const;

 private:
  friend class Charge;
  friend class Texts;
  friend void check_abort();
  friend void spend_work(double steps);

  Job* outer_;
  Job* root_;  // Has the process limit, which thus still holds while results are handed over.
  Terms terms_;
  uint64_t number_ = 0;  // Unique, if the job has a memory limit of its own.
  std::atomic<uint64_t> memory_ = 0;
  std::atomic<size_t> unsettled_text_ = 0;
  std::vector<std::weak_ptr<Texts>> fresh_texts_;
};

// Throws ABORTED if the job has been stopped, or is past its deadline. Whatever can take more than
// a few milliseconds calls it on the way.
void check_abort();

// Likewise, and throws if the job's budget lacks that many simple steps. The number must be the
// same on every target.
void spend_work(double steps);

inline constexpr int64_t kStepsAtOnce = 1 << 15;

// Calls spend_work() now and then, for a loop whose rounds are too short to do so each.
class Pace {
 public:
  void operator()(int64_t steps = 1) {
    steps_ += steps;
    if (steps_ >= kStepsAtOnce) [[unlikely]] {
      spend_work(static_cast<double>(std::exchange(steps_, 0)));
    }
  }

  double rest() const { return static_cast<double>(steps_); }

  // Calls visit(begin, end) for parts of [0, count), which leaves the loop in it plain.
  template <typename Visit>
  void in_parts(int64_t count, const Visit& visit) {
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
      end = count - begin > kStepsAtOnce ? begin + kStepsAtOnce : count;
      (*this)(end - begin);
      visit(begin, end);
    }
  }

 private:
  int64_t steps_ = 0;
};

// The numbers below `count`, for a loop that takes about `steps` for each and is to keep pace.
class Paced {
 public:
  explicit Paced(int64_t count, int64_t steps = 1)
      : count_(count), steps_(steps > 0 ? steps : 1), left_(kStepsAtOnce) {}

  Paced begin() const { return *this; }
  std::nullptr_t end() const { return nullptr; }
  bool operator!=(std::nullptr_t) const { return index_ < count_; }
  int64_t operator*() const { return index_; }
  void operator++() {
    ++index_;
    if ((left_ -= steps_) > 0) [[likely]]
      return;
    spend_work(static_cast<double>(kStepsAtOnce - std::exchange(left_, kStepsAtOnce)));
  }

 private:
  int64_t index_ = 0;
  int64_t count_;
  int64_t steps_;
  int64_t left_;
};

}  // namespace isonnx
