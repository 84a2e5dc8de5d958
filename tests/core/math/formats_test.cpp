#include "math/formats.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "math/functions.h"

namespace isonnx {
namespace {

using math::convert;
using Rounding = NarrowingRule::Rounding;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A format as its specification describes it.
template <class Format, int kBits, int kMantissaBits, int kBias, int kLargestCode>
struct Described {
  using Type = Format;
  static constexpr int kSign = 1 << (kBits - 1);
  static constexpr int kLargest = kLargestCode;

  static Format from_code(int code) { return {static_cast<decltype(Format::bits)>(code)}; }
  static double value(int code) {
    const int exponent = code >> kMantissaBits;
    const int mantissa = code % (1 << kMantissaBits) + (exponent ? 1 << kMantissaBits : 0);
    return std::ldexp(mantissa, std::max(exponent, 1) - kBias - kMantissaBits);
  }
};

template <class>
class EveryCode : public testing::Test {};
using Formats =
    testing::Types<Described<Float16, 16, 10, 15, 0x7bff>, Described<BFloat16, 16, 7, 127, 0x7f7f>,
                   Described<Float8E4M3FN, 8, 3, 7, 0x7e>, Described<Float8E4M3FNUZ, 8, 3, 8, 0x7f>,
                   Described<Float8E5M2, 8, 2, 15, 0x7b>, Described<Float8E5M2FNUZ, 8, 2, 16, 0x7f>,
                   Described<Float4E2M1, 4, 1, 1, 0x7>>;
TYPED_TEST_SUITE(EveryCode, Formats);

TYPED_TEST(EveryCode, WidensExactlyAndComesBack) {
  using Format = typename TypeParam::Type;
  for (int code = 0; code <= TypeParam::kLargest; ++code) {
    const double value = TypeParam::value(code);
    ASSERT_EQ(convert<double>(TypeParam::from_code(code)), value);
    ASSERT_EQ(convert<Format>(value).bits, code);
    if (code == 0) continue;
    ASSERT_EQ(convert<double>(TypeParam::from_code(code | TypeParam::kSign)), -value);
    ASSERT_EQ(convert<Format>(-value).bits, code | TypeParam::kSign);
  }
  for (int code = TypeParam::kLargest + 1; code < TypeParam::kSign; ++code) {
    ASSERT_FALSE(std::isfinite(convert<float>(TypeParam::from_code(code))));
  }
}

TYPED_TEST(EveryCode, RoundsOnceAroundEveryMidpoint) {
  using Format = typename TypeParam::Type;
  for (int code = 0; code < TypeParam::kLargest; ++code) {
    const double midpoint = (TypeParam::value(code) + TypeParam::value(code + 1)) / 2;
    ASSERT_EQ(convert<Format>(midpoint).bits, code + code % 2);
    ASSERT_EQ(convert<Format>(std::nextafter(midpoint, 0.0)).bits, code);
    ASSERT_EQ(convert<Format>(std::nextafter(midpoint, kInfinity)).bits, code + 1);
    if (midpoint < 4 || midpoint >= 0x1p63 || midpoint != std::floor(midpoint)) continue;
    const auto whole = static_cast<int64_t>(midpoint);
    ASSERT_EQ(convert<Format>(whole - 1).bits, code);
    ASSERT_EQ(convert<Format>(static_cast<uint64_t>(whole + 1)).bits, code + 1);
    ASSERT_EQ(convert<Format>(1 - whole).bits, code | TypeParam::kSign);
    ASSERT_EQ(convert<Format>(-1 - whole).bits, (code + 1) | TypeParam::kSign);
  }
}

TEST(Formats, SixteenBitTypesOverflowToInfinity) {
  EXPECT_EQ(convert<Float16>(65519.99).bits, 0x7bff);
  EXPECT_EQ(convert<Float16>(65520).bits, 0x7c00);
  EXPECT_EQ(convert<Float16>(-1e300).bits, 0xfc00);
  EXPECT_EQ(convert<BFloat16>(1e300).bits, 0x7f80);
  EXPECT_EQ(convert<BFloat16>(-1e-300).bits, 0x8000);
  EXPECT_EQ(convert<Float16>(-NAN).bits, 0x7e00);
  EXPECT_EQ(convert<BFloat16>(simd::from_bits(0x7f800001)).bits, 0x7fc0);
  EXPECT_EQ(convert<double>(Float16{0xfc00}), -kInfinity);
}

TEST(Formats, RoundingToFloat16InPlaceIsNarrowingAndWidening) {
  // All bits that float16 keeps, and the next one, with what breaks or keeps a tie after it.
  for (uint32_t high = 0; high < 1U << 20; ++high) {
    for (const uint32_t low : {0U, 1U, 0xfffU}) {
      const auto x = std::bit_cast<float>(high << 12 | low);
      const auto expected = convert<float>(convert<Float16>(x));
      const float actual = math::round_to_float16(x);
      if (std::isnan(expected) && std::isnan(actual)) continue;
      ASSERT_EQ(std::bit_cast<uint32_t>(actual), std::bit_cast<uint32_t>(expected)) << x;
    }
  }
}

TEST(Formats, Float8SaturatesOnRequest) {
  constexpr NarrowingRule kOverflow{.saturate = false};
  EXPECT_EQ(convert<Float8E4M3FN>(-kInfinity).bits, 0xfe);
  EXPECT_EQ(convert<Float8E4M3FN>(464, kOverflow).bits, 0x7e);
  EXPECT_EQ(convert<Float8E4M3FN>(-465, kOverflow).bits, 0x7f);
  EXPECT_EQ(convert<Float8E5M2>(1e6).bits, 0x7b);
  EXPECT_EQ(convert<Float8E5M2>(-1e6, kOverflow).bits, 0xfc);
  EXPECT_EQ(convert<double>(Float8E5M2{0xfc}), -kInfinity);
  EXPECT_EQ(convert<Float8E5M2FNUZ>(kInfinity).bits, 0x7f);
  EXPECT_EQ(convert<Float8E5M2FNUZ>(kInfinity, {.saturate_fnuz_infinity = false}).bits, 0x80);
  EXPECT_EQ(convert<Float8E4M3FNUZ>(1e6, kOverflow).bits, 0x80);
  EXPECT_EQ(convert<Float8E4M3FNUZ>(-1e-9).bits, 0);
  EXPECT_TRUE(std::isnan(convert<float>(Float8E4M3FNUZ{0x80})));
  EXPECT_EQ(convert<Float4E2M1>(-kInfinity, kOverflow).bits, 0xf);
}

TEST(Formats, E8M0FollowsItsRounding) {
  const auto code_of = [](double x, Rounding mode) {
    return convert<Float8E8M0>(x, {.saturate = false, .rounding = mode}).bits;
  };
  for (int code = 0; code < 0xfe; ++code) {
    const double value = std::ldexp(1.0, code - 127);
    ASSERT_EQ(convert<double>(Float8E8M0{static_cast<uint8_t>(code)}), value);
    ASSERT_EQ(code_of(value, Rounding::kUp), code);
    ASSERT_EQ(code_of(std::nextafter(value, kInfinity), Rounding::kUp), code + 1);
    ASSERT_EQ(code_of(std::nextafter(2 * value, 0.0), Rounding::kDown), code);
    ASSERT_EQ(code_of(std::nextafter(1.5 * value, 0.0), Rounding::kNearest), code);
    ASSERT_EQ(code_of(1.5 * value, Rounding::kNearest), code + 1);
  }
  EXPECT_EQ(code_of(0, Rounding::kNearest), 0xff);
  EXPECT_EQ(code_of(kInfinity, Rounding::kNearest), 0xff);
  EXPECT_EQ(convert<Float8E8M0>(0).bits, 0);
  EXPECT_EQ(convert<Float8E8M0>(kInfinity).bits, 0xfe);
}

TEST(Formats, FloatToIntegerTruncatesAndSaturates) {
  EXPECT_EQ(convert<int8_t>(-1.9f), -1);
  EXPECT_EQ(convert<int8_t>(127.9f), 127);
  EXPECT_EQ(convert<int8_t>(-300.0), -128);
  EXPECT_EQ(convert<uint8_t>(-0.5f), 0);
  EXPECT_EQ(convert<int32_t>(0x1p31f), INT32_MAX);
  EXPECT_EQ(convert<int64_t>(-kInfinity), INT64_MIN);
  EXPECT_EQ(convert<uint64_t>(0x1p63), uint64_t{1} << 63);
  EXPECT_EQ(convert<uint64_t>(0x1p64f), UINT64_MAX);
  EXPECT_EQ(convert<int32_t>(NAN), 0);
  EXPECT_TRUE(convert<bool>(NAN));
  EXPECT_FALSE(convert<bool>(Float16{0x8000}));
}

TEST(Formats, NarrowIntegersKeepTheLowBits) {
  EXPECT_EQ(convert<int8_t>(int16_t{200}), -56);
  EXPECT_EQ(convert<Int4>(-9.5f).value, 7);
  EXPECT_EQ(convert<Int4>(UInt4{15}).value, -1);
  EXPECT_EQ(convert<UInt4>(-9.0).value, 7);
  EXPECT_EQ(convert<Int2>(2).value, -2);
  EXPECT_EQ(convert<UInt2>(true).value, 1);
  EXPECT_EQ(convert<Int4>(NAN).value, 0);
  EXPECT_EQ(convert<Float16>(Int4{-2}).bits, 0xc000);
}

}  // namespace
}  // namespace isonnx
