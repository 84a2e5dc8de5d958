#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "kernels/kernels.h"

namespace isonnx {

// Work on a device, done in the order in which it is given. Each concurrent run has its own.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual Kernels& kernels() = 0;

  // `host` may be reused as soon as this returns.
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  // Waits, as finish() does.
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  // Waits for all work, and throws what went wrong in it.
  virtual void finish() = 0;
};

// A device with memory of its own. The CPU needs none: it runs whatever a provider does not.
class Provider : public WeightLayout {
 public:
  virtual std::string_view name() const = 0;
  // Whether nodes with this element type should run here.
  virtual bool accepts(ElementType type) const = 0;

  virtual std::shared_ptr<void> allocate(size_t bytes) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;
};

}  // namespace isonnx
