#include <algorithm>

#include "backend/number_types.h"
#include "cpu/cpu_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

constexpr auto kChunk = static_cast<int64_t>(kSumChunk);

// Reduces [outer, length, inner] to [outer, chunks, inner], where all but the last chunk have
// `chunk_length` elements.
void reduce_chunks(Threads& threads, const TypeKernels& loops, const ReduceProblem& problem,
                   int64_t chunk_length, int64_t chunks) {
  const auto [outer, length, inner] = problem.split;
  const auto size = static_cast<int64_t>(loops.element_bytes);
  const auto* input = static_cast<const std::byte*>(problem.input);
  auto* output = static_cast<std::byte*>(problem.output);
  const double element_cost = size == 4 ? 0.06 : 0.5;
  const double column_cost = element_cost * static_cast<double>(chunk_length);
  if (inner == 1 && chunks == 1) {
    return threads.for_ranges(outer, 4 + column_cost, [&](int64_t begin, int64_t end, int) {
      loops.reduce_rows(problem.reduction, input + begin * length * size,
                        static_cast<size_t>(end - begin), static_cast<size_t>(length),
                        output + begin * size);
    });
  }
  const int64_t strip = std::min(inner, static_cast<int64_t>(kStripBytes) / size);
  const int64_t strips = divide_up(inner, strip);
  const double cost = 20 + column_cost * static_cast<double>(strip);
  threads.for_ranges(outer * chunks * strips, cost, [&](int64_t begin, int64_t end, int) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t result = item / strips;
      const int64_t column = item % strips * strip;
      const int64_t first = result % chunks * chunk_length;
      const auto count = static_cast<size_t>(std::min(chunk_length, length - first));
      const std::byte* source =
          input + ((result / chunks * length + first) * inner + column) * size;
      std::byte* target = output + (result * inner + column) * size;
      if (inner == 1) {
        loops.reduce_rows(problem.reduction, source, 1, count, target);
      } else {
        loops.reduce_columns(problem.reduction, source, static_cast<size_t>(inner), count,
                             static_cast<size_t>(std::min(strip, inner - column)), target);
      }
    }
  });
}

template <class T>
void divide_all(T* sums, int64_t count, int64_t divisor) {
  if (std::is_integral_v<T> && divisor == 0) return;
  for (int64_t i = 0; i < count; ++i) sums[i] /= static_cast<T>(divisor);
}

}  // namespace

void CpuKernels::reduce(const ReduceProblem& problem) {
  const auto [outer, length, inner] = problem.split;
  if (outer == 0 || inner == 0) return;
  const TypeKernels& loops = kernels_for(lanes_, problem.type);
  ReduceProblem last = problem;
  if (length > kChunk && problem.reduction != Reduction::kProduct) {
    const int64_t chunks = divide_up(length, kChunk);
    ReduceProblem first = problem;
    first.output =
        threads_.scratch(0, static_cast<size_t>(outer * chunks * inner) * loops.element_bytes);
    reduce_chunks(threads_, loops, first, kChunk, chunks);
    last.input = first.output;
    last.split.length = chunks;
  }
  reduce_chunks(threads_, loops, last, last.split.length, 1);
  if (problem.reduction != Reduction::kMean) return;
  visit_program_type(problem.type, [&]<class T>(T) {
    divide_all(static_cast<T*>(problem.output), problem.split.outer * problem.split.inner,
               problem.split.length);
  });
}

}  // namespace isonnx
