// Copies and gathers. They see elements only as words of 1 to 16 bytes.
#include <bit>

#include "gpu/indexing.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

template <class Action>
void with_word(size_t bytes, Action action) {
  switch (bytes) {
    case 1: return action(uint8_t{});
    case 2: return action(uint16_t{});
    case 4: return action(uint32_t{});
    case 8: return action(uint64_t{});
    default: return action(Run<uint32_t, 4>{});
  }
}

// The widest word that divides all the given addresses and byte counts, which are or-ed together.
size_t widest_word(uint64_t bits) { return size_t{1} << std::countr_zero(bits | 16); }

uint64_t bits_of(const void* source, const void* target) {
  return reinterpret_cast<uintptr_t>(source) | reinterpret_cast<uintptr_t>(target);
}

struct WalkPair {
  int64_t rank;
  AxisList sizes;
  AxisList source_strides;
  AxisList target_strides;

  static WalkPair of(const CopyProblem& problem) {
    return {static_cast<int64_t>(problem.shape.size()), AxisList::of(problem.shape),
            AxisList::of(problem.source_strides), AxisList::of(problem.target_strides)};
  }

  template <class Word>
  ISONNX_DEVICE void advance(int64_t index, const Word*& source, Word*& target) const {
#pragma unroll 1
    for (int axis = static_cast<int>(rank) - 1; axis >= 0; --axis) {
      const int64_t coordinate = axis > 0 ? take_coordinate(index, sizes[axis]) : index;
      source += coordinate * source_strides[axis];
      target += coordinate * target_strides[axis];
    }
  }
};

template <class Word>
struct Copy {
  WalkPair walk;
  const Word* source;
  Word* target;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const Word* from = source;
    Word* to = target;
    walk.advance(item, from, to);
    *to = *from;
  }
};

constexpr int kTileSide = 32;

// The source is dense along the rows of a tile and the target along its columns. Shared memory
// turns the tile over, so that both sides are accessed in whole lines.
template <class Word>
struct Transpose {
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = 4;
  struct Shared {
    Word tile[kTileSide][kTileSide + 1];
  };

  WalkPair outer;
  const Word* source;
  Word* target;
  int64_t rows;
  int64_t columns;
  int64_t source_column_stride;
  int64_t target_row_stride;

  ISONNX_DEVICE void run() const {
    auto& tile = shared_memory<Shared>().tile;
    int64_t block = blockIdx.x;
    const int64_t column = take_coordinate(block, divide_up(columns, kTileSide)) * kTileSide;
    const int64_t row = take_coordinate(block, divide_up(rows, kTileSide)) * kTileSide;
    const Word* from = source + column * source_column_stride + row;
    Word* to = target + row * target_row_stride + column;
    outer.advance(block, from, to);

    const int lane = static_cast<int>(threadIdx.x % kTileSide);
    const int first = static_cast<int>(threadIdx.x / kTileSide);
#pragma unroll
    for (int step = 0; step < kTileSide; step += kThreads / kTileSide) {
      const int i = first + step;
      if (row + lane < rows && column + i < columns) {
        tile[i][lane] = from[i * source_column_stride + lane];
      }
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kTileSide; step += kThreads / kTileSide) {
      const int i = first + step;
      if (row + i < rows && column + lane < columns) {
        to[i * target_row_stride + lane] = tile[lane][i];
      }
    }
  }
};

void erase_axis(CopyProblem& problem, size_t axis) {
  problem.shape.erase(axis);
  problem.source_strides.erase(axis);
  problem.target_strides.erase(axis);
}

bool try_transpose(Stream& stream, const CopyProblem& problem) {
  constexpr int64_t kShortestSide = 8;
  const auto dense_axis = [](const Strides& strides) {
    return static_cast<size_t>(std::ranges::find(strides, 1) - strides.begin());
  };
  const size_t row_axis = dense_axis(problem.source_strides);
  const size_t column_axis = dense_axis(problem.target_strides);
  if (row_axis == column_axis || std::max(row_axis, column_axis) == problem.shape.size()) {
    return false;
  }
  const int64_t rows = problem.shape[row_axis];
  const int64_t columns = problem.shape[column_axis];
  if (std::min(rows, columns) < kShortestSide) return false;

  CopyProblem outer = problem;
  erase_axis(outer, std::max(row_axis, column_axis));
  erase_axis(outer, std::min(row_axis, column_axis));
  const int64_t blocks =
      element_count(outer.shape) * divide_up(rows, kTileSide) * divide_up(columns, kTileSide);
  with_word(size_of(problem.type), [&]<class Word>(Word) {
    launch(stream, blocks,
           Transpose<Word>{WalkPair::of(outer), static_cast<const Word*>(problem.source),
                           static_cast<Word*>(problem.target), rows, columns,
                           problem.source_strides[column_axis], problem.target_strides[row_axis]});
  });
  return true;
}

// If rows are dense on both sides, counts the problem in the widest words that fit.
size_t widen(CopyProblem& problem) {
  const size_t element = size_of(problem.type);
  if (problem.source_strides.back() != 1 || problem.target_strides.back() != 1) return element;
  const size_t outer_rank = problem.shape.size() - 1;
  int64_t counts = problem.shape.back();
  for (size_t axis = 0; axis < outer_rank; ++axis) {
    counts |= problem.source_strides[axis] | problem.target_strides[axis];
  }
  const size_t word = widest_word(counts * element | bits_of(problem.source, problem.target));
  const auto factor = static_cast<int64_t>(word / element);
  problem.shape.back() /= factor;
  for (size_t axis = 0; axis < outer_rank; ++axis) {
    problem.source_strides[axis] /= factor;
    problem.target_strides[axis] /= factor;
  }
  return word;
}

template <class Word>
struct Gather {
  const Word* data;
  const void* indices;
  Word* output;
  FaultSite fault;
  int64_t length;
  int64_t inner;  // In words. If it is 0, the indices are only checked.
  int64_t index_count;
  bool has_wide_indices;

  ISONNX_DEVICE void operator()(int64_t item) const {
    int64_t outer = item;
    const int64_t word = inner > 0 ? take_coordinate(outer, inner) : 0;
    const int64_t position = take_coordinate(outer, index_count);
    const int64_t index = has_wide_indices ? static_cast<const int64_t*>(indices)[position]
                                           : static_cast<const int32_t*>(indices)[position];
    Word value{};
    if (index < -length || index >= length) {
      report(fault, Fault::Kind::kIndexOutOfRange, index, length);
    } else if (inner > 0) {
      value = data[(outer * length + (index < 0 ? index + length : index)) * inner + word];
    }
    if (inner > 0) output[item] = value;
  }
};

}  // namespace

void copy(Stream& stream, const CopyProblem& problem) {
  if (element_count(problem.shape) == 0) return;
  CopyProblem merged = problem;
  Strides* const strides[] = {&merged.source_strides, &merged.target_strides};
  merge_axes(merged.shape, strides);
  if (try_transpose(stream, merged)) return;
  with_word(widen(merged), [&]<class Word>(Word) {
    launch_items(stream, element_count(merged.shape),
                 Copy<Word>{WalkPair::of(merged), static_cast<const Word*>(merged.source),
                            static_cast<Word*>(merged.target)});
  });
}

void gather(Stream& stream, const GatherProblem& problem) {
  const AxisSplit& split = problem.split;
  const size_t row_bytes = split.outer > 0 ? split.inner * size_of(problem.type) : 0;
  with_word(widest_word(row_bytes | bits_of(problem.data, problem.output)), [&]<class Word>(Word) {
    const auto inner = static_cast<int64_t>(row_bytes / sizeof(Word));
    launch_items(
        stream, problem.index_count * std::max<int64_t>(split.outer * inner, 1),
        Gather<Word>{static_cast<const Word*>(problem.data), problem.indices,
                     static_cast<Word*>(problem.output), stream.fault_site(), split.length, inner,
                     problem.index_count, problem.index_type == ElementType::kInt64});
  });
}

}  // namespace isonnx::cuda
