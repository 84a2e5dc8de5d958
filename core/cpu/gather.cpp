#include <algorithm>
#include <string>

#include "base/fail.h"
#include "base/job.h"
#include "base/texts.h"
#include "cpu/cpu_kernels.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

template <class Index>
void resolve_indices(const GatherProblem& problem, size_t* rows) {
  const int64_t length = problem.split.length;
  const auto* indices = static_cast<const Index*>(problem.indices);
  Pace().in_parts(problem.index_count, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = indices[i];
      if (index < -length || index >= length) [[unlikely]] {
        fail(ErrorCode::kIndexOutOfRange, "index ", int64_t{index},
             " is out of range for an axis of size ", int64_t{length});
      }
      rows[i] = static_cast<size_t>(index < 0 ? index + length : index);
    }
  });
}

template <class T>
void gather_rows(const void* source, const size_t* rows, size_t count, size_t width, void* target) {
  const T* from = static_cast<const T*>(source);
  T* to = static_cast<T*>(target);
  if (width == 1) {
    for (size_t i = 0; i < count; ++i) to[i] = from[rows[i]];
  } else {
    for (size_t i = 0; i < count; ++i) std::copy_n(from + rows[i] * width, width, to + i * width);
  }
}

void gather_texts(const void* source, const size_t* rows, size_t count, size_t width,
                  void* target) {
  const auto* from = static_cast<const std::string*>(source);
  auto* to = static_cast<std::string*>(target);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < width; ++j) Texts::assign(*to++, from[rows[i] * width + j]);
  }
}

}  // namespace

void CpuKernels::gather(const GatherProblem& problem) {
  const int64_t count = problem.index_count;
  if (count == 0) return;
  auto* rows = static_cast<size_t*>(
      threads_.scratch(0, checked_byte_size(element_type_of<size_t>(), {count})));
  if (problem.index_type == ElementType::kInt32) {
    resolve_indices<int32_t>(problem, rows);
  } else {
    resolve_indices<int64_t>(problem, rows);
  }
  if (problem.split.inner == 0) return;

  const size_t size = size_of(problem.type);
  const size_t row_bytes = static_cast<size_t>(problem.split.inner) * size;
  const size_t slab_bytes = static_cast<size_t>(problem.split.length) * row_bytes;
  auto gather = gather_rows<uint8_t>;
  size_t unit = 1;
  if (problem.type == ElementType::kString) {
    gather = gather_texts;
    unit = size;
  } else if (size == 2) {
    gather = gather_rows<uint16_t>;
    unit = 2;
  } else if (size == 4) {
    gather = lanes_.gather_words;
    unit = 4;
  } else if (size >= 8) {
    gather = gather_rows<uint64_t>;
    unit = 8;
  }
  const double row_cost = 1 + 0.04 * static_cast<double>(row_bytes);
  threads_.for_ranges(problem.split.outer * count, row_cost, [&](int64_t item, int64_t end, int) {
    auto slab = static_cast<size_t>(item / count);
    for (int64_t first = item % count; item < end; first = 0, ++slab) {
      const int64_t taken = std::min(count - first, end - item);
      gather(static_cast<const std::byte*>(problem.data) + slab * slab_bytes, rows + first,
             static_cast<size_t>(taken), row_bytes / unit,
             static_cast<std::byte*>(problem.output) + static_cast<size_t>(item) * row_bytes);
      item += taken;
    }
  });
}

}  // namespace isonnx
