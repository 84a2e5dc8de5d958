#include "cpu/host/fft.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/job.h"
#include "math/circle.h"

namespace isonnx {
namespace {

constexpr size_t kLargestRadix = 31;

template <typename Real>
ISONNX_INLINE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
template <typename Real>
ISONNX_INLINE Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
template <typename Real>
ISONNX_INLINE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
template <typename Real>
ISONNX_INLINE Complex<Real> scaled(Complex<Real> a, Real factor) {
  return {a.real * factor, a.imaginary * factor};
}
template <typename Real>
ISONNX_INLINE Complex<Real> conjugate(Complex<Real> a) {
  return {a.real, -a.imaginary};
}
template <typename Real>
ISONNX_INLINE Complex<Real> times_minus_i(Complex<Real> a) {
  return {a.imaginary, -a.real};
}

// e^(-2 pi i steps / whole)
template <typename Real>
Complex<Real> root(size_t steps, size_t whole) {
  const auto [cosine, sine] =
      math::circle_point(static_cast<int64_t>(steps), static_cast<int64_t>(whole));
  return {static_cast<Real>(cosine), static_cast<Real>(-sine)};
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
template <typename Real>
ISONNX_INLINE void butterfly(const Complex<Real>* x, const Complex<Real>* roots, size_t gap,
                             size_t radix, Complex<Real>* y) {
  if (radix == 2) {
    y[0] = x[0] + x[gap];
    y[1] = x[0] - x[gap];
    return;
  }
  if (radix == 4) {
    const Complex<Real> even_sum = x[0] + x[2 * gap];
    const Complex<Real> even_difference = x[0] - x[2 * gap];
    const Complex<Real> odd_sum = x[gap] + x[3 * gap];
    const Complex<Real> odd_difference = times_minus_i(x[gap] - x[3 * gap]);
    y[0] = even_sum + odd_sum;
    y[1] = even_difference + odd_difference;
    y[2] = even_sum - odd_sum;
    y[3] = even_difference - odd_difference;
    return;
  }
  // Opposite roots are conjugates, so inputs and outputs go in pairs.
  Complex<Real> sums[kLargestRadix / 2 + 1];
  Complex<Real> differences[kLargestRadix / 2 + 1];
  y[0] = x[0];
  for (size_t k = 1; k <= radix / 2; ++k) {
    sums[k] = x[k * gap] + x[(radix - k) * gap];
    differences[k] = x[k * gap] - x[(radix - k) * gap];
    y[0] = y[0] + sums[k];
  }
  for (size_t r = 1; r <= radix / 2; ++r) {
    Complex<Real> even = x[0];
    Complex<Real> odd = {};
    for (size_t k = 1, power = r; k <= radix / 2; ++k) {
      even = even + scaled(sums[k], roots[power * gap].real);
      odd = odd + scaled(differences[k], roots[power * gap].imaginary);
      power += power + r < radix ? r : r - radix;
    }
    y[r] = even - times_minus_i(odd);
    y[radix - r] = even + times_minus_i(odd);
  }
}

template <typename Real>
Tensor complex_scratch(const ScratchSource& scratch, int64_t count) {
  return scratch(sizeof(Real) == 4 ? ElementType::kComplex64 : ElementType::kComplex128, {count});
}

}  // namespace

template <typename Real>
Fft<Real>::Fft(const ScratchSource& scratch, int64_t length) {
  // Whatever passes this check leaves room in size_t for the sizes below.
  checked_byte_size(ElementType::kComplex128, {length, 8});
  length_ = static_cast<size_t>(length);
  size_ = has_small_factors(length_) ? length_ : std::bit_ceil(2 * length_ - 1);
  roots_ = complex_scratch<Real>(scratch, static_cast<int64_t>(size_));
  for (const size_t k : Paced(static_cast<int64_t>(size_), 16)) {
    roots_.data<Number>()[k] = root<Real>(k, size_);
  }
  if (size_ == length_) return;

  // Bluestein: as 2 k n = k^2 + n^2 - (k - n)^2, the transform is a convolution with a chirp.
  chirp_ = complex_scratch<Real>(scratch, length);
  Tensor work = complex_scratch<Real>(scratch, work_size());
  auto* filter = work.data<Number>();
  std::fill_n(filter, size_, Number{});
  const Real scale = 1 / static_cast<Real>(size_);
  size_t square = 0;
  for (const size_t k : Paced(length, 16)) {
    chirp_.data<Number>()[k] = root<Real>(square, 2 * length_);
    filter[k] = filter[(size_ - k) % size_] = scaled(conjugate(chirp_.data<Number>()[k]), scale);
    square = (square + 2 * k + 1) % (2 * length_);
  }
  const Number* spectrum = transform_by_factors(filter, filter + size_);
  chirp_spectrum_ = work.part(spectrum - filter, roots_.shape());
}

template <typename Real>
double Fft<Real>::cost() const {
  return static_cast<double>(size_) * std::bit_width(size_) * (size_ == length_ ? 2 : 4);
}

// Stockham's form of decimation in frequency, which needs no reordering at the end.
template <typename Real>
Complex<Real>* Fft<Real>::transform_by_factors(Number* source, Number* target) const {
  const auto* roots = roots_.data<Number>();
  for (size_t done = 1; done < size_; std::swap(source, target)) {
    if (size_ > 0xffff) check_abort();
    const size_t radix = first_radix(size_ / done);
    const size_t gap = size_ / radix;
    for (size_t first = 0; first < gap; first += done) {
      for (size_t i = 0; i < done; ++i) {
        if (((first + i) & 0xffff) == 0xffff) check_abort();
        Number sums[kLargestRadix];
        butterfly(source + first + i, roots, gap, radix, sums);
        Number* y = target + radix * first + i;
        y[0] = sums[0];
        for (size_t r = 1; r < radix; ++r)
          y[r * done] = first == 0 ? sums[r] : sums[r] * roots[first * r];
      }
    }
    done *= radix;
  }
  return source;
}

template <typename Real>
Complex<Real>* Fft<Real>::transform(Number* work) const {
  if (size_ == length_) return transform_by_factors(work, work + size_);
  const auto* chirp = chirp_.data<Number>();
  const auto* filter = chirp_spectrum_.data<Number>();
  for (size_t k = 0; k < size_; ++k) work[k] = k < length_ ? work[k] * chirp[k] : Number{};
  const Number* spectrum = transform_by_factors(work, work + size_);
  // Conjugates before and after turn the second transform into an inverse.
  for (size_t k = 0; k < size_; ++k) work[k] = conjugate(spectrum[k] * filter[k]);
  Number* result = transform_by_factors(work, work + size_);
  for (size_t k = 0; k < length_; ++k) result[k] = conjugate(result[k]) * chirp[k];
  return result;
}

template class Fft<float>;
template class Fft<double>;

}  // namespace isonnx
