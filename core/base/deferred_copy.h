#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "isonnx/tensor.h"

namespace isonnx {

// The storage of a host tensor that stands for a cache. The elements are copied out of the cache
// only once somebody asks for their address. Until then nobody can have changed them.
class DeferredCopy {
 public:
  explicit DeferredCopy(Tensor cache) : current_(std::move(cache)) {}

  static Tensor of(const Tensor& cache);
  // The cache behind an unread tensor, and otherwise an ordinary tensor with the same memory.
  static Tensor resolve(const Tensor& tensor);

  const std::shared_ptr<void>& elements();

 private:
  std::mutex mutex_;
  Tensor current_;
};

}  // namespace isonnx
