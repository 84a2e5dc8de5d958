#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/indexing/ranking.h"

namespace isonnx {

// Finds numbers or strings in a list. NaN matches NaN, and the last of equal entries counts.
class Vocabulary {
 public:
  explicit Vocabulary(Tensor entries);

  int64_t size() const { return entries_.size(); }
  // Throws unless elements of this type can be looked up: strings, integers or floats, as the
  // entries are.
  void expect_kind(ElementType type) const;

  // The position of a host tensor's element, or else size().
  int64_t find(const Tensor& tensor, int64_t index) const;
  // The int64 positions of all its elements.
  Tensor find_all(Context& context, const Tensor& tensor) const;

 private:
  size_t slot_of(uint64_t key, const std::string* text) const;

  Tensor entries_;
  // An open hash table of keys or hashes, and positions. An empty slot has the position size().
  std::vector<Ranked> slots_;
};

}  // namespace isonnx
