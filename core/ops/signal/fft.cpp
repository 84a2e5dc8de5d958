#include "ops/signal/fft.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "math/circle.h"

namespace isonnx {
namespace {

constexpr size_t kLargestRadix = 31;

ISONNX_INLINE Complex operator+(Complex a, Complex b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
ISONNX_INLINE Complex operator-(Complex a, Complex b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
ISONNX_INLINE Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
ISONNX_INLINE Complex conjugate(Complex a) { return {a.real, -a.imaginary}; }
ISONNX_INLINE Complex times_minus_i(Complex a) { return {a.imaginary, -a.real}; }

// e^(-2 pi i steps / whole)
Complex root(size_t steps, size_t whole) {
  const auto [cosine, sine] =
      math::circle_point(static_cast<int64_t>(steps), static_cast<int64_t>(whole));
  return {cosine, -sine};
}

// Fours first, then the primes in ascending order. 0 if no small number divides the size.
size_t first_radix(size_t size) {
  if (size % 4 == 0) return 4;
  for (size_t radix = 2; radix <= kLargestRadix; ++radix) {
    if (size % radix == 0) return radix;
  }
  return 0;
}

bool has_small_factors(size_t size) {
  while (const size_t radix = first_radix(size)) size /= radix;
  return size == 1;
}

// The transform of x[0], x[gap], ..., for the roots roots[0], roots[gap], ...
ISONNX_INLINE void butterfly(const Complex* x, const Complex* roots, size_t gap, size_t radix,
                             Complex* y) {
  if (radix == 2) {
    y[0] = x[0] + x[gap];
    y[1] = x[0] - x[gap];
    return;
  }
  if (radix == 4) {
    const Complex even_sum = x[0] + x[2 * gap];
    const Complex even_difference = x[0] - x[2 * gap];
    const Complex odd_sum = x[gap] + x[3 * gap];
    const Complex odd_difference = times_minus_i(x[gap] - x[3 * gap]);
    y[0] = even_sum + odd_sum;
    y[1] = even_difference + odd_difference;
    y[2] = even_sum - odd_sum;
    y[3] = even_difference - odd_difference;
    return;
  }
  for (size_t r = 0; r < radix; ++r) {
    Complex sum = x[0];
    for (size_t k = 1, power = r; k < radix; ++k) {
      sum = sum + x[k * gap] * roots[power * gap];
      power += r;
      if (power >= radix) power -= radix;
    }
    y[r] = sum;
  }
}

Tensor complex_scratch(Context& context, int64_t count) {
  return context.host_scratch(ElementType::kComplex128, {count});
}

}  // namespace

Fft::Fft(Context& context, int64_t length) {
  // Whatever passes this check leaves room in size_t for the sizes below.
  checked_byte_size(ElementType::kComplex128, {length, 8});
  length_ = static_cast<size_t>(length);
  size_ = has_small_factors(length_) ? length_ : std::bit_ceil(2 * length_ - 1);
  roots_ = complex_scratch(context, static_cast<int64_t>(size_));
  for (size_t k = 0; k < size_; ++k) roots_.data<Complex>()[k] = root(k, size_);
  if (size_ == length_) return;

  // Bluestein: as 2 k n = k^2 + n^2 - (k - n)^2, the transform is a convolution with a chirp.
  chirp_ = complex_scratch(context, length);
  Tensor work = complex_scratch(context, work_size());
  auto* filter = work.data<Complex>();
  std::fill_n(filter, size_, Complex{});
  const Complex scale = {1 / static_cast<double>(size_), 0};
  for (size_t k = 0, square = 0; k < length_; ++k) {
    chirp_.data<Complex>()[k] = root(square, 2 * length_);
    filter[k] = filter[(size_ - k) % size_] = conjugate(chirp_.data<Complex>()[k]) * scale;
    square = (square + 2 * k + 1) % (2 * length_);
  }
  const Complex* spectrum = transform_by_factors(filter, filter + size_);
  chirp_spectrum_ = work.part(spectrum - filter, roots_.shape());
}

double Fft::cost() const {
  return static_cast<double>(size_) * std::bit_width(size_) * (size_ == length_ ? 2 : 4);
}

// Stockham's form of decimation in frequency, which needs no reordering at the end.
Complex* Fft::transform_by_factors(Complex* source, Complex* target) const {
  const auto* roots = roots_.data<Complex>();
  for (size_t done = 1; done < size_; std::swap(source, target)) {
    const size_t radix = first_radix(size_ / done);
    const size_t gap = size_ / radix;
    for (size_t first = 0; first < gap; first += done) {
      for (size_t i = 0; i < done; ++i) {
        Complex sums[kLargestRadix];
        butterfly(source + first + i, roots, gap, radix, sums);
        Complex* y = target + radix * first + i;
        y[0] = sums[0];
        for (size_t r = 1; r < radix; ++r)
          y[r * done] = first == 0 ? sums[r] : sums[r] * roots[first * r];
      }
    }
    done *= radix;
  }
  return source;
}

Complex* Fft::transform(Complex* work) const {
  if (size_ == length_) return transform_by_factors(work, work + size_);
  const auto* chirp = chirp_.data<Complex>();
  const auto* filter = chirp_spectrum_.data<Complex>();
  for (size_t k = 0; k < size_; ++k) work[k] = k < length_ ? work[k] * chirp[k] : Complex{};
  const Complex* spectrum = transform_by_factors(work, work + size_);
  // Conjugates before and after turn the second transform into an inverse.
  for (size_t k = 0; k < size_; ++k) work[k] = conjugate(spectrum[k] * filter[k]);
  Complex* result = transform_by_factors(work, work + size_);
  for (size_t k = 0; k < length_; ++k) result[k] = conjugate(result[k]) * chirp[k];
  return result;
}

}  // namespace isonnx
