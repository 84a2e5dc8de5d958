#pragma once

#include "backend/forest.h"
#include "backend/host_problems.h"
#include "backend/sampling_problems.h"

namespace isonnx {

// The arithmetic that no device has. An operator that uses it is not portable, and so always runs
// on the host. Each call is done when it returns.
class HostKernels {
 public:
  virtual void determinants(const DeterminantProblem& problem) = 0;
  virtual void rank(const RankProblem& problem) = 0;
  virtual void draw(const RandomProblem& problem) = 0;
  virtual void decode(const CodebookProblem& problem) = 0;
  virtual void fourier(const FourierProblem& problem) = 0;

  virtual void predict(const ForestProblem<float>& problem) = 0;
  virtual void predict(const ForestProblem<double>& problem) = 0;
  virtual void vote(const PairwiseProblem& problem) = 0;

  virtual void sample_grid(const GridProblem& problem) = 0;
  virtual void sample_taps(const DeformProblem& problem) = 0;
  virtual void pool_regions(const RegionProblem& problem) = 0;

  // These keep intermediate results in the processor's caches.
  virtual void softmax_product(const SoftmaxProductProblem& problem) = 0;
  virtual void row_group(const RowGroupProblem& problem) = 0;

 protected:
  ~HostKernels() = default;
};

}  // namespace isonnx
