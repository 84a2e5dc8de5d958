#pragma once

#include <atomic>
#include <cstdint>

#include "api/message.h"

// The commands for receipts and tools, which use no loaded model.
namespace isonnx {

struct ToolCall {
  MessageReader& request;
  const isonnx_reader* reader;
  const std::atomic<bool>& aborted;
};

void serve_tool(int64_t command, const ToolCall& call, MessageWriter& reply);

}  // namespace isonnx
