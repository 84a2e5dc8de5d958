// Runs each unary float32 function on all 2^32 inputs, prints the worst errors as a table, and
// fails if one is over its bound. Arguments name the functions to run; the default is all.
#include <array>
#include <atomic>
#include <bit>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <string_view>
#include <thread>

#include "math/available_loops.h"

namespace isonnx::testing {
namespace {

struct Function {
  const char* name;
  double bound;
  double (*exact)(double);
};

#define ROW(name, bound, definition) {#name, bound, [](double x) -> double { return definition; }},
constexpr Function kFunctions[] = {ISONNX_UNARY_FUNCTIONS(ROW)};

// Neighbouring floats, which share an exponent and so are evenly spaced.
constexpr int kBlock = 2048;
constexpr uint32_t kBlocks = (uint64_t{1} << 32) / kBlock;

struct Worst {
  double error = 0;
  float input = 0;
};

// The C library is slow, but over so short a stretch most functions are a cubic. This takes the one
// through four values, and trusts it only if three more agree with it to a thousandth of an ulp.
bool interpolate(const Function& function, const float* inputs, double* exact) {
  constexpr int kStep = (kBlock - 1) / 3;
  std::array<double, 4> differences;
  for (int i = 0; i < 4; ++i) differences[i] = function.exact(inputs[ptrdiff_t{i} * kStep]);
  // Near a zero of the function, an ulp is far smaller than at the points that are checked.
  const double ratio = differences[3] / differences[0];
  if (!(ratio > 0.25 && ratio < 4)) return false;
  for (int order = 1; order < 4; ++order) {
    for (int i = 3; i >= order; --i) differences[i] = (differences[i] - differences[i - 1]) / order;
  }
  const auto cubic = [differences](int index) {
    const double t = index * (1.0 / kStep);
    return differences[0] +
           t * (differences[1] + (t - 1) * (differences[2] + (t - 2) * differences[3]));
  };
  for (const int index : {kBlock / 9, kBlock / 2, kBlock - 1}) {
    const double value = function.exact(inputs[index]);
    if (!(std::abs(cubic(index) - value) < std::abs(value) * 0x1p-34)) return false;
  }
  for (int i = 0; i < kBlock; ++i) exact[i] = cubic(i);
  return true;
}

// Outside the domain, and beyond the range of float64. Each such region is an interval.
bool fill_if_constant(const Function& function, const float* inputs, double* exact) {
  const double first = function.exact(inputs[0]);
  const double last = function.exact(inputs[kBlock - 1]);
  if (std::isnormal(first) || !(first == last || (std::isnan(first) && std::isnan(last))))
    return false;
  std::fill_n(exact, kBlock, first);
  return true;
}

// Far from 0, neighbouring floats are too far apart for a cubic to follow sin, cos or tan. Their
// points on the unit circle are the first one's, turned by multiples of the spacing.
bool rotate(const Function& function, const float* inputs, double* exact) {
  const std::string_view name = function.name;
  if (name != "sin" && name != "cos" && name != "tan") return false;
  if (!std::isfinite(inputs[0])) return false;
  const double spacing = double{inputs[1]} - inputs[0];
  thread_local std::map<double, std::vector<std::complex<double>>> turns_by_spacing;
  auto& turns = turns_by_spacing[spacing];
  for (auto i = std::ssize(turns); i < kBlock; ++i) {
    turns.push_back(std::polar(1.0, static_cast<double>(i) * spacing));
  }
  const std::complex<double> first = std::polar(1.0, double{inputs[0]});
  const bool is_sine = name == "sin";
  const bool is_cosine = name == "cos";
  for (int i = 0; i < kBlock; ++i) {
    const std::complex<double> point = first * turns[i];
    exact[i] = is_cosine ? point.real() : point.imag() / (is_sine ? 1 : point.real());
    // Near an axis, cancellation leaves too few digits.
    if (std::abs(point.real() * point.imag()) < 1e-4) exact[i] = function.exact(inputs[i]);
  }
  return true;
}

void check_block(const Function& function, Loop loop, uint32_t block, Worst& worst) {
  float inputs[kBlock];
  float results[kBlock];
  double exact[kBlock];
  for (int i = 0; i < kBlock; ++i) inputs[i] = std::bit_cast<float>(block * kBlock + i);
  loop(inputs, inputs, results, kBlock);
  if (!fill_if_constant(function, inputs, exact) && !interpolate(function, inputs, exact) &&
      !rotate(function, inputs, exact)) {
    for (int i = 0; i < kBlock; ++i) exact[i] = function.exact(inputs[i]);
  }
  for (int i = 0; i < kBlock; ++i) {
    // A quick look, which all but the new records pass.
    const double binade =
        std::bit_cast<double>(std::bit_cast<int64_t>(exact[i]) & (int64_t{0x7ff} << 52));
    const double ulp = std::max(binade, 0x1p-126) * 0x1p-23;
    if (std::abs(results[i] - exact[i]) < worst.error * ulp && binade < 0x1p128) continue;
    if (results[i] == static_cast<float>(exact[i]) && std::isinf(results[i])) continue;
    if (std::isnan(results[i]) && std::isnan(exact[i])) continue;
    const double error = ulp_error(results[i], exact[i]);
    if (error > worst.error) worst = {error, inputs[i]};
  }
}

Worst sweep(const Function& function, Loop loop) {
  std::vector<Worst> records(std::max(1u, std::thread::hardware_concurrency()));
  std::atomic<uint32_t> blocks_taken = 0;
  std::vector<std::jthread> threads;
  threads.reserve(records.size());
  for (Worst& record : records) {
    threads.emplace_back([&] {
      // The odd factor scatters the blocks, so that a high record is set early.
      for (uint32_t i = blocks_taken++; i < kBlocks; i = blocks_taken++) {
        check_block(function, loop, i * 40503 % kBlocks, record);
      }
    });
  }
  threads.clear();
  return *std::ranges::max_element(records, {}, &Worst::error);
}

}  // namespace
}  // namespace isonnx::testing

int main(int count, char** arguments) {
  using namespace isonnx::testing;
  const std::vector<std::string_view> chosen(arguments + 1, arguments + count);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(kFunctions, name, &Function::name) == 0) {
      std::fprintf(stderr, "There is no function '%s'.\n", std::string(name).c_str());
      return 2;
    }
  }
  const FunctionLoops loops = available_loops().front();
  bool all_hold = true;
  std::puts("| Function | Bound | Worst error | At |\n| --- | --- | --- | --- |");
  for (size_t i = 0; i < std::size(kFunctions); ++i) {
    const Function& function = kFunctions[i];
    if (!chosen.empty() && std::ranges::count(chosen, function.name) == 0) continue;
    const Worst worst = sweep(function, loops.unary[i]);
    std::printf("| %s | %g | %.3f | %.9g |\n", function.name, function.bound, worst.error,
                worst.input);
    std::fflush(stdout);
    all_hold = all_hold && worst.error <= function.bound;
  }
  return all_hold ? 0 : 1;
}
