#include "base/fail.h"

#include <charconv>
#include <cstring>
#include <new>

#include "isonnx/inline_vector.h"

namespace isonnx {

const char* name_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case kInvalidModel: return "INVALID_MODEL";
    case kUnsupported: return "UNSUPPORTED";
    case kInvalidInput: return "INVALID_INPUT";
    case kInvalidArgument: return "INVALID_ARGUMENT";
    case kShapeMismatch: return "SHAPE_MISMATCH";
    case kIndexOutOfRange: return "INDEX_OUT_OF_RANGE";
    case kDivisionByZero: return "DIVISION_BY_ZERO";
    case kOutOfMemory: return "OUT_OF_MEMORY";
    case kIoError: return "IO_ERROR";
    case kAborted: return "ABORTED";
    case kDeviceUnavailable: return "DEVICE_UNAVAILABLE";
    case kDeviceError: return "DEVICE_ERROR";
    case kInternal: break;
  }
  return "INTERNAL";
}

namespace {

constexpr std::string_view kCodeSeparator = ": ";

// Messages quote names from the model, which must not cut them short or steer a terminal.
std::string escape_controls(const std::string& text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool utf8_control = byte == 0xc2 && (text[i + 1] & 0xe0) == 0x80;
    if (utf8_control) byte = static_cast<unsigned char>(text[++i]);
    if (utf8_control || byte < 0x20 || byte == 0x7f) {
      escaped += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

template <typename Number>
void append_number(std::string& text, Number number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

}  // namespace

Error::Error(ErrorCode code, const std::string& cause)
    : std::runtime_error(text_of(name_of(code), kCodeSeparator, escape_controls(cause))),
      code_(code) {}

const char* Error::cause() const {
  return what() + std::strlen(name_of(code_)) + kCodeSeparator.size();
}

void TextPart::append_to(std::string& text) const {
  switch (kind_) {
    case Kind::kText: text += std::string_view(static_cast<const char*>(data_), size_); break;
    case Kind::kSigned: append_number(text, integer_); break;
    case Kind::kUnsigned: append_number(text, static_cast<uint64_t>(integer_)); break;
    case Kind::kReal: append_number(text, real_); break;
    case Kind::kList:
      text += '[';
      for (size_t i = 0; i < size_; ++i) {
        if (i > 0) text += ',';
        append_number(text, static_cast<const int64_t*>(data_)[i]);
      }
      text += ']';
  }
}

std::string join_parts(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) part.append_to(text);
  return text;
}

void fail_with_parts(ErrorCode code, std::initializer_list<TextPart> parts) {
  throw Error(code, join_parts(parts));
}

void rethrow_at(std::string_view place) {
  const std::string_view separator = place.empty() ? "" : ": ";
  try {
    throw;
  } catch (const Error& error) {
    fail(error.code(), place, separator, error.cause());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, place, separator, "not enough memory");
  } catch (const std::length_error&) {
    fail(ErrorCode::kOutOfMemory, place, separator, "a value is too large");
  } catch (const std::exception& error) {
    fail(ErrorCode::kInternal, place, separator, error.what());
  }
}

void fail_capacity(size_t capacity) {
  fail(ErrorCode::kUnsupported, "more than ", capacity, " axes are not supported");
}

}  // namespace isonnx
