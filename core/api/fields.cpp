#include "api/fields.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/fail.h"

namespace isonnx {

SessionOptions read_options(MessageReader& request, const isonnx_reader* reader) {
  SessionOptions options;
  options.numerics = request.flag() ? Numerics::kUnfused : Numerics::kFused;
  options.seed = request.halves();
  options.optimize = request.flag();
  options.disabled_passes = request.texts();
  options.threads = static_cast<int>(request.integer());
  options.providers = request.texts();
  options.instruction_set = request.text();
  for (size_t left = request.count(); left > 0; --left) {
    const std::string name = request.text();
    options.free_dimensions[name] = request.integer();
  }
  // A negative number means no limit.
  options.memory_limit = std::min<uint64_t>(request.integer(), SIZE_MAX);
  options.poison_freed_memory = request.flag();
  if (reader == nullptr) return options;

  options.external_data = [reader](const std::string& location, uint64_t offset,
                                   std::span<std::byte> destination) {
    if (!reader->read(reader->user, location.data(), location.size(), offset, destination.data(),
                      destination.size())) {
      fail(ErrorCode::kIoError, "cannot read the external data '", location, "'");
    }
  };
  return options;
}

void write_infos(const std::vector<ValueInfo>& infos, MessageWriter& reply) {
  reply.integer(infos.size());
  for (const ValueInfo& info : infos) {
    reply.text(info.name);
    reply.integer(info.type.kind);
    reply.integer(info.type.optional);
    reply.integer(info.type.element);
    reply.integer(info.type.key);
    reply.integer(info.shape ? info.shape->size() : 0);
    if (!info.shape) continue;
    for (const Dimension& dimension : *info.shape) {
      reply.integer(dimension.size);
      reply.text(dimension.name);
    }
  }
}

ModelSource read_model(MessageReader& request) {
  const std::string path = request.text();
  return path.empty() ? ModelSource(request.buffer()) : path;
}

void write_bytes(std::vector<std::byte> bytes, MessageWriter& reply) {
  const auto owner = std::make_shared<std::vector<std::byte>>(std::move(bytes));
  reply.buffer({owner, owner->data()}, owner->size());
}

}  // namespace isonnx
