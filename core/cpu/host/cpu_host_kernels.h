#pragma once

#include <functional>
#include <utility>

#include "backend/host_kernels.h"
#include "backend/kernels.h"
#include "base/threads.h"
#include "cpu/instruction_set.h"

namespace isonnx {

// Uninitialized memory of the present run, which counts towards its limit.
using ScratchSource = std::function<Tensor(ElementType type, const Shape& shape)>;

// Each method has a source file of its own.
class CpuHostKernels final : public HostKernels {
 public:
  // `kernels` are the CPU's, on the same threads.
  CpuHostKernels(const InstructionSet& instruction_set, Numerics numerics, Threads& threads,
                 Kernels& kernels, ScratchSource scratch)
      : lanes_(instruction_set.lanes()),
        dot_(instruction_set.dot(numerics)),
        threads_(threads),
        kernels_(kernels),
        scratch_(std::move(scratch)) {}

  void determinants(const DeterminantProblem& problem) override;
  void rank(const RankProblem& problem) override;
  void draw(const RandomProblem& problem) override;
  void decode(const CodebookProblem& problem) override;
  void fourier(const FourierProblem& problem) override;
  void predict(const ForestProblem<float>& problem) override;
  void predict(const ForestProblem<double>& problem) override;
  void vote(const PairwiseProblem& problem) override;
  void sample_grid(const GridProblem& problem) override;
  void sample_taps(const DeformProblem& problem) override;
  void pool_regions(const RegionProblem& problem) override;
  void softmax_product(const SoftmaxProductProblem& problem) override;
  void row_group(const RowGroupProblem& problem) override;

 private:
  const LaneKernels& lanes_;
  const DotKernels& dot_;
  Threads& threads_;
  Kernels& kernels_;
  ScratchSource scratch_;
};

}  // namespace isonnx
