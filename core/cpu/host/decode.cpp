#include <algorithm>

#include "cpu/host/cpu_host_kernels.h"

namespace isonnx {

void CpuHostKernels::decode(const CodebookProblem& problem) {
  using Pair [[gnu::vector_size(2 * sizeof(float))]] = float;
  Pair pairs[256];
  for (int byte = 0; byte < 256; ++byte) {
    pairs[byte] = Pair{problem.values[byte / 16], problem.values[byte % 16]};
  }
  const int64_t size = problem.block;
  const auto decode_blocks = [&](int64_t begin, int64_t end, int) {
    for (int64_t block = begin; block < end; ++block) {
      const float scale = problem.scales[block];
      const uint8_t* last =
          problem.codes + divide_up(std::min((block + 1) * size, problem.count), 2);
      float* place = problem.output + block * size;
      for (const uint8_t* code = problem.codes + block * size / 2; code < last;
           ++code, place += 2) {
        const Pair pair = pairs[*code] * scale;
        __builtin_memcpy(place, &pair, sizeof(pair));
      }
    }
  };
  threads_.for_ranges(divide_up(problem.count, size), 0.5 * static_cast<double>(size),
                      decode_blocks);
}

}  // namespace isonnx
