#pragma once

#include <atomic>
#include <optional>

#include "base/fail.h"
#include "base/job.h"
#include "base/os/classic_locale.h"
#include "base/os/float_environment.h"

namespace isonnx {

// For all that computes, which includes loading. Whatever goes wrong leaves as an Error.
template <typename Action>
auto guarded(const std::atomic<bool>* abort, std::optional<size_t> memory_limit,
             const Action& action) {
  const StandardFloatEnvironment environment;
  const ClassicLocale locale;
  try {
    const Job job({.abort = abort, .process_memory = memory_limit.value_or(0)});
    return action();
  } catch (...) {
    rethrow_at("");
  }
}

}  // namespace isonnx
