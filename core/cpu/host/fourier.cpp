// The inverse is the forward transform with real and imaginary parts swapped before and after.
#include <algorithm>

#include "base/job.h"
#include "cpu/host/cpu_host_kernels.h"
#include "cpu/host/fft.h"

namespace isonnx {
namespace {

using Signals = FourierProblem::Signals;

// The first sample of one signal.
template <typename Stored>
Stored* line_at(const Signals& lines, int64_t index) {
  return static_cast<Stored*>(lines.data) + index / lines.shape[1] * lines.strides[0] +
         index % lines.shape[1] * lines.strides[1];
}

template <typename Stored, typename Real>
void load(const FourierProblem& problem, int64_t index, Complex<Real>* x) {
  const Signals& lines = problem.input;
  const auto* window = static_cast<const Stored*>(problem.window);
  const Stored* sample = line_at<Stored>(lines, index);
  const auto length = static_cast<size_t>(problem.length);
  const bool is_half = problem.is_inverse && problem.is_onesided;
  const size_t count =
      std::min(static_cast<size_t>(lines.shape[2]), is_half ? length / 2 + 1 : length);
  std::fill(x + count, x + length, Complex<Real>{});
  for (size_t k = 0; k < count; ++k, sample += lines.strides[2]) {
    Complex<Real> value = {sample[0], lines.shape[3] == 2 ? sample[1] : 0};
    if (window != nullptr) value = {value.real * window[k], value.imaginary * window[k]};
    if (is_half && (k == 0 || 2 * k == length)) value.imaginary = 0;
    if (is_half && k > 0) x[length - k] = {-value.imaginary, value.real};
    x[k] = problem.is_inverse ? Complex<Real>{value.imaginary, value.real} : value;
  }
}

template <typename Stored, typename Real>
void store(const FourierProblem& problem, const Complex<Real>* y, int64_t index) {
  const Signals& lines = problem.output;
  const bool was_real = problem.input.shape[3] == 1;
  Stored* sample = line_at<Stored>(lines, index);
  const auto divisor = static_cast<Real>(problem.length);
  for (int64_t k = 0; k < lines.shape[2]; ++k, sample += lines.strides[2]) {
    Complex<Real> value = y[k];
    if (problem.is_inverse) value = {value.imaginary / divisor, value.real / divisor};
    // These bins of a real signal are real, whatever the rounding errors say.
    if (was_real && (k == 0 || 2 * k == problem.length)) value.imaginary = 0;
    // Adding 0 hides the signs that zeros take from the order of the steps.
    sample[0] = static_cast<Stored>(value.real) + 0;
    if (lines.shape[3] == 2) sample[1] = static_cast<Stored>(value.imaginary) + 0;
  }
}

template <typename Stored, typename Real>
void transform_lines(const FourierProblem& problem, Threads& threads,
                     const ScratchSource& scratch) {
  const Fft<Real> fft(scratch, problem.length);
  const int64_t lines = problem.output.shape[0] * problem.output.shape[1];
  const size_t work_bytes = checked_byte_size(element_type_of<Real>(), {fft.work_size(), 2});
  spend_work(static_cast<double>(lines) * fft.cost());
  threads.for_ranges(lines, 100 + fft.cost(), [&](int64_t begin, int64_t end, int worker) {
    auto* work = static_cast<Complex<Real>*>(threads.scratch(worker, work_bytes));
    for (int64_t i = begin; i < end; ++i) {
      load<Stored>(problem, i, work);
      store<Stored>(problem, fft.transform(work), i);
    }
  });
}

}  // namespace

void CpuHostKernels::fourier(const FourierProblem& problem) {
  auto run = transform_lines<float, float>;
  if (problem.computes_in_float64) run = transform_lines<float, double>;
  if (problem.type == ElementType::kFloat64) run = transform_lines<double, double>;
  run(problem, threads_, scratch_);
}

}  // namespace isonnx
