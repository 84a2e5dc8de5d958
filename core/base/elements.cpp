#include "base/elements.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

#include "base/fail.h"
#include "base/memory.h"
#include "base/texts.h"

namespace isonnx {

int64_t integer_at(const Tensor& tensor, int64_t index) {
  using enum ElementType;
  switch (tensor.type()) {
    case kInt64: return tensor.data<int64_t>()[index];
    case kInt32: return tensor.data<int32_t>()[index];
    case kInt16: return tensor.data<int16_t>()[index];
    case kInt8:
    case kInt4:
    case kInt2: return tensor.data<int8_t>()[index];
    case kUint64: return static_cast<int64_t>(tensor.data<uint64_t>()[index]);
    case kUint32: return tensor.data<uint32_t>()[index];
    case kUint16: return tensor.data<uint16_t>()[index];
    case kUint8:
    case kUint4:
    case kUint2:
    case kBool: return tensor.data<uint8_t>()[index];
    default: fail(ErrorCode::kInvalidArgument, "expected integers, not ", tensor.type());
  }
}

Tensor with_plain_truths(const Tensor& flags) {
  const std::span bytes(flags.data<uint8_t>(), flags.byte_size());
  uint64_t seen = 0;
  size_t i = 0;
  for (uint64_t eight = 0; i + 8 <= bytes.size(); i += 8, seen |= eight)
    std::memcpy(&eight, &bytes[i], 8);
  for (; i < bytes.size(); ++i) seen |= bytes[i];
  if ((seen & 0xfefefefefefefefe) == 0) return flags;
  Tensor truths(ElementType::kBool, flags.shape());
  std::ranges::transform(bytes, truths.data<bool>(), [](uint8_t byte) { return byte != 0; });
  return truths;
}

void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count) {
  if (source.type() == ElementType::kString) {
    for (int64_t i = 0; i < count; ++i) {
      Texts::assign(target.data<std::string>()[to + i], source.data<std::string>()[from + i]);
    }
  } else if (count > 0) {
    const size_t width = size_of(source.type());
    copy_bytes(target.data<char>() + to * width, source.data<char>() + from * width,
               static_cast<size_t>(count) * width);
  }
}

}  // namespace isonnx
