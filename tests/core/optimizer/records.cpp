#include "optimizer/records.h"

#include <filesystem>
#include <fstream>

#include "base/fail.h"
#include "isonnx/session.h"

namespace isonnx::testing {

std::string record_path(const std::string& name) {
  const std::filesystem::path path =
      text_of("build/optimizer/", kIsNative ? "native/" : "wasm/", name);
  std::filesystem::create_directories(path.parent_path());
  return path;
}

void write_record(const std::string& name, std::span<const std::byte> bytes) {
  std::ofstream file(record_path(name), std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  if (!file.flush()) fail(ErrorCode::kIoError, "cannot write ", record_path(name));
}

std::string digest_of(std::span<const std::byte> bytes) {
  return fingerprint(
      {{"bytes", Tensor::borrow(ElementType::kUint8, {std::ssize(bytes)}, bytes.data())}});
}

}  // namespace isonnx::testing
