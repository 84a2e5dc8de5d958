#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "isonnx/tensor.h"

// Tensors of Location::kCache. They are [..., length, size], and grow along `length`.
namespace isonnx {

// Rows never change once they are written, so all the versions of a cache can share one buffer.
struct CacheBuffer {
  Tensor rows;                       // [..., capacity, size]
  std::atomic<int64_t> claimed = 0;  // Only the version that ends here may add rows.

  // For lines of this shape, with room for `length` rows or more. None is written yet.
  static std::shared_ptr<CacheBuffer> make(ElementType type, Shape shape, int64_t filled,
                                           int64_t length);
};

struct CacheVersion {
  std::shared_ptr<CacheBuffer> buffer;
  int64_t length;
  int64_t filled;  // The rows from here to `length` are zeros, and are not in the buffer.
  // If this is set, the buffer holds halves, and the tensor has the float32 that it makes of them.
  void (*widen)(const uint16_t* halves, int64_t count, float* target) = nullptr;

  ElementType type() const {
    return widen != nullptr ? ElementType::kFloat32 : buffer->rows.type();
  }
  Tensor as_tensor() const;
  // A dense host tensor of the rows from `first` up to, but without, `end`, which reach `filled`.
  Tensor copy_rows(int64_t first, int64_t end) const;
};

// A cache with the elements of a dense host tensor, which has at least two axes.
Tensor cache_with(const Tensor& rows);

// Throws unless as_tensor() made the tensor.
const CacheVersion& cache_version_of(const Tensor& tensor);

}  // namespace isonnx
