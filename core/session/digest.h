#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/job.h"
#include "isonnx/value.h"

struct mbedtls_sha256_context;

namespace isonnx {

// A running SHA-256.
class Digest {
 public:
  Digest();
  ~Digest();

  Digest& add_bytes(std::span<const std::byte> bytes);
  // In the layout of a fingerprint.
  Digest& add(std::string_view name, const Value& value);
  // In hexadecimal.
  std::string finish();

 private:
  void add_number(uint64_t number);
  void add_text(std::string_view text);
  void add_tensor(const Tensor& tensor);
  void add_value(const Value& value);

  std::unique_ptr<mbedtls_sha256_context> state_;
  Pace pace_;
};

}  // namespace isonnx
