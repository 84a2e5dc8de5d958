#pragma once

#include <cstdint>
#include <string>

namespace isonnx {

enum class LetterCase : uint8_t { kLower, kUpper };

// Maps UTF-8 text one character to one character, by Unicode's tables and not the host's. Turkic
// languages pair I with ı and İ with i. Bytes that are not UTF-8 stay as they are.
std::string in_case(const std::string& text, LetterCase wanted, bool turkic);

}  // namespace isonnx
