#pragma once

#include <mutex>

#include "backend/kernels.h"

namespace isonnx {

// Passes all work on, and counts the operations of products, for a profile.
class CountingKernels final : public Kernels {
 public:
  explicit CountingKernels(Kernels& inner) : inner_(inner) {}

  double operations() const { return operations_; }

  int64_t panel_width(int64_t columns) const override { return inner_.panel_width(columns); }
  bool is_host() const override { return inner_.is_host(); }
  int64_t block_elements() const override { return inner_.block_elements(); }
  int workers() const override { return inner_.workers(); }
  void side_by_side(int64_t count, double call_cost, Share share) override {
    std::mutex mutex;
    inner_.side_by_side(count, call_cost, [&](int64_t index, int worker, Kernels& kernels) {
      CountingKernels counting(kernels);
      share(index, worker, counting);
      const std::lock_guard lock(mutex);
      operations_ += counting.operations_;
    });
  }
  void elementwise(const ElementwiseProblem& problem) override { inner_.elementwise(problem); }
  void copy(const CopyProblem& problem) override { inner_.copy(problem); }
  void gather(const GatherProblem& problem) override { inner_.gather(problem); }
  void resample(const ResampleProblem& problem) override { inner_.resample(problem); }
  void reduce(const ReduceProblem& problem) override { inner_.reduce(problem); }
  void softmax(const SoftmaxProblem& problem) override { inner_.softmax(problem); }
  void normalize(const NormalizeProblem& problem) override { inner_.normalize(problem); }
  void pool(const PoolProblem& problem) override { inner_.pool(problem); }

  void gemm(const GemmProblem& problem) override {
    count({element_count(problem.batch), problem.rows, problem.columns, problem.depth});
    inner_.gemm(problem);
  }
  void integer_gemm(const IntegerGemmProblem& problem) override {
    count({element_count(problem.batch), problem.rows, problem.columns, problem.depth});
    inner_.integer_gemm(problem);
  }
  void block_gemm(const BlockGemmProblem& problem) override {
    count({problem.rows, problem.columns, problem.depth});
    inner_.block_gemm(problem);
  }
  void conv(const ConvProblem& problem) override {
    const auto& [depth, height, width] = problem.window;
    const auto positions = problem.transposed ? &WindowAxis::input : &WindowAxis::output;
    count({problem.images, depth.*positions, height.*positions, width.*positions, depth.taps,
           height.taps, width.taps, problem.input_channels / problem.groups,
           problem.output_channels});
    inner_.conv(problem);
  }

 private:
  void count(std::initializer_list<int64_t> sizes) {
    double operations = 2;
    for (const int64_t size : sizes) operations *= static_cast<double>(size);
    operations_ += operations;
  }

  Kernels& inner_;
  double operations_ = 0;
};

}  // namespace isonnx
