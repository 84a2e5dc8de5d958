#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/charge.h"
#include "isonnx/c_api.h"
#include "isonnx/value.h"

// The messages that isonnx/c_api.h describes.
namespace isonnx {

// Throws INVALID_ARGUMENT if the message is malformed. Tensors may borrow its buffers.
class MessageReader {
 public:
  explicit MessageReader(const isonnx_message& message);

  bool is_at_end() const { return outline_.empty(); }
  int64_t integer();
  bool flag() { return integer() != 0; }
  uint64_t halves();  // A 64-bit number, as its high and its low half.
  size_t count();
  std::string text();
  std::span<const std::byte> buffer();
  ElementType element_type();
  Shape shape();
  Tensor tensor();
  NamedValues named_values();

 private:
  std::span<const std::byte> take(size_t bytes);
  Value value(int depth);

  std::span<const isonnx_buffer> buffers_;
  std::span<const std::byte> outline_;
};

// A message that owns its buffers. It also counts the copy that a binding makes towards the memory
// limit, and throws if that would not fit.
class MessageWriter : public isonnx_message {
 public:
  MessageWriter();

  void real(double number);
  template <typename T>
  void integer(T number) {
    real(static_cast<double>(number));
  }
  void text(std::string_view text);
  void shape(const Shape& shape);
  void buffer(std::shared_ptr<const void> data, size_t size);
  void tensor(const Tensor& tensor);
  void named_values(const NamedValues& values);

  // Makes the isonnx_message valid.
  void finish();

 private:
  void value(const Value& value);
  void count_objects(size_t bytes);

  uint64_t object_bytes_ = 0;
  std::vector<Charge> copies_;
  std::string outline_;
  std::vector<isonnx_buffer> buffers_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace isonnx
