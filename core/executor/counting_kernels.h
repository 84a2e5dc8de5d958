#pragma once

#include <algorithm>
#include <mutex>

#include "backend/kernels.h"
#include "base/job.h"

namespace isonnx {

// Passes all work on. It counts the operations of products, for a profile, and first spends the
// work from the job's budget. Both follow from a problem's sizes alone, and so are the same
// everywhere.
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
  void elementwise(const ElementwiseProblem& problem) override {
    spend({element_count(problem.shape)});
    inner_.elementwise(problem);
  }
  void copy(const CopyProblem& problem) override {
    spend({element_count(problem.shape)});
    inner_.copy(problem);
  }
  void gather(const GatherProblem& problem) override {
    spend({problem.split.outer, problem.index_count, problem.split.inner});
    inner_.gather(problem);
  }
  void resample(const ResampleProblem& problem) override {
    spend({problem.split.outer, problem.output_length, problem.taps, problem.split.inner});
    inner_.resample(problem);
  }
  void reduce(const ReduceProblem& problem) override {
    spend({problem.split.outer, problem.split.length, problem.split.inner});
    inner_.reduce(problem);
  }
  void softmax(const SoftmaxProblem& problem) override {
    spend({problem.rows, problem.length});
    inner_.softmax(problem);
  }
  void normalize(const NormalizeProblem& problem) override {
    spend({problem.rows, problem.length});
    inner_.normalize(problem);
  }
  void pool(const PoolProblem& problem) override {
    const auto& [depth, height, width] = problem.window;
    const auto taps = [](const WindowAxis& axis) { return std::min(axis.taps, axis.input); };
    spend({problem.images, problem.channels, depth.output, height.output, width.output, taps(depth),
           taps(height), taps(width)});
    inner_.pool(problem);
  }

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
  using Factors = std::initializer_list<int64_t>;

  static double product_of(Factors sizes) {
    double product = 1;
    for (const int64_t size : sizes) product *= static_cast<double>(size);
    return product;
  }
  static void spend(Factors sizes) {
    constexpr double kStepsOfCall = 64;
    spend_work(kStepsOfCall + product_of(sizes));
  }
  void count(Factors sizes) {
    operations_ += 2 * product_of(sizes);
    spend(sizes);
  }

  Kernels& inner_;
  double operations_ = 0;
};

}  // namespace isonnx
