#include "backend/canonical_nan.h"

#include <cstdint>
#include <cstring>
#include <limits>

namespace isonnx {
namespace {

// Without their sign, the NaNs of a format are the values above `largest_number`.
template <typename Bits>
struct NanFormat {
  Bits largest_number;
  Bits canonical;

  bool is_odd_nan(Bits bits) const {
    return (bits & std::numeric_limits<Bits>::max()) > largest_number && bits != canonical;
  }

  static Bits load(const char* element) {
    Bits bits;
    std::memcpy(&bits, element, sizeof(bits));
    return bits;
  }

  bool any_odd_nan(const Tensor& tensor) const {
    const char* bytes = tensor.data<char>();
    const size_t count = tensor.byte_size() / sizeof(Bits);
    // No early exit and no bool, so that the loop is vectorized.
    Bits found = 0;
    for (size_t i = 0; i < count; ++i) found |= is_odd_nan(load(bytes + i * sizeof(Bits))) ? -1 : 0;
    return found != 0;
  }

  void replace_nans(Tensor& tensor) const {
    char* const end = tensor.data<char>() + tensor.byte_size();
    for (char* element = tensor.data<char>(); element != end; element += sizeof(Bits)) {
      if (is_odd_nan(load(element))) std::memcpy(element, &canonical, sizeof(Bits));
    }
  }
};

// The other types have one NaN, or none.
template <typename Action>
void with_nan_format(ElementType type, const Action& action) {
  using enum ElementType;
  switch (type) {
    case kFloat64:
    case kComplex128: return action(NanFormat<int64_t>{0x7ff0LL << 48, 0x7ff8LL << 48});
    case kFloat32:
    case kComplex64: return action(NanFormat<int32_t>{0x7f800000, 0x7fc00000});
    case kFloat16: return action(NanFormat<int16_t>{0x7c00, 0x7e00});
    case kBFloat16: return action(NanFormat<int16_t>{0x7f80, 0x7fc0});
    case kFloat8E5M2: return action(NanFormat<int8_t>{0x7c, 0x7e});
    case kFloat8E4M3FN: return action(NanFormat<int8_t>{0x7e, 0x7f});
    default: return;
  }
}

}  // namespace

void canonicalize_nans(Tensor& tensor) {
  with_nan_format(tensor.type(), [&](const auto format) {
    if (format.any_odd_nan(tensor)) format.replace_nans(tensor);
  });
}

Tensor with_canonical_nans(const Tensor& tensor) {
  Tensor result = tensor;
  with_nan_format(tensor.type(), [&](const auto format) {
    if (!format.any_odd_nan(tensor)) return;
    result = tensor.clone();
    format.replace_nans(result);
  });
  return result;
}

}  // namespace isonnx
