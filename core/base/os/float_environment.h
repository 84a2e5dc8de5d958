#pragma once

#include <cfenv>

namespace isonnx {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing, whatever the
// host has set.
class StandardFloatEnvironment {
 public:
  StandardFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloatEnvironment(const StandardFloatEnvironment&) = delete;
  StandardFloatEnvironment& operator=(const StandardFloatEnvironment&) = delete;
  ~StandardFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace isonnx
