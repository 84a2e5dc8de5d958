#pragma once

#include <algorithm>

#include "gpu/sources.cuh"

namespace isonnx::cuda {

// Brings slices of kLines by kDepth from a source into shared memory. A slice waits in registers
// in between, so that fetching the next one overlaps the arithmetic on this one.
template <class T, class Source, int kLines, int kDepth, int kThreads, bool kMayRunAcross>
class Stager {
 public:
  // The padding spreads the stores of a run along the depth over the banks.
  static constexpr int kSliceStride = kLines + 4;
  using Slice = T[kDepth][kSliceStride];
  struct alignas(16) Shared {
    Slice slices[2];
    typename Source::Line lines[kLines];
  };

  // Lines past the last one repeat it; their results are not stored. A barrier must follow.
  ISONNX_DEVICE Stager(const Source& source, Shared& shared, uint32_t batch, int64_t first_line,
                       int line_count)
      : source_(source), shared_(shared), line_count_(line_count) {
#pragma unroll 1
    for (int line = thread(); line < kLines; line += kThreads) {
      shared.lines[line] = source.line(batch, first_line + std::min(line, line_count - 1));
    }
  }

  // Elements from `depth` on are +0, which leaves every chain as it is.
  ISONNX_DEVICE void fetch(int first_k, int depth) {
    if constexpr (Source::kHasRuns) {
      if (runs_across()) return fetch_across(first_k, depth);
      if (source_.runs == Runs::kAlongDepth) return fetch_along<4>(first_k, depth);
    }
    fetch_along<1>(first_k, depth);
  }

  ISONNX_DEVICE void store(int buffer) {
    Slice& slice = shared_.slices[buffer];
    if (runs_across()) {
#pragma unroll
      for (int i = 0; i < kRunCount; ++i) runs_[i].store(&slice[across_k(i)][across_line()]);
      return;
    }
#pragma unroll
    for (int i = 0; i < kRunCount * 4; ++i) {
      slice[along_k(i / 4) + i % 4][along_line(i / 4)] = runs_[i / 4][i % 4];
    }
  }

 private:
  static constexpr int kRunCount = kLines * kDepth / 4 / kThreads;

  // Along the depth, a few neighbouring threads share a line, and a pass covers several lines.
  static constexpr int kSharers = std::min(4, kDepth / 4);
  static constexpr int kLinesInPass = std::min(kLines, kThreads / kSharers);
  static constexpr int kDepthInPass = 4 * kThreads / kLinesInPass;
  static constexpr int kLinePasses = kLines / kLinesInPass;
  static_assert(kRunCount >= 1 && kDepth % kDepthInPass == 0 && kLines % kLinesInPass == 0);
  static_assert(!kMayRunAcross || 4 * kThreads % kLines == 0);

  static ISONNX_DEVICE int thread() { return static_cast<int>(threadIdx.x % kThreads); }
  static ISONNX_DEVICE int along_line(int run) {
    return thread() / kSharers % kLinesInPass + run % kLinePasses * kLinesInPass;
  }
  static ISONNX_DEVICE int along_k(int run) {
    return 4 * (thread() % kSharers + thread() / (kSharers * kLinesInPass) * kSharers) +
           run / kLinePasses * kDepthInPass;
  }
  static ISONNX_DEVICE int across_line() { return 4 * thread() % kLines; }
  static ISONNX_DEVICE int across_k(int run) {
    return 4 * thread() / kLines + run * (4 * kThreads / kLines);
  }

  ISONNX_DEVICE bool runs_across() const {
    if constexpr (kMayRunAcross && Source::kHasRuns) return source_.runs == Runs::kAcrossLines;
    return false;
  }

  ISONNX_DEVICE void fetch_across(int first_k, int depth) {
    const auto line = shared_.lines[across_line()];
#pragma unroll
    for (int i = 0; i < kRunCount; ++i) {
      const int k = first_k + across_k(i);
      runs_[i] = {};
      if (k < depth && across_line() < line_count_) {
        runs_[i] = source_.template load<4>(line, source_.step(k));
      }
    }
  }

  template <int kRun>
  ISONNX_DEVICE void fetch_along(int first_k, int depth) {
#pragma unroll
    for (int first = 0; first < kRunCount; first += kLinePasses) {
#pragma unroll
      for (int part = 0; part < 4; part += kRun) {
        const int k = first_k + along_k(first) + part;
        const auto step = source_.step(k);
#pragma unroll
        for (int i = first; i < first + kLinePasses; ++i) {
          const auto line = shared_.lines[along_line(i)];
          Run<T, kRun> run{};
          if (k < depth) run = source_.template load<kRun>(line, step);
#pragma unroll
          for (int j = 0; j < kRun; ++j) runs_[i][part + j] = run[j];
        }
      }
    }
  }

  const Source& source_;
  Shared& shared_;
  int line_count_;
  Run<T, 4> runs_[kRunCount];
};

}  // namespace isonnx::cuda
