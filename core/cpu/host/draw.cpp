#include <cmath>

#include "cpu/host/cpu_host_kernels.h"
#include "math/circle.h"
#include "math/logarithm.h"
#include "math/philox.h"

namespace isonnx {

void CpuHostKernels::draw(const RandomProblem& problem) {
  const int64_t pairs = divide_up(problem.count, 2);
  threads_.for_ranges(pairs, problem.is_normal ? 70 : 15, [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      const auto bits = philox(problem.key, static_cast<uint64_t>(i), problem.stream);
      const auto turn = static_cast<int64_t>(bits[1] >> 11);
      double first = static_cast<double>(static_cast<int64_t>(bits[0] >> 11)) * 0x1p-53;
      double second = static_cast<double>(turn) * 0x1p-53;
      if (problem.is_normal) {
        // Box and Muller.
        const double radius = std::sqrt(-2 * math::log(1 - first));
        const math::CirclePoint point = math::circle_point(turn, int64_t{1} << 53);
        first = radius * point.cosine;
        second = radius * point.sine;
      }
      problem.output[2 * i] = first;
      if (2 * i + 1 < problem.count) problem.output[2 * i + 1] = second;
    }
  });
}

}  // namespace isonnx
