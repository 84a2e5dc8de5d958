#include "isonnx/element_type.h"

#include <iterator>

namespace isonnx {
namespace {

enum class Category : uint8_t { kOther, kFloat, kSigned, kUnsigned };
using enum Category;

struct Facts {
  const char* name;
  int bits;
  Category category;
};

// In the order of the enumerators.
constexpr Facts kFacts[] = {
    {"undefined", 0, kOther},      {"float32", 32, kFloat},   {"uint8", 8, kUnsigned},
    {"int8", 8, kSigned},          {"uint16", 16, kUnsigned}, {"int16", 16, kSigned},
    {"int32", 32, kSigned},        {"int64", 64, kSigned},    {"string", 0, kOther},
    {"bool", 8, kOther},           {"float16", 16, kFloat},   {"float64", 64, kFloat},
    {"uint32", 32, kUnsigned},     {"uint64", 64, kUnsigned}, {"complex64", 64, kOther},
    {"complex128", 128, kOther},   {"bfloat16", 16, kFloat},  {"float8e4m3fn", 8, kFloat},
    {"float8e4m3fnuz", 8, kFloat}, {"float8e5m2", 8, kFloat}, {"float8e5m2fnuz", 8, kFloat},
    {"uint4", 4, kUnsigned},       {"int4", 4, kSigned},      {"float4e2m1", 4, kFloat},
    {"float8e8m0", 8, kFloat},     {"uint2", 2, kUnsigned},   {"int2", 2, kSigned},
};

const Facts& facts_of(ElementType type) {
  const auto index = static_cast<size_t>(type);
  return kFacts[index < std::size(kFacts) ? index : 0];
}

}  // namespace

const char* name_of(ElementType type) { return facts_of(type).name; }

size_t size_of(ElementType type) {
  return type == ElementType::kString ? sizeof(std::string) : (bits_of(type) + 7) / 8;
}

int bits_of(ElementType type) { return facts_of(type).bits; }

bool is_float(ElementType type) { return facts_of(type).category == kFloat; }

bool is_integer(ElementType type) {
  return is_signed_integer(type) || facts_of(type).category == kUnsigned;
}

bool is_signed_integer(ElementType type) { return facts_of(type).category == kSigned; }

}  // namespace isonnx
