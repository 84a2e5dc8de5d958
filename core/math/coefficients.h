// Made by tools/fit_polynomials.py. Two errors are those in float32 and in float64.
#pragma once

#include "math/real.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace math::detail {

template <class Real>
struct Constants {
  static constexpr float kLog2E = 1.442695f;
  static constexpr float kLn2 = 0.6931472f;
  static constexpr float kLn2Part0 = 0.69314575f;
  static constexpr float kLn2Part1 = 1.4286068e-06f;
  static constexpr float kSqrtHalf = 0.70710677f;
  static constexpr float kTwoThirdsPart0 = 0.6666667f;
  static constexpr float kTwoThirdsPart1 = -1.9868216e-08f;
  static constexpr float kTwoOverPi = 0.63661975f;
  static constexpr float kHalfPiPart0 = 1.5707964f;
  static constexpr float kHalfPiPart1 = -4.371139e-08f;
  static constexpr float kHalfPiSlice0 = 1.5703125f;
  static constexpr float kHalfPiSlice1 = 0.0004837513f;
  static constexpr float kHalfPiSlice2 = 7.5495336e-08f;
  static constexpr float kHalfPiSlice3 = 2.563283e-12f;
  static constexpr float kHalfPiSlice4 = 6.123234e-17f;
};

template <>
struct Constants<double> {
  static constexpr double kLog2E = 1.4426950408889634;
  static constexpr double kLn2 = 0.6931471805599453;
  static constexpr double kLn2Part0 = 0.6931471805598903;
  static constexpr double kLn2Part1 = 5.497923018708371e-14;
  static constexpr double kSqrtHalf = 0.7071067811865476;
  static constexpr double kTwoThirdsPart0 = 0.6666666666666666;
  static constexpr double kTwoThirdsPart1 = 3.700743415417188e-17;
  static constexpr double kTwoOverPi = 0.6366197723675814;
  static constexpr double kHalfPiPart0 = 1.5707963267948966;
  static constexpr double kHalfPiPart1 = 6.123233995736766e-17;
  static constexpr double kHalfPiSlice0 = 1.5707963267341256;
  static constexpr double kHalfPiSlice1 = 6.077100506303966e-11;
  static constexpr double kHalfPiSlice2 = 2.0222662487111665e-21;
  static constexpr double kHalfPiSlice3 = 8.478427660348229e-32;
  static constexpr double kHalfPiSlice4 = 2.0670321098263988e-43;
};

// 64 bits of 2 / pi. Word 0 is the whole part.
ISONNX_OUTLINE uint64_t two_over_pi_word(int index) {
  static constexpr uint64_t kWords[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
      0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  return kWords[index];
}

// e^r = 1 + r + r^2 p(r), within 2^-28.3 or 2^-57.9.
template <class Real>
ISONNX_INLINE Real exp_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, 0.5000000000000011, 0.1666666666666646, 0.04166666666652852,
                      0.00833333333347278, 0.001388888894381259, 0.00019841269542065338,
                      2.480149302987749e-05, 2.7557561307595275e-06, 2.763025151199019e-07,
                      2.5006548929658998e-08);
  } else {
    return polynomial(x, 0.49999994f, 0.16666521f, 0.041668262f, 0.008368672f, 0.0013820967f);
  }
}

// r coth(r / 2) = 2 + r^2 p(r^2), within 2^-30.8.
template <class Real>
ISONNX_INLINE Real coth_series(Real x) {
  return polynomial(x, 0.16666618f, -0.002766011f);
}

// tanh(x) = x + x^3 p(x^2), within 2^-26.2.
template <class Real>
ISONNX_INLINE Real tanh_series(Real x) {
  return polynomial(x, -0.33333212f, 0.13329625f, -0.05359535f, 0.02019273f, -0.005233587f);
}

// erf(x) = x + x p(x^2), within 2^-25.6 or 2^-56.0.
template <class Real>
ISONNX_INLINE Real erf_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, 0.12837916709551256, -0.37612638903183326, 0.11283791670935348,
                      -0.026866170641527493, 0.005223977591520937, -0.000854832514327526,
                      0.00012055267164568377, -1.4924142040105116e-05, 1.6439220637307175e-06,
                      -1.6138171201272301e-07, 1.3379347846336235e-08, -7.082741428637524e-10);
  } else {
    return polynomial(x, 0.12837915f, -0.3761248f, 0.11281619f, -0.026758654f, 0.0049808524f,
                      -0.00059260783f);
  }
}

// erfc(1 + t) = p(t)^4, within 2^-26.3.
template <class Real>
ISONNX_INLINE Real erfc_root(Real x) {
  return 0.6297695f + x * polynomial(x, -0.4154851f, 0.0043196348f, 0.050832104f, -0.003776385f,
                                     -0.0054408177f, 0.001299981f, 2.9050849e-05f, -2.5649308e-05f);
}

// erfc(x) = e^(-x^2) p(1 / (1 + x) - 1 / 2), within 2^-56.7.
template <class Real>
ISONNX_INLINE Real erfc_factor(Real x) {
  return polynomial(x, 0.427583576155807, 1.0928480591355891, 0.28424886367943414,
                    -0.43786167896306016, 0.09190706926695542, 0.2536450259612586,
                    -0.345149301407427, 0.15483514058247227, 0.17697155485476523,
                    -0.46355726215589227, 0.35531091458632824, -0.45755222273898377,
                    -0.7938301607931508, 1.2513017960738677);
}

// log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2), within 2^-30.2 or 2^-59.5.
template <class Real>
ISONNX_INLINE Real log_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, 0.6666666666666734, 0.3999999999941628, 0.285714287421622,
                      0.22222198587049272, 0.18183563970848748, 0.15314052101719525,
                      0.14795997719497547);
  } else {
    return polynomial(x, 0.66666776f, 0.39977577f, 0.29871053f);
  }
}

// log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 p(s^2), within 2^-36.8 or 2^-66.3.
template <class Real>
ISONNX_INLINE Real log_series_rest(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, 0.4000000000000226, 0.28571428570096963, 0.2222222252038985,
                      0.18181784326007241, 0.15386759242197168, 0.13256772781729767,
                      0.1319675075733756);
  } else {
    return polynomial(x, 0.40000153f, 0.28547093f, 0.23419513f);
  }
}

// log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2), within 2^-27.7.
template <class Real>
ISONNX_INLINE Real wide_log_series(Real x) {
  return polynomial(x, 0.6666641f, 0.40021738f, 0.27998558f, 0.2802711f);
}

// sin(r) = r + r^3 p(r^2), within 2^-27.8 or 2^-57.9.
template <class Real>
ISONNX_INLINE Real sin_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, -0.1666666666666663, 0.008333333333321851, -0.00019841269829372435,
                      2.755731354478792e-06, -2.5050735552901668e-08, 1.5895509503377875e-10);
  } else {
    return polynomial(x, -0.16666654f, 0.008332106f, -0.00019507846f);
  }
}

// cos(r) = 1 - r^2 / 2 + r^4 p(r^2), within 2^-33.0 or 2^-63.8.
template <class Real>
ISONNX_INLINE Real cos_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, 0.04166666666666659, -0.0013888888888872186, 2.4801587288295393e-05,
                      -2.755731401512472e-07, 2.0875678085278688e-09, -1.1357336752251271e-11);
  } else {
    return polynomial(x, 0.041666646f, -0.0013887308f, 2.4432104e-05f);
  }
}

// atan(t) = t + t^3 p(t^2), within 2^-30.4 or 2^-59.4.
template <class Real>
ISONNX_INLINE Real atan_series(Real x) {
  if constexpr (kIsDouble<Real>) {
    return polynomial(x, -0.333333333333332, 0.19999999999953622, -0.1428571428019149,
                      0.11111110782991564, -0.09090897740984749, 0.07692059885842828,
                      -0.06663100120300589, 0.05847860027108447, -0.05039171534610426,
                      0.03806117648257037, -0.017903524805242627);
  } else {
    return polynomial(x, -0.33333316f, 0.19998528f, -0.14244388f, 0.10599121f, -0.060898677f);
  }
}

}  // namespace math::detail
}  // namespace ISONNX_ISA
}  // namespace isonnx
