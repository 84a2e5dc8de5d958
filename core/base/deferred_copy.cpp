#include "base/deferred_copy.h"

namespace isonnx {

Tensor DeferredCopy::of(const Tensor& cache) {
  Tensor tensor(cache.type(), cache.shape(), std::make_shared<DeferredCopy>(cache));
  tensor.is_deferred_ = true;
  return tensor;
}

Tensor DeferredCopy::resolve(const Tensor& tensor) {
  if (!tensor.is_deferred_) return tensor;
  if (tensor.storage_ == nullptr) return {tensor.type(), tensor.shape(), nullptr};  // Moved from.
  auto& copy = *static_cast<DeferredCopy*>(tensor.storage_.get());
  const std::lock_guard lock(copy.mutex_);
  return copy.current_;
}

const std::shared_ptr<void>& DeferredCopy::elements() {
  const std::lock_guard lock(mutex_);
  if (current_.location() == Location::kCache) current_ = current_.clone();
  return current_.storage();
}

const std::shared_ptr<void>& Tensor::deferred_storage() const {
  return storage_ == nullptr ? storage_ : static_cast<DeferredCopy*>(storage_.get())->elements();
}

}  // namespace isonnx
