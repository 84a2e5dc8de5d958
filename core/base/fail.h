#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "isonnx/element_type.h"
#include "isonnx/error.h"

namespace isonnx {

// One piece of a message. It only refers to its source, which keeps the call sites small.
class TextPart {
 public:
  TextPart(const char* text) : TextPart(std::string_view(text)) {}
  TextPart(const std::string& text) : TextPart(std::string_view(text)) {}
  TextPart(std::string_view text) : kind_(Kind::kText), data_(text.data()), size_(text.size()) {}
  TextPart(ElementType type) : TextPart(name_of(type)) {}
  TextPart(std::signed_integral auto number) : kind_(Kind::kSigned), integer_(number) {}
  TextPart(std::unsigned_integral auto number)
      : kind_(Kind::kUnsigned), integer_(static_cast<int64_t>(number)) {}
  TextPart(double number) : kind_(Kind::kReal), real_(number) {}
  // Shapes and other lists read "[1,128,384]".
  template <std::convertible_to<std::span<const int64_t>> List>
  TextPart(const List& list) : kind_(Kind::kList), data_(list.data()), size_(list.size()) {}

  void append_to(std::string& text) const;

 private:
  enum class Kind : uint8_t { kText, kSigned, kUnsigned, kReal, kList };

  Kind kind_;
  union {
    const void* data_;
    int64_t integer_;
    double real_;
  };
  size_t size_ = 0;
};

std::string join_parts(std::initializer_list<TextPart> parts);
[[noreturn]] void fail_with_parts(ErrorCode code, std::initializer_list<TextPart> parts);

template <typename... Parts>
std::string text_of(const Parts&... parts) {
  return join_parts({parts...});
}

// Throws an Error. Operators give only the cause and the values: the caller adds the node.
template <typename... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  fail_with_parts(code, {parts...});
}

// Inside a catch block: throws the current exception as an Error, with "place: " before its cause.
[[noreturn]] void rethrow_at(std::string_view place);

}  // namespace isonnx
