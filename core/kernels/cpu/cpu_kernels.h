#pragma once

#include "base/threads.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/kernels.h"

namespace isonnx {

inline constexpr int kMaxThreads = 256;

struct SoftmaxProductProblem;

// Splits problems into tiles and threads, and runs one instruction set's loops on them.
// Each method has a source file of its own.
class CpuKernels final : public Kernels {
 public:
  CpuKernels(const InstructionSet& instruction_set, Numerics numerics, Threads& threads)
      : lanes_(instruction_set.lanes()), dot_(instruction_set.dot(numerics)), threads_(threads) {}

  const LaneKernels& lanes() const { return lanes_; }

  int64_t panel_width(int64_t columns) const override;

  void elementwise(const ElementwiseProblem& problem) override;
  void copy(const CopyProblem& problem) override;
  void gather(const GatherProblem& problem) override;
  void resample(const ResampleProblem& problem) override;
  void reduce(const ReduceProblem& problem) override;
  void softmax(const SoftmaxProblem& problem) override;
  void normalize(const NormalizeProblem& problem) override;
  void pool(const PoolProblem& problem) override;
  void gemm(const GemmProblem& problem) override;
  void integer_gemm(const IntegerGemmProblem& problem) override;
  void block_gemm(const BlockGemmProblem& problem) override;
  void conv(const ConvProblem& problem) override;

  // For the optimizer's own operators, which run only on the CPU.
  void softmax_product(const SoftmaxProductProblem& problem);
  double fused_operations = 0;  // What their products have added up to, for profiles.

 private:
  const LaneKernels& lanes_;
  const DotKernels& dot_;
  Threads& threads_;
};

}  // namespace isonnx
