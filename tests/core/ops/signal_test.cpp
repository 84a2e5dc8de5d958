#include <cmath>
#include <complex>
#include <numbers>

#include "ops/arguments.h"
#include "ops/tensors.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

TEST(Dft, MatchesItsDefinitionAtAnyLength) {
  for (const int64_t length : {1, 2, 3, 8, 12, 31, 37, 74, 77, 400}) {
    const Tensor x = noise({1, length, 2}, length);
    const Tensor single = run_node("y = DFT (a)", {x});
    const Tensor twice = run_node("t = Cast <to = 11> (a) y = DFT (t)", {x});
    const Tensor back = run_node("y = DFT <inverse = 1> (a)", {twice});
    for (int64_t k = 0; k < length; ++k) {
      std::complex<double> sum;
      for (int64_t n = 0; n < length; ++n) {
        const double turns = static_cast<double>(k * n % length) / static_cast<double>(length);
        sum += std::complex(real_at(x, 2 * n), real_at(x, 2 * n + 1)) *
               std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      for (const int64_t i : {2 * k, 2 * k + 1}) {
        const double exact = i == 2 * k ? sum.real() : sum.imag();
        ASSERT_NEAR(real_at(single, i), exact, 1e-6 * std::sqrt(length)) << length;
        ASSERT_NEAR(real_at(twice, i), exact, 1e-14 * std::sqrt(length)) << length;
        ASSERT_NEAR(real_at(back, i), real_at(x, i), 1e-14) << length;
      }
    }
  }
}

// A quadratic method would take minutes.
TEST(Dft, TransformsALongPrimeLength) {
  constexpr int64_t kLength = 100003;
  const Tensor y = run_node("y = DFT (a, b)",
                            {tensor<double>({1, 2, 1}, {0, 1}), tensor<int64_t>({}, {kLength})});
  for (int64_t k = 0; k < kLength; k += 997) {
    ASSERT_NEAR(real_at(y, 2 * k),
                std::cos(2 * std::numbers::pi * static_cast<double>(k) / kLength), 1e-13);
  }
}

TEST(Signal, ChecksItsOperands) {
  const auto number = [](int64_t value) { return tensor<int64_t>({}, {value}); };
  const auto hertz = [](float value) { return tensor<float>({}, {value}); };
  const Tensor x = counting({1, 4, 1});
  expect_refused("y = DFT (a, b)", {x, number(0)}, kInvalidArgument, "dft_length");
  expect_refused("y = DFT (a)", {counting({1, 4, 3})}, kShapeMismatch, "1 or 2");
  expect_refused("y = STFT (a, b)", {x, number(0)}, kInvalidArgument, "frame_step");
  expect_refused("y = STFT (a, b, c)", {x, number(1), counting({5})}, kShapeMismatch, "5 samples");
  expect_refused("y = HannWindow (a)", {number(-1)}, kInvalidArgument, "size");
  expect_refused("y = MelWeightMatrix (a, b, c, d, e)",
                 {number(8), number(16), number(8000), hertz(0), hertz(9000)}, kInvalidArgument,
                 "9000");
  expect_gives("y = HannWindow <periodic = 0> (a)", {number(5)}, floats({0, 0.5, 1, 0.5, 0}));
}

}  // namespace

}  // namespace isonnx::testing
