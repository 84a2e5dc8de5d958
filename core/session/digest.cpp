// The layout that is hashed is part of the numerics contract: see docs/numerics.md.
#include "session/digest.h"

#include <mbedtls/sha256.h>

#include <array>
#include <vector>

#include "backend/canonical_nan.h"
#include "base/fail.h"
#include "base/packed_bits.h"
#include "isonnx/session.h"

// Mbed TLS 2 deprecates these names in favour of ones that Mbed TLS 3 has dropped.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace isonnx {

Digest::Digest() : state_(std::make_unique<mbedtls_sha256_context>()) {
  mbedtls_sha256_init(state_.get());
  mbedtls_sha256_starts(state_.get(), 0);
}

Digest::~Digest() = default;

Digest& Digest::add_bytes(std::span<const std::byte> bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  pace_.in_parts(static_cast<int64_t>(bytes.size()), [&](int64_t begin, int64_t end) {
    mbedtls_sha256_update(state_.get(), first + begin, static_cast<size_t>(end - begin));
  });
  return *this;
}

Digest& Digest::add(std::string_view name, const Value& value) {
  add_text(name);
  add_value(value);
  return *this;
}

std::string Digest::finish() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, 32> hash{};
  mbedtls_sha256_finish(state_.get(), hash.data());
  std::string text;
  for (const unsigned char byte : hash) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

void Digest::add_number(uint64_t number) { add_bytes(std::as_bytes(std::span(&number, 1))); }

void Digest::add_text(std::string_view text) {
  add_number(text.size());
  add_bytes(std::as_bytes(std::span(text)));
}

void Digest::add_tensor(const Tensor& tensor) {
  if (tensor.location() == Location::kCache) return add_tensor(tensor.clone());
  if (tensor.location() != Location::kHost) {
    fail(ErrorCode::kInvalidArgument, "only tensors on the host have a fingerprint");
  }
  add_number(static_cast<uint64_t>(tensor.type()));
  add_number(tensor.rank());
  for (const int64_t size : tensor.shape()) add_number(size);
  if (tensor.type() == ElementType::kString) {
    for (const std::string& text : tensor.values<std::string>()) add_text(text);
  } else if (bits_of(tensor.type()) >= 8) {
    add_bytes({with_canonical_nans(tensor).data<std::byte>(), tensor.byte_size()});
  } else if (tensor.size() > 0) {
    std::vector<std::byte> packed(packed_byte_size(tensor.type(), tensor.shape()));
    pack_bits(tensor, packed);
    add_bytes(packed);
  }
}

void Digest::add_value(const Value& value) {
  if (value.is_none()) {
    add_number(0);
  } else if (value.is_tensor()) {
    add_number(1);
    add_tensor(value.tensor());
  } else if (value.is_sequence()) {
    add_number(2);
    add_number(value.sequence().size());
    for (const Value& item : value.sequence()) add_value(item);
  } else {
    add_number(3);
    add_tensor(value.map().keys);
    add_tensor(value.map().values);
  }
}

std::string fingerprint(const NamedValues& values) {
  Digest digest;
  for (const auto& [name, value] : values) digest.add(name, value);
  return digest.finish();
}

}  // namespace isonnx
