#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "backend/kernels.h"
#include "isonnx/error.h"
#include "isonnx/session.h"

// A provider lives in a shared library with a C++ runtime of its own, so no exception may leave it.
// Its virtual functions return a Status, or keep a failure for the next wait, and the core throws.
namespace isonnx {

struct Node;

struct Failure {
  ErrorCode code;
  const Node* node;  // Whose work failed, if that is known.
  char cause[300];
};
using Status = std::optional<Failure>;

// Comes to light while a later node waits, and already names the node that caused it.
class QueuedError : public Error {
  using Error::Error;
};

void throw_if_failed(const Status& status);

// Work on a device, done in the order in which it is given. Each concurrent run has its own.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual Kernels& kernels() = 0;
  // The work that follows is this node's.
  virtual void set_node(const Node* node) = 0;

  // `host` may be reused as soon as this returns.
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  // Waits, as finish() does.
  void download(void* host, const void* device, size_t bytes) {
    throw_if_failed(try_download(host, device, bytes));
  }
  // Waits for all work, and throws what went wrong in it. The queue is then ready for more.
  void finish() { download(nullptr, nullptr, 0); }

  virtual Status try_download(void* host, const void* device, size_t bytes) = 0;
};

// A device with memory of its own. The CPU needs none: it runs whatever a provider does not.
class Provider : public WeightLayout {
 public:
  virtual std::string_view name() const = 0;
  // Whether nodes with this element type should run here.
  virtual bool accepts(ElementType type) const = 0;

  // The memory may be dropped while work that uses it is still queued.
  std::shared_ptr<void> allocate(size_t bytes) {
    std::shared_ptr<void> memory;
    throw_if_failed(try_allocate(bytes, memory));
    return memory;
  }
  std::unique_ptr<Queue> make_queue() {
    std::unique_ptr<Queue> queue;
    throw_if_failed(try_make_queue(queue));
    return queue;
  }

  virtual Status try_allocate(size_t bytes, std::shared_ptr<void>& memory) = 0;
  virtual Status try_make_queue(std::unique_ptr<Queue>& queue) = 0;
};

// Raise it with any change to this file, kernels.h, problems.h or program.h.
inline constexpr int kProviderInterfaceVersion = 4;

// What a provider's library exports, under the name isonnx_provider.
struct ProviderEntry {
  int interface_version;
  Status (*open)(Numerics numerics, std::shared_ptr<Provider>& provider);
};

}  // namespace isonnx
