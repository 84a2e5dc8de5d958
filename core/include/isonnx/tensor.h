#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

#include "isonnx/element_type.h"
#include "isonnx/export.h"
#include "isonnx/inline_vector.h"

namespace isonnx {

inline constexpr size_t kMaxRank = 12;
using Shape = InlineVector<int64_t, kMaxRank>;

// The product of the dimensions. Throws if one is negative or the product overflows.
ISONNX_API int64_t element_count(std::span<const int64_t> dimensions);

// A cache holds an attention's keys or values with room to grow, and so has no data().
// Feed it to a later run, or clone() it to read it. See RunOptions::keep_caches.
enum class Location : uint8_t { kHost, kDevice, kCache };

// A dense row-major array. Copies share their elements.
class ISONNX_API Tensor {
 public:
  Tensor() = default;
  // Allocates elements that are zero, or empty strings.
  Tensor(ElementType type, const Shape& shape);
  // Shares `storage`, which must hold all the elements.
  Tensor(ElementType type, const Shape& shape, std::shared_ptr<void> storage,
         Location location = Location::kHost);

  // Uses the caller's memory, which must outlive the tensor. A run never writes to its inputs.
  static Tensor borrow(ElementType type, const Shape& shape, const void* data,
                       Location location = Location::kHost);

  template <typename T>
  static Tensor copy_of(const Shape& shape, std::span<const T> values) {
    return copy_of(element_type_of<T>(), shape, values.data(), values.size());
  }
  template <typename T>
  static Tensor copy_of(const Shape& shape, std::initializer_list<T> values) {
    return copy_of(element_type_of<T>(), shape, values.begin(), values.size());
  }
  static Tensor copy_of(ElementType type, const Shape& shape, const void* values, size_t count);

  ElementType type() const { return type_; }
  Location location() const { return location_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  int64_t size() const { return size_; }
  size_t byte_size() const { return static_cast<size_t>(size_) * size_of(type_); }
  // A decoder's present keys and values are put together at the first call of this or of data().
  const std::shared_ptr<void>& storage() const {
    return is_deferred_ ? deferred_storage() : storage_;
  }

  // The first element, unchecked.
  template <typename T = void>
  T* data() {
    return static_cast<T*>(storage().get());
  }
  template <typename T = void>
  const T* data() const {
    return static_cast<const T*>(storage().get());
  }

  // All elements. Throws unless the tensor is on the host and holds elements of type T.
  template <typename T>
  std::span<T> values() {
    expect_host_values(element_type_of<T>());
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<const T> values() const {
    expect_host_values(element_type_of<T>());
    return {data<T>(), static_cast<size_t>(size_)};
  }

  // The same elements under another shape of equal size.
  Tensor reshaped(const Shape& shape) const;
  // The elements that start at element `offset` and fill `shape`.
  Tensor part(int64_t offset, const Shape& shape) const;
  // A copy, on the host, of a host tensor or a cache. It shares nothing with the original.
  Tensor clone() const;

 private:
  friend class DeferredCopy;

  const std::shared_ptr<void>& deferred_storage() const;
  void expect_host_values(ElementType type) const;

  std::shared_ptr<void> storage_;
  int64_t size_ = 0;
  ElementType type_ = ElementType::kUndefined;
  Location location_ = Location::kHost;
  bool is_deferred_ = false;
  Shape shape_;
};

}  // namespace isonnx
