#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "isonnx/export.h"

namespace isonnx {

[[noreturn]] ISONNX_API void fail_capacity(size_t capacity);

// A vector of fixed capacity, so that describing a tensor never allocates.
template <typename T, size_t kCapacity>
class InlineVector {
 public:
  using value_type = T;
  using const_iterator = const T*;

  InlineVector() = default;
  InlineVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit InlineVector(std::span<const T> items) { append(items); }
  explicit InlineVector(size_t count, const T& item) { resize(count, item); }

  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return items_; }
  constexpr const T* data() const { return items_; }
  constexpr T* begin() { return items_; }
  constexpr const T* begin() const { return items_; }
  constexpr T* end() { return items_ + size_; }
  constexpr const T* end() const { return items_ + size_; }
  constexpr T& operator[](size_t index) { return items_[index]; }
  constexpr const T& operator[](size_t index) const { return items_[index]; }
  constexpr T& back() { return items_[size_ - 1]; }
  constexpr const T& back() const { return items_[size_ - 1]; }

  // The items from `first` up to, but without, `last`.
  InlineVector slice(size_t first, size_t last) const {
    return InlineVector(std::span<const T>(items_ + first, last - first));
  }

  void push_back(const T& item) {
    if (size_ == kCapacity) fail_capacity(kCapacity);
    items_[size_++] = item;
  }
  void pop_back() { --size_; }
  void append(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }
  void resize(size_t count, const T& item = T()) {
    while (size_ < count) push_back(item);
    size_ = count;
  }
  void insert(size_t index, T item) {
    push_back(item);
    for (size_t i = size_ - 1; i > index; --i) items_[i] = items_[i - 1];
    items_[index] = item;
  }
  void erase(size_t index) {
    for (size_t i = index + 1; i < size_; ++i) items_[i - 1] = items_[i];
    --size_;
  }

  friend bool operator==(const InlineVector& left, const InlineVector& right) {
    if (left.size_ != right.size_) return false;
    for (size_t i = 0; i < left.size_; ++i) {
      if (!(left.items_[i] == right.items_[i])) return false;
    }
    return true;
  }

 private:
  size_t size_ = 0;
  T items_[kCapacity];
};

}  // namespace isonnx
