#include "cpu/cpu_kernels.h"

namespace isonnx {

void CpuKernels::side_by_side(int64_t count, double call_cost, Share share) {
  if (count < 2 || count < threads_.count_for(call_cost) || workers() == 1) {
    return Kernels::side_by_side(count, call_cost, share);
  }
  threads_.for_each(count, [&](int64_t index, int worker) {
    CpuKernels alone(*this, threads_.alone(worker));
    share(index, worker, alone);
  });
}

}  // namespace isonnx
