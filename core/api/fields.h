#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/message.h"
#include "isonnx/receipt.h"

// The parts of messages that several commands share.
namespace isonnx {

SessionOptions read_options(MessageReader& request, const isonnx_reader* reader);
// A path, or the next buffer if the path is empty.
ModelSource read_model(MessageReader& request);

void write_infos(const std::vector<ValueInfo>& infos, MessageWriter& reply);
void write_bytes(std::vector<std::byte> bytes, MessageWriter& reply);

template <typename Number>
void write_counts(const std::map<std::string, Number>& counts, MessageWriter& reply) {
  reply.integer(counts.size());
  for (const auto& [name, count] : counts) {
    reply.text(name);
    reply.integer(count);
  }
}

}  // namespace isonnx
