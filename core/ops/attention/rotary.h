#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/view.h"

namespace isonnx {

// The cosines and sines of each token, as [batch or 1, length, pairs].
struct Angles {
  // The two tables are the inputs from `first_input` on, and are [positions, pairs].
  // `positions` is [batch, length] of int64.
  static Angles at(Context& context, size_t first_input, const Tensor& positions);
  // Every sequence counts up from `first`.
  static Angles from(Context& context, size_t first_input, int64_t first, int64_t length);

  Tensor cosines;
  Tensor sines;
};

// Rotary position embedding. It is portable.
class Rotation {
 public:
  explicit Rotation(bool is_interleaved);

  // Both are [batch, heads, length, size]. The elements beyond the pairs are copied.
  void run(Context& context, const View& x, const Angles& angles, const View& y) const;

 private:
  bool is_interleaved_;
  Program real_;
  Program imaginary_;
};

}  // namespace isonnx
