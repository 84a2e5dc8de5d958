#include "base/cache_tensor.h"

#include <algorithm>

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

Tensor CacheVersion::as_tensor() const {
  return {buffer->rows.type(), shape_with_length(*buffer, length),
          std::shared_ptr<void>(nullptr, Carrier{*this}), Location::kCache};
}

Tensor CacheVersion::copy_rows(int64_t first, int64_t end) const {
  const Tensor& rows = buffer->rows;
  const AxisSplit split = split_at_axis(rows.shape(), -2);
  const int64_t row_bytes = split.inner * static_cast<int64_t>(size_of(rows.type()));
  Tensor copy = allocate_tensor(rows.type(), shape_with_length(*buffer, end - first));
  char* target = copy.data<char>();
  for (int64_t i = 0; i < split.outer; ++i) {
    const char* source = rows.data<char>() + (i * split.length + first) * row_bytes;
    target = std::copy_n(source, (filled - first) * row_bytes, target);
    target = std::fill_n(target, (end - filled) * row_bytes, 0);
  }
  return copy;
}

const CacheVersion& cache_version_of(const Tensor& tensor) {
  const auto* carrier = std::get_deleter<Carrier>(tensor.storage());
  if (carrier == nullptr || tensor.type() != carrier->version.buffer->rows.type() ||
      tensor.shape() != shape_with_length(*carrier->version.buffer, carrier->version.length)) {
    fail(ErrorCode::kInvalidArgument, "only a run can make a tensor that is a cache");
  }
  return carrier->version;
}

}  // namespace isonnx
