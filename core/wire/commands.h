#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "isonnx/session.h"
#include "wire/kept_caches.h"
#include "wire/message.h"

namespace isonnx {

// A context's model, which another context may ask for while a call replaces it.
class SharedSession {
 public:
  std::shared_ptr<const Session> get() const {
    const std::lock_guard lock(mutex_);
    return session_;
  }
  void set(std::shared_ptr<const Session> session) {
    const std::lock_guard lock(mutex_);
    session_.swap(session);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Session> session_;
};

// One call, and the state of its context.
struct Call {
  SharedSession& session;
  KeptCaches& caches;
  const std::atomic<bool>& aborted;
  const isonnx_reader* reader;
};

// Reads a command and its request, and writes its reply.
void serve_command(const Call& call, MessageReader& request, MessageWriter& reply);

}  // namespace isonnx
