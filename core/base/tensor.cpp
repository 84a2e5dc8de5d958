#include "isonnx/tensor.h"

#include <algorithm>
#include <utility>

#include "base/cache_tensor.h"
#include "base/deferred_copy.h"
#include "base/elements.h"
#include "base/fail.h"
#include "base/job.h"
#include "base/memory.h"

namespace isonnx {

Tensor::Tensor(ElementType type, const Shape& shape) : Tensor(allocate_tensor(type, shape)) {
  if (type == ElementType::kString) return;
  Pace().in_parts(size_, [&](int64_t begin, int64_t end) {
    std::fill_n(data<char>() + begin * size_of(type), (end - begin) * size_of(type), 0);
  });
}

Tensor::Tensor(ElementType type, const Shape& shape, std::shared_ptr<void> storage,
               Location location)
    : storage_(std::move(storage)),
      size_(element_count(shape)),
      type_(type),
      location_(location),
      shape_(shape) {}

Tensor Tensor::borrow(ElementType type, const Shape& shape, const void* data, Location location) {
  return {type, shape, std::shared_ptr<void>(std::shared_ptr<void>(), const_cast<void*>(data)),
          location};
}

Tensor Tensor::copy_of(ElementType type, const Shape& shape, const void* values, size_t count) {
  if (std::cmp_not_equal(count, element_count(shape))) {
    fail(ErrorCode::kInvalidArgument, "shape ", shape, " needs ", element_count(shape),
         " values, not ", count);
  }
  Tensor copy = allocate_tensor(type, shape);
  copy_elements(borrow(type, shape, values), 0, copy, 0, copy.size());
  return copy;
}

Tensor Tensor::reshaped(const Shape& shape) const {
  if (location_ == Location::kCache) return clone().reshaped(shape);
  Tensor view(type_, shape, storage(), location_);
  if (view.size_ != size_) {
    fail(ErrorCode::kShapeMismatch, "cannot reshape ", shape_, " to ", shape);
  }
  return view;
}

Tensor Tensor::part(int64_t offset, const Shape& shape) const {
  if (location_ == Location::kCache) return clone().part(offset, shape);
  if (offset < 0 || element_count(shape) > size_ - offset) {
    fail(ErrorCode::kIndexOutOfRange, shape_, " holds no ", shape, " at element ", offset);
  }
  char* first = static_cast<char*>(storage().get()) + offset * size_of(type_);
  return {type_, shape, std::shared_ptr<void>(storage(), first), location_};
}

Tensor Tensor::clone() const {
  if (is_deferred_) return DeferredCopy::resolve(*this).clone();
  if (location_ == Location::kCache) {
    const CacheVersion& version = cache_version_of(*this);
    return version.copy_rows(0, version.length);
  }
  expect_host_values(type_);
  return copy_of(type_, shape_, data(), static_cast<size_t>(size_));
}

void Tensor::expect_host_values(ElementType type) const {
  if (location_ == Location::kCache)
    fail(ErrorCode::kInvalidArgument, "the tensor is a cache: clone() it to read it");
  if (location_ != Location::kHost) fail(ErrorCode::kInvalidArgument, "the tensor is on a device");
  if (type != type_) fail(ErrorCode::kInvalidArgument, "the tensor holds ", type_, ", not ", type);
}

}  // namespace isonnx
