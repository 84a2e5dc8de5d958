#pragma once

#include <cstdint>
#include <optional>

#include "ops/context.h"

namespace isonnx {

// The numbers of one random node. Each depends only on the seed, the run, the node's invocation
// within that run, and its own index. Results are float64 tensors of host scratch memory.
class RandomSource {
 public:
  explicit RandomSource(const Node& node);

  // Multiples of 2^-53 in [0, 1).
  Tensor uniform(Context& context, const Shape& shape) const;
  // With mean 0 and deviation 1.
  Tensor normal(Context& context, const Shape& shape) const;

 private:
  Tensor draw(Context& context, const Shape& shape, bool is_normal) const;

  std::optional<uint64_t> seed_;
  uint64_t stream_ = 0;
};

}  // namespace isonnx
