#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "base/function_ref.h"

namespace isonnx {

// A packed [depth, columns] matrix is stored as [panels, depth, panel_width], padded with zeros.
// Packing is thus a strided copy, which any kernels can do for any others.
class WeightLayout {
 public:
  virtual ~WeightLayout() = default;
  virtual int64_t panel_width(int64_t columns) const = 0;
  // The host's kernels also read narrow weights, halves and caches.
  virtual bool is_host() const { return false; }
};

// The arithmetic of one provider. All providers give the same bits, but for those of a NaN.
// Calls take effect in order. A device may return before it has done the work, and then reports
// a bad index or a division by zero when it is next waited for.
class Kernels : public WeightLayout {
 public:
  // How many elements an intermediate result should have, where work can be cut into blocks.
  virtual int64_t block_elements() const = 0;

  // Does shares of some work that do not depend on each other, side by side if that is faster than
  // cutting up each of their calls, which take about `call_cost` nanoseconds. A share gets the
  // kernels to use, and the number of its worker, which no other share has at that time.
  using Share = FunctionRef<void(int64_t index, int worker, Kernels& kernels)>;
  virtual int workers() const { return 1; }
  virtual void side_by_side(int64_t count, double /*call_cost*/, Share share) {
    for (int64_t index = 0; index < count; ++index) share(index, 0, *this);
  }

  virtual void elementwise(const ElementwiseProblem& problem) = 0;
  virtual void copy(const CopyProblem& problem) = 0;
  virtual void gather(const GatherProblem& problem) = 0;
  virtual void resample(const ResampleProblem& problem) = 0;
  virtual void reduce(const ReduceProblem& problem) = 0;
  virtual void softmax(const SoftmaxProblem& problem) = 0;
  virtual void normalize(const NormalizeProblem& problem) = 0;
  virtual void pool(const PoolProblem& problem) = 0;
  virtual void gemm(const GemmProblem& problem) = 0;
  virtual void integer_gemm(const IntegerGemmProblem& problem) = 0;
  virtual void block_gemm(const BlockGemmProblem& problem) = 0;
  virtual void conv(const ConvProblem& problem) = 0;
};

}  // namespace isonnx
