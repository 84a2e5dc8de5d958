#include "math/functions.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "math/available_loops.h"

namespace isonnx::testing {
namespace {

struct Unary {
  const char* name;
  double bound;
  float (*single)(float);
  double (*twice)(double);
  long double (*exact)(long double);
};

#define ROW(name, bound, definition)                                                            \
  {#name, bound, [](float x) { return math::name(x); }, [](double x) { return math::name(x); }, \
   [](long double x) -> long double { return definition; }},
const Unary kUnary[] = {ISONNX_UNARY_FUNCTIONS(ROW)};

// The oracle is slow in WebAssembly, where long double is emulated.
constexpr size_t kSamples = sizeof(void*) == 4 ? 1 << 12 : 1 << 16;

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T value :
       {T{0}, Limits::denorm_min(), Limits::min(), T{0.25}, T{0.5}, 1 - Limits::epsilon() / 2, T{1},
        1 + Limits::epsilon(), T{1.5}, T{2}, T{3}, T{4}, 1 / Limits::epsilon() + 1, Limits::max(),
        Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

// Any bits, everyday sizes, and the neighbours of 1, of overflow and of multiples of pi / 2.
template <class T>
std::vector<T> sample(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto fraction = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const double overflow = std::log(std::numeric_limits<T>::max());
  std::vector<T> values = special_values<T>();
  while (values.size() < kSamples) {
    const double choices[] = {std::bit_cast<T>(static_cast<decltype(simd::to_bits(T()))>(random())),
                              fraction(),
                              4 * fraction(),
                              50 * fraction(),
                              std::ldexp(fraction(), below(90) - 60),
                              1 + std::ldexp(fraction() - 0.5, -below(50)),
                              overflow + std::ldexp(fraction() - 0.5, below(8)),
                              below(1 << below(25)) * M_PI_2};
    for (const double value : choices) values.push_back(static_cast<T>(below(2) ? value : -value));
  }
  return values;
}

template <class T>
struct Operands {
  std::vector<T> x;
  std::vector<T> y;
};

// All pairs of special values, and pairs whose powers spread over the whole range.
template <class T>
Operands<T> power_operands() {
  Operands<T> operands = {sample<T>(1), sample<T>(2)};
  std::mt19937_64 random(3);
  for (size_t i = 0; i < kSamples; ++i) {
    const double share = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
    const double y =
        1.2 * share * std::numeric_limits<T>::max_exponent / std::log2(std::abs(operands.x[i]));
    if (random() % 4 != 0) operands.y[i] = static_cast<T>(random() % 2 ? y : std::round(y));
  }
  for (const T x : special_values<T>()) {
    for (const T y : special_values<T>()) {
      operands.x.push_back(x);
      operands.y.push_back(y);
    }
  }
  return operands;
}

template <class T>
bool same(T a, T b) {
  return simd::to_bits(a) == simd::to_bits(b) || (std::isnan(a) && std::isnan(b));
}

template <class T>
void expect_within(const Unary& function, T (*compute)(T), double bound) {
  for (const T x : sample<T>(1)) {
    const long double exact = function.exact(x);
    const bool is_exact = exact == 0 || std::isinf(exact);
    ASSERT_LE(ulp_error(compute(x), exact), is_exact ? 0 : bound)
        << function.name << " of " << std::hexfloat << x;
  }
}

TEST(Functions, StayWithinTheirBounds) {
  for (const Unary& function : kUnary) {
    expect_within(function, function.single, function.bound);
    expect_within(function, function.twice, 2);
  }
}

template <class T>
void expect_good_powers() {
  const auto [x, y] = power_operands<T>();
  for (size_t i = 0; i < x.size(); ++i) {
    const long double exact = std::pow(static_cast<long double>(x[i]), y[i]);
    ASSERT_LE(ulp_error(math::pow(x[i], y[i]), exact), 2)
        << std::hexfloat << x[i] << " to the " << y[i];
  }
  for (int base = 2; base <= 4096; ++base) {
    int64_t power = base;
    for (int exponent = 1; power <= 1 << 24; ++exponent, power *= base) {
      ASSERT_EQ(math::pow(static_cast<T>(base), static_cast<T>(exponent)), static_cast<T>(power));
    }
  }
}

TEST(Functions, PowIsCloseAndExactForWholePowers) {
  expect_good_powers<float>();
  expect_good_powers<double>();
}

TEST(Functions, SaturateExactly) {
  EXPECT_EQ(math::exp(0.0f), 1);
  EXPECT_EQ(math::expm1(-INFINITY), -1);
  EXPECT_EQ(math::sigmoid(0.0f), 0.5f);
  for (const float x : {20.0f, 1e30f, INFINITY}) {
    EXPECT_EQ(math::sigmoid(x), 1);
    EXPECT_EQ(math::tanh(-x), -1);
    EXPECT_EQ(math::erf(x), 1);
    EXPECT_EQ(math::softplus(x), x);
    EXPECT_EQ(math::sigmoid(2.0 * x), 1);
    EXPECT_EQ(math::tanh(-2.0 * x), -1);
    EXPECT_EQ(math::erf(2.0 * x), 1);
  }
}

TEST(Functions, KeepANanWhateverItsPayload) {
  for (const Unary& function : kUnary) {
    for (int32_t payload = 0; payload < 512; ++payload) {
      ASSERT_TRUE(std::isnan(function.single(simd::from_bits(~payload)))) << function.name;
      ASSERT_TRUE(std::isnan(function.single(simd::from_bits(INT32_MAX - payload))))
          << function.name;
      ASSERT_TRUE(std::isnan(function.twice(simd::from_bits(~int64_t{payload} * 4))))
          << function.name;
    }
  }
}

// A new digest means new output bits for users' models.
TEST(Functions, HaveTheSameBitsOnEveryTarget) {
  uint64_t digest = 0;
  const auto add = [&](double result) {
    const auto bits = std::isnan(result) ? 1 : std::bit_cast<uint64_t>(result);
    digest = (std::rotl(digest, 23) ^ bits) * 0x9e3779b97f4a7c15;
  };
  std::mt19937_64 random(5);
  for (int i = 0; i < 20000; ++i) {
    const uint64_t bits = random();
    const double everyday = std::ldexp(static_cast<int32_t>(bits), -24 - i % 12);
    const double x = i % 5 == 0 ? std::bit_cast<double>(bits) : everyday / 3;
    const float single =
        i % 5 == 0 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : static_cast<float>(x);
    for (const Unary& function : kUnary) {
      add(function.single(single));
      add(function.twice(x));
    }
    add(math::pow(std::abs(single), static_cast<float>(everyday)));
    add(math::pow(std::abs(x), everyday));
  }
  EXPECT_EQ(digest, 10680117709221449596U);
}

TEST(Functions, ReduceTheDoubleThatIsNearestToAQuarterTurn) {
  const double x = std::ldexp(6381956970095103.0, 797);
  EXPECT_LE(ulp_error(math::cos(x), std::cos(static_cast<long double>(x))), 1);
}

TEST(Functions, ExpOfNonpositiveNumbersHasTheBitsOfExp) {
  for (const float x : sample<float>(4))
    ASSERT_TRUE(same(math::exp_nonpositive(-std::abs(x)), math::exp(-std::abs(x)))) << x;
  for (const double x : sample<double>(4))
    ASSERT_TRUE(same(math::exp_nonpositive(-std::abs(x)), math::exp(-std::abs(x)))) << x;
}

TEST(Functions, ModTakesTheDivisorsSign) {
  EXPECT_EQ(math::mod(-7.5f, 2.0f), 0.5f);
  EXPECT_EQ(math::mod(7.5, -2.0), -0.5);
  EXPECT_EQ(math::mod(0x1p100f, 3.0f), 1);
  EXPECT_TRUE(same(math::mod(4.0, -2.0), -0.0));
  EXPECT_TRUE(std::isnan(math::mod(1.0f, 0.0f)));
  const auto [x, y] = power_operands<double>();
  for (size_t i = 0; i < x.size(); ++i) {
    ASSERT_TRUE(same(math::fmod(x[i], y[i]), std::fmod(x[i], y[i]))) << x[i] << ", " << y[i];
  }
}

template <class Scalar>
void expect_same_bits(const char* name, Loop loop, const Operands<float>& operands, Scalar scalar) {
  const auto& [x, y] = operands;
  std::vector<float> results(x.size());
  loop(x.data(), y.data(), results.data(), x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    ASSERT_TRUE(same(results[i], scalar(x[i], y[i]))) << name << " of " << x[i] << ", " << y[i];
  }
}

TEST(Functions, HaveTheSameBitsOnEveryInstructionSet) {
  const Operands<float> operands = power_operands<float>();
  for (const FunctionLoops& loops : available_loops()) {
    for (size_t i = 0; i < std::size(kUnary); ++i) {
      expect_same_bits(kUnary[i].name, loops.unary[i], operands,
                       [i](float x, float) { return kUnary[i].single(x); });
    }
    expect_same_bits("pow", loops.pow, operands, [](float x, float y) { return math::pow(x, y); });
    expect_same_bits("mod", loops.mod, operands, [](float x, float y) { return math::mod(x, y); });
    expect_same_bits("exp", loops.exp_nonpositive, operands,
                     [](float x, float) { return math::exp(-std::abs(x)); });
    expect_same_bits("float16", loops.round_to_float16, operands, [](float x, float) {
      return static_cast<float>(math::round_to_float16(double{x}));
    });
    expect_same_bits("bfloat16", loops.round_to_bfloat16, operands, [](float x, float) {
      return static_cast<float>(math::round_to_bfloat16(double{x}));
    });
  }
}

}  // namespace
}  // namespace isonnx::testing
