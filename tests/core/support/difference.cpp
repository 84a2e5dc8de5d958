// Compares outputs with expected ones. It decodes floats itself, so as not to rely on what it
// tests.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <map>

#include "base/fail.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double decode_narrow(uint64_t bits, int exponent_bits, int fraction_bits, bool has_infinities) {
  const int top = (1 << exponent_bits) - 1;
  const int one = 1 << fraction_bits;
  const double sign = bits >> (exponent_bits + fraction_bits) ? -1 : 1;
  const int exponent = static_cast<int>(bits >> fraction_bits) & top;
  const int fraction = static_cast<int>(bits) % one;
  if (exponent == top && has_infinities) return fraction ? kNaN : sign * kInfinity;
  if (exponent == top && fraction == one - 1) return kNaN;
  const int significand = exponent ? one + fraction : 2 * fraction;
  return sign * std::ldexp(significand, exponent - top / 2 - fraction_bits);
}

// A tensor's numbers, where a complex element counts as two.
class Numbers {
 public:
  explicit Numbers(const Tensor& tensor) : tensor_(tensor), type_(tensor.type()) {
    if (type_ == kComplex64) type_ = kFloat32;
    if (type_ == kComplex128) type_ = kFloat64;
  }

  size_t size() const { return tensor_.byte_size() / size_of(type_); }

  uint64_t bits(size_t index) const {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor_.data<char>() + index * size_of(type_), size_of(type_));
    return bits;
  }

  // Nothing for integers, and for the formats with one NaN at most, which must match in bits.
  std::optional<double> real(size_t index) const {
    switch (type_) {
      case kFloat64: return std::bit_cast<double>(bits(index));
      case kFloat32: return std::bit_cast<float>(static_cast<uint32_t>(bits(index)));
      case kFloat16: return decode_narrow(bits(index), 5, 10, true);
      case kBFloat16: return decode_narrow(bits(index), 8, 7, true);
      case kFloat8E5M2: return decode_narrow(bits(index), 5, 2, true);
      case kFloat8E4M3FN: return decode_narrow(bits(index), 4, 3, false);
      default: return std::nullopt;
    }
  }

  double peak() const {
    double peak = 0;
    for (size_t i = 0; i < size(); ++i) {
      const double magnitude = std::abs(real(i).value_or(0));
      if (std::isfinite(magnitude)) peak = std::max(peak, magnitude);
    }
    return peak;
  }

  std::string text(size_t index) const {
    if (const std::optional<double> value = real(index)) {
      char digits[32];
      std::snprintf(digits, sizeof digits, "%.*g", type_ == kFloat64 ? 17 : 9, *value);
      return digits;
    }
    if (!is_signed_integer(type_)) return text_of(bits(index));
    const size_t spare = 64 - 8 * size_of(type_);
    return text_of(static_cast<int64_t>(bits(index) << spare) >> spare);
  }

 private:
  const Tensor& tensor_;
  ElementType type_;
};

std::string number_difference(const Numbers& actual, const Numbers& expected,
                              const Tolerance& tolerance) {
  const double floor = tolerance.atol + tolerance.peak_rtol * expected.peak();
  const auto agrees = [&](size_t i) {
    const uint64_t low = std::min(actual.bits(i), expected.bits(i));
    const uint64_t high = std::max(actual.bits(i), expected.bits(i));
    if (low == high) return true;
    const std::optional<double> got = actual.real(i);
    const std::optional<double> want = expected.real(i);
    if (!got || !want) return false;
    if (!std::isfinite(*got) || !std::isfinite(*want)) return std::isnan(*got) && std::isnan(*want);
    if (tolerance.ulps) return high - low <= *tolerance.ulps;  // Huge when the signs differ.
    return std::abs(*got - *want) <= floor + tolerance.rtol * std::abs(*want);
  };
  size_t first = 0;
  size_t wrong = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!agrees(i) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return {};
  return text_of("[", first, "] is ", actual.text(first), ", expected ", expected.text(first), " (",
                 wrong, " of ", expected.size(), " differ)");
}

std::string tensor_difference(const Tensor& actual, const Tensor& expected,
                              const Tolerance& tolerance) {
  if (actual.type() != expected.type() || actual.shape() != expected.shape()) {
    return text_of(" is ", actual.type(), actual.shape(), ", expected ", expected.type(),
                   expected.shape());
  }
  if (tolerance.shapes_only) return {};
  if (expected.type() != kString) {
    return number_difference(Numbers(actual), Numbers(expected), tolerance);
  }
  const auto got = actual.values<std::string>();
  const auto [wrong, right] = std::ranges::mismatch(got, expected.values<std::string>());
  if (wrong == got.end()) return {};
  return text_of("[", wrong - got.begin(), "] is '", *wrong, "', expected '", *right, "'");
}

std::string key_text(const Tensor& keys, int64_t index) {
  if (keys.type() == kString) return keys.data<std::string>()[index];
  return Numbers(keys).text(static_cast<size_t>(index));
}

// The order of the keys does not matter.
std::string map_difference(const Map& actual, const Map& expected, const Tolerance& tolerance) {
  std::map<std::string, int64_t> places;
  for (int64_t i = 0; i < actual.keys.size(); ++i) places[key_text(actual.keys, i)] = i;
  Tensor aligned = actual.values.clone();
  const size_t width = size_of(aligned.type());
  for (int64_t i = 0; i < std::min(expected.keys.size(), aligned.size()); ++i) {
    const std::string key = key_text(expected.keys, i);
    if (!places.contains(key)) return text_of(" lacks the key ", key);
    std::memcpy(aligned.data<char>() + i * width, actual.values.data<char>() + places[key] * width,
                width);
  }
  return tensor_difference(aligned, expected.values, tolerance);
}

std::string kind_of(const Value& value) {
  if (value.is_sequence()) return text_of("a sequence of ", value.sequence().size());
  if (value.is_map()) return text_of("a map with ", value.map().keys.type(), " keys");
  return value.is_tensor() ? "a tensor" : "nothing";
}

std::string value_difference(const Value& actual, const Value& expected,
                             const Tolerance& tolerance) {
  if (kind_of(actual) != kind_of(expected)) {
    return text_of(" is ", kind_of(actual), ", expected ", kind_of(expected));
  }
  if (expected.is_tensor()) return tensor_difference(actual.tensor(), expected.tensor(), tolerance);
  if (expected.is_map()) return map_difference(actual.map(), expected.map(), tolerance);
  for (size_t i = 0; expected.is_sequence() && i < expected.sequence().size(); ++i) {
    const std::string problem =
        value_difference(actual.sequence()[i], expected.sequence()[i], tolerance);
    if (!problem.empty()) return text_of("[", i, "]", problem);
  }
  return {};
}

}  // namespace

std::string difference(const NamedValues& actual, const NamedValues& expected,
                       const Tolerance& tolerance) {
  for (const auto& [name, value] : expected) {
    const auto found = actual.find(name);
    if (found == actual.end()) return name + " is missing";
    const std::string problem = value_difference(found->second, value, tolerance);
    if (!problem.empty()) return name + problem;
  }
  return {};
}

}  // namespace isonnx::testing
