#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "backend/provider.h"
#include "isonnx/session.h"

namespace isonnx::testing {

// Whether this program runs on the emulation. Each program defines it.
bool is_emulated();

// The CPU kernels to compare with: all that this machine has, but only the fastest beside the
// emulation, since the CPU's own tests run in the same place.
std::vector<std::string> reference_sets();

// Is skipped where there is no GPU.
class DeviceTest : public ::testing::Test {
 protected:
  void SetUp() override;
};

inline SessionOptions on_cuda(SessionOptions options = {}) {
  options.providers = {"cuda"};
  options.threads = 1;
  return options;
}

// Builds a random problem in the memory of one set of kernels. The same seed gives the same
// problem.
class Rig {
 public:
  // The provider and its queue are null for the CPU.
  Rig(Kernels& kernels, Provider* provider, Queue* queue, uint64_t seed);

  Kernels& kernels() { return kernels_; }

  int64_t between(int64_t low, int64_t high);
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  // Up to `limit`, with a liking for the edges of runs, warps and tiles.
  int64_t size(int64_t limit);

  // Ordinary numbers; in some problems mixed with zeros, subnormals, infinities and NaN.
  Tensor numbers(ElementType type, int64_t count);
  // Any value of the type.
  Tensor any_values(ElementType type, int64_t count);

  // In some problems, the memory is aligned only to the element.
  void* place(const Tensor& host, bool may_misalign = true);
  void* input(ElementType type, int64_t count) { return place(numbers(type, count)); }
  // Its content is compared in the end.
  void* output(const Tensor& initial);
  void* output(ElementType type, int64_t count) { return output(numbers(type, count)); }

  std::vector<Tensor> results();

 private:
  Kernels& kernels_;
  Provider* provider_;
  Queue* queue_;
  std::mt19937_64 random_;
  bool has_special_values_;
  bool misaligns_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Tensor> outputs_;
};

// Runs `problem` with each seed on the device and on the CPU, in both numerics profiles by turns.
// They must give the same bits, or the same kind of error.
void expect_same_as_cpu(uint64_t seeds, const std::function<void(Rig&)>& problem);

// Random instructions that read `inputs` inputs.
Program random_program(Rig& rig, ElementType type, int64_t inputs);
// Has padding, strides and dilations, and at least one output.
Window random_window(Rig& rig, bool transposed);
int64_t product_over(const Window& window, int64_t WindowAxis::* size);

}  // namespace isonnx::testing
