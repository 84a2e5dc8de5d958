#include <algorithm>
#include <cmath>
#include <span>

#include "base/job.h"
#include "cpu/host/cpu_host_kernels.h"
#include "math/functions.h"
#include "math/plain_sums.h"

namespace isonnx {
namespace {

int64_t class_count(const PairwiseProblem& problem) { return std::ssize(problem.starts) - 1; }

void decide(const PairwiseProblem& problem, const double* values, double* margins, double* votes) {
  const std::span<const int64_t> starts = problem.starts;
  const auto add_class = [&](int64_t own, int64_t weight_row, double sum) {
    return sum_of_products(problem.weights + weight_row * starts.back() + starts[own],
                           values + starts[own], starts[own + 1] - starts[own], sum);
  };
  const int64_t classes = class_count(problem);
  std::fill_n(votes, classes, 0);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      margins[pair] = add_class(j, i, add_class(i, j - 1, 0)) + problem.rho[pair];
      votes[margins[pair] > 0 ? i : j] += 1;
    }
  }
}

void build_coupling(const PairwiseProblem& problem, const double* margins, double* q) {
  constexpr double kLeast = 1e-7;
  const int64_t classes = class_count(problem);
  std::fill_n(q, classes * classes, 0);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      const double first =
          std::clamp(math::sigmoid(-(margins[pair] * problem.slopes[pair] + problem.shifts[pair])),
                     kLeast, 1 - kLeast);
      const double second = 1 - first;
      q[i * classes + i] += second * second;
      q[j * classes + j] += first * first;
      q[i * classes + j] = q[j * classes + i] = -first * second;
    }
  }
}

// The second method of Wu, Lin and Weng (2004): the probabilities p that minimize p'Qp and add up
// to 1, by coordinate descent with libsvm's stopping rule.
void minimize_coupling(const double* q, int64_t classes, double* gradient, double* p) {
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  const double tolerance = 0.005 / static_cast<double>(classes);
  for ([[maybe_unused]] const int64_t round :
       Paced(std::max<int64_t>(classes, 100), 2 * classes * classes)) {
    for (int64_t i = 0; i < classes; ++i)
      gradient[i] = sum_of_products(q + i * classes, p, classes);
    double value = sum_of_products(p, gradient, classes);
    if (std::none_of(gradient, gradient + classes,
                     [&](double slope) { return !(std::abs(slope - value) < tolerance); })) {
      return;
    }
    for (int64_t i = 0; i < classes; ++i) {
      const double* row = q + i * classes;
      const double step = (value - gradient[i]) / row[i];
      const double total = 1 + step;
      value = (value + step * (step * row[i] + 2 * gradient[i])) / total / total;
      p[i] += step;
      for (int64_t j = 0; j < classes; ++j) {
        gradient[j] = (gradient[j] + step * row[j]) / total;
        p[j] /= total;
      }
    }
  }
}

}  // namespace

void CpuHostKernels::vote(const PairwiseProblem& problem) {
  const int64_t classes = class_count(problem);
  const int64_t vectors = problem.starts.back();
  const auto vote_rows = [&](int64_t begin, int64_t end, int worker) {
    for (int64_t row = begin; row < end; ++row) {
      double* margins = problem.margins + row * (classes * (classes - 1) / 2);
      decide(problem, problem.values + row * vectors, margins, problem.votes + row * classes);
      if (problem.slopes == nullptr) continue;
      auto* q = static_cast<double*>(threads_.scratch(
          worker, checked_byte_size(ElementType::kFloat64, {classes + 1, classes})));
      build_coupling(problem, margins, q);
      minimize_coupling(q, classes, q + classes * classes, problem.probabilities + row * classes);
    }
  };
  spend_work(static_cast<double>(problem.rows) * static_cast<double>(vectors) *
             static_cast<double>(problem.starts.size()));
  threads_.for_ranges(problem.rows, 2 * static_cast<double>(vectors), vote_rows);
}

}  // namespace isonnx
