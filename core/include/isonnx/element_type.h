#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "isonnx/export.h"

namespace isonnx {

// Numbered as in ONNX's TensorProto. In memory, 4-bit and 2-bit elements take one byte each
// (signed ones sign-extended), a bool is one byte of 0 or 1, and a string is a std::string.
enum class ElementType : uint8_t {
  kUndefined = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBFloat16 = 16,
  kFloat8E4M3FN = 17,
  kFloat8E4M3FNUZ = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2FNUZ = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
};

ISONNX_API const char* name_of(ElementType type);  // "float32", "int64", "bool", ...
ISONNX_API size_t size_of(ElementType type);       // Bytes in memory.
ISONNX_API int bits_of(ElementType type);          // Bits in an ONNX file; 0 for strings.
ISONNX_API bool is_float(ElementType type);        // Real floating point of any width.
ISONNX_API bool is_integer(ElementType type);      // Of any width and sign, but not bool.
ISONNX_API bool is_signed_integer(ElementType type);

template <typename T>
constexpr ElementType element_type_of() {
  using enum ElementType;
  if (std::is_same_v<T, float>) return kFloat32;
  if (std::is_same_v<T, double>) return kFloat64;
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_same_v<T, std::string>) return kString;
  if (!std::is_integral_v<T>) return kUndefined;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? kInt8 : kUint8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? kInt16 : kUint16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? kInt32 : kUint32;
  return std::is_signed_v<T> ? kInt64 : kUint64;
}

}  // namespace isonnx
