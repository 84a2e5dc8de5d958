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
  size_t bucket_of(uint64_t hash) const { return static_cast<size_t>(hash >> shift_); }

  Tensor entries_;
  // Hashes and positions, ordered by hash and then by text. A bucket is those with the same leading
  // bits. It is searched by halving, so that keys chosen to collide cost little.
  std::vector<Ranked> sorted_;
  int shift_;
  std::vector<size_t> bucket_starts_;
};

}  // namespace isonnx
