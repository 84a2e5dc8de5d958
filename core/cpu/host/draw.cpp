#include "cpu/host/cpu_host_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {

void CpuHostKernels::draw(const RandomProblem& problem) {
  threads_.for_ranges(divide_up(problem.count, 2), problem.is_normal ? 20 : 5,
                      [&](int64_t begin, int64_t end, int) { lanes_.draw(problem, begin, end); });
}

}  // namespace isonnx
