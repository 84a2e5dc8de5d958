#include "base/os/processor.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

namespace isonnx {

bool has_arm_byte_products() {
#ifdef __aarch64__
  // Linux's HWCAP2_I8MM, which older C libraries do not name.
  return (getauxval(AT_HWCAP2) & (1 << 13)) != 0;
#else
  return false;
#endif
}

}  // namespace isonnx
