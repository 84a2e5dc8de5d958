#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/host/cpu_host_kernels.h"

namespace isonnx {

// Not std::complex, whose product calls the C library.
template <typename Real>
struct Complex {
  Real real;
  Real imaginary;
};

// The forward transform of one length, in n log n steps. Its tables are scratch memory.
template <typename Real>
class Fft {
 public:
  using Number = Complex<Real>;

  // For a length of at least 1.
  Fft(const ScratchSource& scratch, int64_t length);

  // How many numbers transform() works in.
  int64_t work_size() const { return 2 * static_cast<int64_t>(size_); }
  // Of one transform, roughly in nanoseconds.
  double cost() const;

  // The signal is at the start of `work`, and the result is somewhere in it.
  Number* transform(Number* work) const;

 private:
  Number* transform_by_factors(Number* source, Number* target) const;

  size_t length_;
  size_t size_;  // The length if it has only small factors, and else that of the convolution.
  Tensor roots_;
  Tensor chirp_;
  Tensor chirp_spectrum_;
};

}  // namespace isonnx
