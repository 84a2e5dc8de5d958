#include "runners.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace addon {
namespace {

constexpr std::chrono::seconds kLongestRest{10};

struct Runner {
  std::condition_variable wake;
  std::function<void()> work;
};

std::mutex mutex;
// The one that worked last is taken first: its caches are warm, and the others can retire.
std::vector<Runner*> resting;

void serve(std::function<void()> first) {
  Runner runner{.work = std::move(first)};
  while (true) {
    std::exchange(runner.work, nullptr)();
    std::unique_lock lock(mutex);
    resting.push_back(&runner);
    if (runner.wake.wait_for(lock, kLongestRest, [&] { return runner.work != nullptr; })) continue;
    std::erase(resting, &runner);
    return;
  }
}

}  // namespace

void run_aside(std::function<void()> work) {
  const std::lock_guard lock(mutex);
  if (resting.empty()) return std::thread(serve, std::move(work)).detach();
  Runner& runner = *resting.back();
  resting.pop_back();
  runner.work = std::move(work);
  runner.wake.notify_one();
}

}  // namespace addon

// A run may still be going when the process exits, so the addon's tables must not be destroyed
// then. The linker sends every registration of a destructor here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/,
                                   void* /*library*/) {
  return 0;
}
