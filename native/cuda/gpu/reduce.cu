#include <limits>
#include <type_traits>

#include "backend/opcodes.h"
#include "gpu/indexing.cuh"
#include "gpu/warp.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

// One pass: [outer, length, inner] to [outer, chunks, inner].
template <class T>
struct Pass {
  const T* input;
  T* output;
  AxisSplit split;
  int64_t chunks;
  int64_t count;  // What a mean divides by.
  Reduction reduction;

  ISONNX_DEVICE T identity() const {
    using Limits = std::numeric_limits<T>;
    if (reduction == Reduction::kMax) {
      return Limits::has_infinity ? T{0} - Limits::infinity() : Limits::lowest();
    }
    if (reduction == Reduction::kMin)
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    return reduction == Reduction::kProduct ? 1 : 0;
  }

  ISONNX_DEVICE T operator()(T a, T b) const {
    if (reduction == Reduction::kMax) return compute<Opcode::kMax>(a, b, b);
    if (reduction == Reduction::kMin) return compute<Opcode::kMin>(a, b, b);
    return compute<Opcode::kAdd>(a, b, b);
  }

  ISONNX_DEVICE int64_t end_of(int64_t chunk) const {
    return chunk + 1 < chunks ? (chunk + 1) * kChunkLength : split.length;
  }

  ISONNX_DEVICE T finish(T total) const {
    if (reduction != Reduction::kMean) return total;
    return compute<Opcode::kDiv>(total, static_cast<T>(count), total);
  }
};

// A warp for each chunk of a dense row.
template <class T>
struct ReduceRows {
  Pass<T> pass;

  ISONNX_DEVICE void operator()(int64_t item) const {
    int64_t row = item / kWarpSize;
    const int64_t chunk = take_coordinate(row, pass.chunks);
    const T* x = pass.input + row * pass.split.length;
    const T total = combine_terms(
        chunk * kChunkLength, pass.end_of(chunk), pass.identity(), [&](int64_t i) { return x[i]; },
        pass);
    if (lane_index() == 0) pass.output[item / kWarpSize] = pass.finish(total);
  }
};

// A block for each chunk of 32 neighbouring columns. Warp w holds the partial results w, w + 8,
// w + 16 and w + 24, so the first two folds stay within a thread.
template <class T>
struct ReduceColumns {
  static constexpr int kWarps = 8;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kResidentBlocks = 4;
  struct Shared {
    T partials[kWarps][kWarpSize];
  };

  Pass<T> pass;

  ISONNX_DEVICE void run() const {
    const int64_t inner = pass.split.inner;
    const int warp = static_cast<int>(threadIdx.x / kWarpSize);
    int64_t line = blockIdx.x;
    const int64_t column =
        take_coordinate(line, divide_up(inner, kWarpSize)) * kWarpSize + lane_index();
    int64_t outer = line;
    const int64_t chunk = take_coordinate(outer, pass.chunks);
    const T* x = pass.input + outer * pass.split.length * inner + column;
    const int64_t end = column < inner ? pass.end_of(chunk) : 0;

    auto own = Run<T, 4>::of(pass.identity());
#pragma unroll 1
    for (int64_t first = chunk * kChunkLength + warp; first < end; first += kWarpSize) {
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const int64_t i = first + part * kWarps;
        if (i < end) own[part] = pass(own[part], x[i * inner]);
      }
    }
    auto& partials = shared_memory<Shared>().partials;
    partials[warp][lane_index()] = pass(pass(own[0], own[2]), pass(own[1], own[3]));
    __syncthreads();
    if (warp != 0 || column >= inner) return;
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      own[part] = pass(partials[part][lane_index()], partials[part + 4][lane_index()]);
    }
    pass.output[line * inner + column] =
        pass.finish(pass(pass(own[0], own[2]), pass(own[1], own[3])));
  }
};

template <class T>
struct Multiply {
  Pass<T> pass;

  ISONNX_DEVICE void operator()(int64_t item) const {
    const AxisSplit& split = pass.split;
    int64_t outer = item;
    const int64_t column = take_coordinate(outer, split.inner);
    const T* x = pass.input + outer * split.length * split.inner + column;
    T product = pass.identity();
#pragma unroll 1
    for (int64_t i = 0; i < split.length; ++i) {
      product = compute<Opcode::kMul>(product, x[i * split.inner], product);
    }
    pass.output[item] = product;
  }
};

template <class T>
void launch_pass(Stream& stream, const Pass<T>& pass) {
  const int64_t lines = pass.split.outer * pass.chunks;
  if (pass.reduction == Reduction::kProduct) {
    launch_items(stream, lines * pass.split.inner, Multiply<T>{pass});
  } else if (pass.split.inner == 1) {
    launch_items(stream, lines * kWarpSize, ReduceRows<T>{pass});
  } else {
    launch(stream, lines * divide_up(pass.split.inner, kWarpSize), ReduceColumns<T>{pass});
  }
}

template <class T>
void reduce_as(Stream& stream, const ReduceProblem& problem) {
  const AxisSplit& split = problem.split;
  Pass<T> last{static_cast<const T*>(problem.input),
               static_cast<T*>(problem.output),
               split,
               1,
               split.length,
               problem.reduction};
  if (split.length > kChunkLength && problem.reduction != Reduction::kProduct) {
    Pass<T> first = last;
    first.chunks = last.split.length = divide_up(split.length, kChunkLength);
    if (first.reduction == Reduction::kMean) first.reduction = Reduction::kSum;
    last.input = first.output = static_cast<T*>(stream.workspace(
        Workspace::kResults, split.outer * first.chunks * split.inner * sizeof(T)));
    launch_pass(stream, first);
  }
  launch_pass(stream, last);
}

}  // namespace

void reduce(Stream& stream, const ReduceProblem& problem) {
  with_type<float, double, int64_t, uint64_t>(problem.type,
                                              [&]<class T>(T) { reduce_as<T>(stream, problem); });
}

}  // namespace isonnx::cuda
