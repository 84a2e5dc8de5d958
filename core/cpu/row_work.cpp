// The problems whose loops need nothing but a range of rows or pixels.
#include <algorithm>

#include "cpu/cpu_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

// `elements` is how many an item reads, and `cost` is for each of them as a float32.
template <class Problem>
void run_items(Threads& threads, void (*loop)(const Problem&, size_t, size_t),
               const Problem& problem, int64_t items, double elements, double cost) {
  if (items == 0) return;
  if (problem.type != ElementType::kFloat32) cost *= 8;
  threads.for_ranges(items, 5 + elements * cost, [&](int64_t begin, int64_t end, int) {
    loop(problem, static_cast<size_t>(begin), static_cast<size_t>(end));
  });
}

}  // namespace

void CpuKernels::softmax(const SoftmaxProblem& problem) {
  if (problem.length == 0) return;
  run_items(threads_, kernels_for(lanes_, problem.type).softmax, problem, problem.rows,
            static_cast<double>(problem.length), 0.6);
}

void CpuKernels::normalize(const NormalizeProblem& problem) {
  if (problem.length == 0 && !problem.means && !problem.inverse_deviations) return;
  run_items(threads_, kernels_for(lanes_, problem.type).normalize, problem, problem.rows,
            static_cast<double>(problem.length), 0.2);
}

void CpuKernels::pool(const PoolProblem& problem) {
  if (problem.channels == 0) return;
  int64_t pixels = problem.images;
  auto elements = static_cast<double>(problem.channels);
  for (const WindowAxis& axis :
       {problem.window.depth, problem.window.height, problem.window.width}) {
    pixels *= axis.output;
    elements *= static_cast<double>(std::min(axis.taps, axis.input));
  }
  run_items(threads_, kernels_for(lanes_, problem.type).pool, problem, pixels, elements, 0.08);
}

void CpuKernels::resample(const ResampleProblem& problem) {
  if (problem.split.inner == 0) return;
  run_items(threads_, kernels_for(lanes_, problem.type).resample, problem,
            problem.split.outer * problem.output_length,
            static_cast<double>(problem.split.inner) * static_cast<double>(problem.taps), 0.08);
}

}  // namespace isonnx
