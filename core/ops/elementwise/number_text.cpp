#include "ops/elementwise/number_text.h"
#include "base/texts.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>

#include "math/formats.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

bool is_small_float(ElementType type) { return is_float(type) && bits_of(type) < 32; }

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

template <typename Real>
Real parse_real(std::string_view text) {
  const std::string_view number = without_plus(text);
  const char* const end = number.data() + number.size();
  Real value = 0;
  // Beyond the type's range, the value is the correctly rounded zero or infinity.
  const auto [stop, error] = fast_float::from_chars(number.data(), end, value);
  const std::string_view rest(stop, end);
  if (error == std::errc::invalid_argument || !(rest.empty() || rest == "f" || rest == "F")) {
    fail(ErrorCode::kInvalidArgument, "cannot read '", text, "' as a number");
  }
  return value;
}

// Whole numbers keep all their bits. Others are truncated, as from a float64.
int64_t parse_integer(std::string_view text, ElementType type) {
  const std::string_view number = without_plus(text);
  const char* const end = number.data() + number.size();
  const auto reads_as = [&](auto& value) {
    const auto [stop, error] = std::from_chars(number.data(), end, value);
    return error == std::errc() && stop == end;
  };
  if (int64_t value = 0; reads_as(value)) return value;
  if (type != ElementType::kUint64) return math::convert<int64_t>(parse_real<double>(text));
  uint64_t value = 0;
  if (!reads_as(value)) value = math::convert<uint64_t>(parse_real<double>(text));
  return static_cast<int64_t>(value);
}

template <typename... Format>
std::string printed(auto value, Format... format) {
  char buffer[160];
  return {buffer, std::to_chars(buffer, std::end(buffer), value, format...).ptr};
}

std::string significant_digits(std::string_view text) {
  std::string digits;
  for (const char letter : text.substr(0, text.find_first_of("eE"))) {
    if (letter >= (digits.empty() ? '1' : '0') && letter <= '9') digits += letter;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

// A float64 that rounds to a small float type as the text does. The nearest one may be a tie of
// that type when the text is not; it then moves one step toward the text.
double parse_for_second_rounding(std::string_view text) {
  const auto value = parse_real<double>(text);
  if (value == 0 || !std::isfinite(value) || static_cast<float>(value) != value) return value;
  // No float32 has more significant digits than this.
  const std::string exact = significant_digits(printed(value, std::chars_format::scientific, 112));
  const std::string given = significant_digits(text);
  if (given == exact) return value;
  const bool is_below = given < exact || (given[0] == '9' && exact == "1");
  return std::bit_cast<double>(std::bit_cast<int64_t>(value) + (is_below ? -1 : 1));
}

void narrow_into(Kernels& kernels, const Tensor& source, NarrowingRule rule, Tensor& target) {
  Program cast;
  cast.type = source.type();
  cast.narrowing = rule;
  run_program(kernels, cast, {&source}, target);
}

// Between these, numpy and ONNX Runtime write a number without an exponent.
template <typename Real>
bool is_plain(Real value) {
  return std::abs(value) >= static_cast<Real>(1e-4) && std::abs(value) < static_cast<Real>(1e8);
}

template <typename Real>
std::string print_real(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  return is_plain(value) ? printed(value, std::chars_format::fixed) : printed(value);
}

// Tries more and more digits, until the text reads back as `element`.
std::string print_small_float(Kernels& kernels, float value, const Tensor& element) {
  const bool is_whole = is_plain(value) && std::trunc(value) == value;
  if (is_whole || value == 0 || !std::isfinite(value)) return print_real(value);
  Tensor wide(ElementType::kFloat64, {});
  Tensor narrow(element.type(), {});
  for (int digits = 0; digits < 8; ++digits) {
    const std::string text = printed(double{value}, std::chars_format::scientific, digits);
    *wide.data<double>() = parse_for_second_rounding(text);
    narrow_into(kernels, wide, {}, narrow);
    // A short text that reads back only because it saturates would mislead.
    const bool is_close = std::abs(*wide.data<double>() - value) <= std::abs(value) / 8;
    if (is_close && std::memcmp(narrow.data(), element.data(), narrow.byte_size()) == 0) {
      return print_real(parse_real<double>(text));
    }
  }
  return print_real(double{value});
}

}  // namespace

void parse_numbers(Context& context, const Tensor& strings, NarrowingRule rule, Tensor& numbers) {
  using enum ElementType;
  const ElementType type = numbers.type();
  Tensor parsed = context.host_scratch(is_integer(type) ? kInt64 : kFloat64, strings.shape());
  Pace pace;
  for (int64_t i = 0; i < strings.size(); ++i) {
    const std::string& text = strings.data<std::string>()[i];
    pace(32 + std::ssize(text));
    if (is_integer(type)) {
      parsed.data<int64_t>()[i] = parse_integer(text, type);
    } else if (is_small_float(type)) {
      parsed.data<double>()[i] = parse_for_second_rounding(text);
    } else {
      parsed.data<double>()[i] =
          type == kFloat32 ? parse_real<float>(text) : parse_real<double>(text);
    }
  }
  narrow_into(context.kernels(), parsed, rule, numbers);
}

void print_numbers(Context& context, const Tensor& numbers, Tensor& strings) {
  using enum ElementType;
  const Tensor wide = converted(context, numbers, compute_type_of(numbers.type()));
  Pace pace;
  for (int64_t i = 0; i < numbers.size(); ++i) {
    pace(64);
    std::string& text = strings.data<std::string>()[i];
    if (is_small_float(numbers.type())) {
      text = print_small_float(context.kernels(), wide.data<float>()[i], numbers.part(i, {}));
    } else if (wide.type() == kFloat32) {
      text = print_real(wide.data<float>()[i]);
    } else if (wide.type() == kFloat64) {
      text = print_real(wide.data<double>()[i]);
    } else {
      text = wide.type() == kInt64 ? printed(wide.data<int64_t>()[i])
                                   : printed(wide.data<uint64_t>()[i]);
    }
    Texts::make_room(text.size());
  }
}

}  // namespace isonnx
