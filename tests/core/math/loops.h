// The elementary functions of each instruction set, with their oracles and bounds.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

// Name, float32 bound in ulps, and a definition in terms of the C library.
#define ISONNX_UNARY_FUNCTIONS(F)                                                 \
  F(exp, 1, std::exp(x))                                                          \
  F(expm1, 2, std::expm1(x))                                                      \
  F(log, 1, std::log(x))                                                          \
  F(log1p, 2, std::log1p(x))                                                      \
  F(tanh, 2, std::tanh(x))                                                        \
  F(erf, 2, std::erf(x))                                                          \
  F(sigmoid, 4, x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x))) \
  F(softplus, 4, (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))))            \
  F(sin, 2, std::sin(x))                                                          \
  F(cos, 2, std::cos(x))                                                          \
  F(tan, 2, std::tan(x))                                                          \
  F(asin, 2, std::asin(x))                                                        \
  F(acos, 2, std::acos(x))                                                        \
  F(atan, 2, std::atan(x))                                                        \
  F(sinh, 2, std::sinh(x))                                                        \
  F(cosh, 2, std::cosh(x))                                                        \
  F(asinh, 2, std::asinh(x))                                                      \
  F(acosh, 2, x < 1 ? NAN : std::acosh(x))                                        \
  F(atanh, 2, std::atanh(x))

namespace isonnx::testing {

// Lengths are multiples of 16, the most lanes there are.
using Loop = void (*)(const float* x, const float* y, float* result, size_t length);

struct FunctionLoops {
  const Loop* unary;     // In the order of the list above.
  Loop exp_nonpositive;  // Of -|x|.
  Loop pow;
  Loop mod;
  Loop round_to_float16;
  Loop round_to_bfloat16;
};

// How far a result is from the exact value, in units of the last place of T at that value.
template <class T, class Exact>
double ulp_error(T result, Exact exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(result)) {
    return std::isnan(exact) && std::isnan(result) ? 0 : INFINITY;
  }
  if (std::signbit(result) != std::signbit(exact)) return INFINITY;
  // An infinity stands for the power of two that follows the largest number.
  const Exact limit = std::ldexp(Exact{1}, Limits::max_exponent);
  const Exact wanted = std::min(std::abs(exact), limit);
  const Exact got = std::min(Exact{std::abs(result)}, limit);
  const int exponent =
      std::clamp(std::ilogb(wanted), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(got - wanted), Limits::digits - 1 - exponent));
}

}  // namespace isonnx::testing
