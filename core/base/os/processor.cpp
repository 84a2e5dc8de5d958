#include "base/os/processor.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <thread>

namespace isonnx {

int hardware_threads() {
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

bool has_arm_byte_products() {
#ifdef __aarch64__
  // Linux's HWCAP2_I8MM, which older C libraries do not name.
  return (getauxval(AT_HWCAP2) & (1 << 13)) != 0;
#else
  return false;
#endif
}

}  // namespace isonnx
