#include "base/cache_tensor.h"

#include <algorithm>

#include "base/elements.h"
#include "base/fail.h"
#include "base/memory.h"
#include "base/shapes.h"

namespace isonnx {
namespace {

// The tensor's pointer is null, as it has no dense elements, and its deleter carries the version.
struct Carrier {
  CacheVersion version;
  void operator()(void* /*nothing*/) const {}
};

Shape shape_with_length(const CacheBuffer& buffer, int64_t length) {
  Shape shape = buffer.rows.shape();
  shape[shape.size() - 2] = length;
  return shape;
}

}  // namespace

std::shared_ptr<CacheBuffer> CacheBuffer::make(ElementType type, Shape shape, int64_t filled,
                                               int64_t length) {
  // Growing by a quarter copies each row about four times in all.
  shape[shape.size() - 2] = std::max(length, filled + filled / 4 + 32);
  return std::make_shared<CacheBuffer>(allocate_tensor(type, shape), filled);
}

Tensor CacheVersion::as_tensor() const {
  return {type(), shape_with_length(*buffer, length),
          std::shared_ptr<void>(nullptr, Carrier{*this}), Location::kCache};
}

Tensor CacheVersion::copy_rows(int64_t first, int64_t end) const {
  const Tensor& rows = buffer->rows;
  const AxisSplit split = split_at_axis(rows.shape(), -2);
  const auto size = static_cast<int64_t>(size_of(type()));
  const int64_t count = (filled - first) * split.inner;
  Tensor copy = allocate_tensor(type(), shape_with_length(*buffer, end - first));
  for (int64_t i = 0; i < split.outer; ++i) {
    const int64_t from = (i * split.length + first) * split.inner;
    const int64_t to = i * (end - first) * split.inner;
    if (widen != nullptr) {
      widen(rows.data<uint16_t>() + from, count, copy.data<float>() + to);
    } else {
      copy_elements(rows, from, copy, to, count);
    }
    std::fill_n(copy.data<char>() + (to + count) * size, (end - filled) * split.inner * size, 0);
  }
  return copy;
}

Tensor cache_with(const Tensor& rows) {
  const AxisSplit split = split_at_axis(rows.shape(), -2);
  const auto buffer = CacheBuffer::make(rows.type(), rows.shape(), split.length, split.length);
  const int64_t line = split.length * split.inner;
  const int64_t capacity = split_at_axis(buffer->rows.shape(), -2).length;
  for (int64_t i = 0; i < split.outer; ++i) {
    copy_elements(rows, i * line, buffer->rows, i * capacity * split.inner, line);
  }
  return CacheVersion{buffer, split.length, split.length}.as_tensor();
}

const CacheVersion& cache_version_of(const Tensor& tensor) {
  const auto* carrier = std::get_deleter<Carrier>(tensor.storage());
  if (carrier == nullptr || tensor.type() != carrier->version.type() ||
      tensor.shape() != shape_with_length(*carrier->version.buffer, carrier->version.length)) {
    fail(ErrorCode::kInvalidArgument, "only a run can make a tensor that is a cache");
  }
  return carrier->version;
}

}  // namespace isonnx
