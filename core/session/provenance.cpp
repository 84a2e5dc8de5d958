#include "session/provenance.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "base/os/files.h"
#include "model/external_data.h"
#include "session/digest.h"
#include "session/model_source.h"
#include "session/receipt/corrections.h"

namespace isonnx {
namespace {

std::string hash_parts(uint64_t size, FunctionRef<void(uint64_t, std::span<std::byte>)> read) {
  std::vector<std::byte> buffer(std::min<uint64_t>(size, 1 << 20));
  Digest digest;
  for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
    const auto part = std::span(buffer).first(std::min<uint64_t>(buffer.size(), size - offset));
    read(offset, part);
    digest.add_bytes(part);
  }
  return digest.finish();
}

}  // namespace

Provenance::Provenance(const ModelSource& source) {
  const auto* path = std::get_if<std::string>(&source);
  if (path == nullptr) {
    model_hash_ = Digest().add_bytes(std::get<1>(source)).finish();
    return;
  }
  const InputFile file(*path);
  file_version_ = file.version();
  model_hash_ = hash_parts(
      file.size(), [&](uint64_t offset, std::span<std::byte> part) { file.read(offset, part); });
}

Model Provenance::import(const ModelSource& source, SessionOptions options) {
  const auto* path = std::get_if<std::string>(&source);
  ExternalDataReader reader = options.external_data;
  if (!reader && path != nullptr) reader = files_beside(*path);
  if (reader) {
    // A reader cannot tell a file's size, so a file is hashed up to the end of its last tensor.
    options.external_data = [&](const std::string& location, uint64_t offset,
                                std::span<std::byte> part) {
      reader(location, offset, part);
      uint64_t& bytes = external_data_[location].bytes;
      bytes = std::max<uint64_t>(bytes, offset + part.size());
    };
  }
  Model model = import_source(source, options);
  for (auto& entry : external_data_) {
    entry.second.sha256 = hash_parts(
        entry.second.bytes,
        [&](uint64_t offset, std::span<std::byte> part) { reader(entry.first, offset, part); });
  }
  if (path != nullptr && InputFile(*path).version() != file_version_) {
    fail(ErrorCode::kIoError, "'", *path, "' has changed while it was being loaded");
  }
  for (int version = 1; version < kNumericsVersion; ++version) {
    corrections_[version] = corrections_since(version, model);
  }
  return model;
}

std::string Provenance::corrections_after(int numerics_version) const {
  const auto found = corrections_.find(numerics_version);
  return found != corrections_.end() ? found->second : "";
}

}  // namespace isonnx
