#pragma once

#include <atomic>
#include <optional>

#include "isonnx/session.h"
#include "wire/kept_caches.h"
#include "wire/message.h"

namespace isonnx {

// One call, and the state of its context.
struct Call {
  std::optional<Session>& session;
  KeptCaches& caches;
  const std::atomic<bool>& aborted;
  const isonnx_reader* reader;
};

// Reads a command and its request, and writes its reply.
void serve_command(const Call& call, MessageReader& request, MessageWriter& reply);

}  // namespace isonnx
