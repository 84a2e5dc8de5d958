#include "exercise.h"

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "isonnx/session.h"

namespace isonnx::fuzz {
namespace {

std::atomic<bool> is_overdue = false;

// Ends endless loops. libFuzzer has the real-time alarm, for nodes that take too long.
void abort_after_cpu_time(suseconds_t microseconds) {
  std::signal(SIGPROF, [](int) { is_overdue = true; });
  const itimerval timer{{}, {0, microseconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  is_overdue = false;
}

[[noreturn]] void report(const char* finding) {
  std::fprintf(stderr, "FINDING: %s\n", finding);
  std::abort();
}

// Zeros for the tensors that have no default, with 2 for each unknown size.
NamedValues plain_inputs(const Session& session) {
  NamedValues inputs;
  for (const ValueInfo& info : session.inputs()) {
    if (info.type.kind != ValueKind::kTensor) continue;
    Shape shape;
    for (const Dimension& dimension : info.shape.value_or(std::vector<Dimension>(2))) {
      shape.push_back(dimension.size >= 0 ? dimension.size : 2);
    }
    if (element_count(shape) < 100'000) inputs[info.name] = Tensor(info.type.element, shape);
  }
  return inputs;
}

std::optional<std::string> outcome(std::span<const std::byte> model, SessionOptions options) {
  options.threads = 1;
  options.memory_limit = kMemoryLimit;
  try {
    const Session session = Session::from_bytes(model, options);
    abort_after_cpu_time(100'000);
    return fingerprint(session.run(plain_inputs(session), {.abort = &is_overdue}));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal) report(error.what());
    return std::nullopt;
  }
}

}  // namespace

void exercise(std::span<const std::byte> model) {
  // Only one of the two poisons, so that a read of uninitialized memory shows as a difference.
  const auto plain =
      outcome(model, {.optimize = false, .instruction_set = instruction_sets().back()});
  const auto optimized = outcome(model, {.poison_freed_memory = true});
  if (plain && optimized && plain != optimized) report("the bits differ");
}

}  // namespace isonnx::fuzz
