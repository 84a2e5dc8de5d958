#pragma once

#include "backend/kernels.h"
#include "base/threads.h"
#include "cpu/instruction_set.h"

namespace isonnx {

// Splits problems into tiles and threads, and runs one instruction set's loops on them.
// Each method has a source file of its own.
class CpuKernels final : public Kernels {
 public:
  CpuKernels(const InstructionSet& instruction_set, Numerics numerics, Threads& threads)
      : lanes_(instruction_set.lanes()), dot_(instruction_set.dot(numerics)), threads_(threads) {}

  int64_t panel_width(int64_t columns) const override;
  bool is_host() const override { return true; }
  int64_t block_elements() const override { return int64_t{64} * 1024 * threads_.count(); }
  int workers() const override { return threads_.count(); }
  void side_by_side(int64_t count, double call_cost, Share share) override;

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

 private:
  CpuKernels(const CpuKernels& like, Threads& threads)
      : lanes_(like.lanes_), dot_(like.dot_), threads_(threads) {}

  const LaneKernels& lanes_;
  const DotKernels& dot_;
  Threads& threads_;
  const void* last_weights_ = nullptr;
  bool went_backwards_ = false;
};

}  // namespace isonnx
