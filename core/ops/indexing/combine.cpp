#include "ops/indexing/combine.h"

#include <algorithm>
#include <span>
#include <type_traits>

#include "ops/shape/regions.h"
#include "ops/tensor_work.h"
#include "simd/simd.h"

namespace isonnx {
namespace {

using RunCombiner = void (*)(Combination combination, void* target, const void* update,
                             int64_t count);

template <typename T>
T combined(Combination combination, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    const auto left = static_cast<uint64_t>(a);
    const auto right = static_cast<uint64_t>(b);
    if (combination == Combination::kAdd) return static_cast<T>(left + right);
    if (combination == Combination::kMultiply) return static_cast<T>(left * right);
    return combination == Combination::kMax ? std::max(a, b) : std::min(a, b);
  } else {
    if (combination == Combination::kAdd) return a + b;
    if (combination == Combination::kMultiply) return a * b;
    return combination == Combination::kMax ? simd::maximum(a, b) : simd::minimum(a, b);
  }
}

template <typename T>
void combine_reals(Combination combination, void* target, const void* update, int64_t count) {
  auto* a = static_cast<T*>(target);
  const auto* b = static_cast<const T*>(update);
  for (int64_t i = 0; i < count; ++i) a[i] = combined(combination, a[i], b[i]);
}

template <typename T>
void combine_complex(Combination combination, void* target, const void* update, int64_t count) {
  if (combination == Combination::kAdd) {
    combine_reals<T>(combination, target, update, 2 * count);
    return;
  }
  auto* a = static_cast<T*>(target);
  const auto* b = static_cast<const T*>(update);
  for (; count > 0; --count, a += 2, b += 2) {
    const T real = a[0] * b[0] - a[1] * b[1];
    a[1] = a[0] * b[1] + a[1] * b[0];
    a[0] = real;
  }
}

RunCombiner combiner_for(ElementType type) {
  using enum ElementType;
  switch (type) {
    case kFloat32: return combine_reals<float>;
    case kFloat64: return combine_reals<double>;
    case kInt64: return combine_reals<int64_t>;
    case kUint64: return combine_reals<uint64_t>;
    case kComplex64: return combine_complex<float>;
    default: return combine_complex<double>;
  }
}

template <typename Visit>
void for_each_run(AxisSplit split, std::span<const int64_t> positions, const Visit& visit) {
  int64_t from = 0;
  Pace pace;
  const int64_t at_once = std::max<int64_t>(kStepsAtOnce / (split.inner + 3), 1);
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::span<const int64_t> rest = positions; !rest.empty();) {
      const auto count = static_cast<size_t>(std::min<int64_t>(std::ssize(rest), at_once));
      pace(static_cast<int64_t>(count) * (split.inner + 3));
      for (const int64_t position : std::exchange(rest, rest.subspan(count)).first(count)) {
        if (position >= 0) visit((outer * split.length + position) * split.inner, from);
        from += split.inner;
      }
    }
  }
}

// Single elements of the usual size, for which a call each would cost more than the work.
bool combine_words(Combination combination, Tensor& target, const AxisSplit& split,
                   std::span<const int64_t> positions, const Tensor& updates) {
  if (split.inner != 1) return false;
  if (combination == Combination::kReplace && size_of(target.type()) == 4) {
    for_each_run(split, positions,
                 [y = target.data<uint32_t>(), x = updates.data<uint32_t>()](
                     int64_t to, int64_t from) { y[to] = x[from]; });
    return true;
  }
  if (combination != Combination::kAdd || target.type() != ElementType::kFloat32) return false;
  for_each_run(split, positions,
               [y = target.data<float>(), x = updates.data<float>()](int64_t to, int64_t from) {
                 y[to] += x[from];
               });
  return true;
}

}  // namespace

void combine_into(Context& context, Combination combination, Tensor& target, const AxisSplit& split,
                  const Tensor& positions, const Tensor& updates) {
  if (updates.size() == 0 ||
      combine_words(combination, target, split, positions.values<int64_t>(), updates))
    return;
  if (combination == Combination::kReplace) {
    for_each_run(split, positions.values<int64_t>(), [&](int64_t to, int64_t from) {
      copy_elements(updates, from, target, to, split.inner);
    });
    return;
  }
  const ElementType given = target.type();
  if (given == ElementType::kString || (is_complex(given) && combination >= Combination::kMax)) {
    fail(ErrorCode::kInvalidArgument, "this reduction is not defined for ", given);
  }
  const ElementType type = is_complex(given) ? given : compute_type_of(given);
  Tensor totals = converted(context, target, type);
  const Tensor terms = converted(context, updates, type);
  const RunCombiner combine = combiner_for(type);
  const auto width = static_cast<int64_t>(size_of(type));
  for_each_run(split, positions.values<int64_t>(), [&](int64_t to, int64_t from) {
    combine(combination, totals.data<char>() + to * width, terms.data<char>() + from * width,
            split.inner);
  });
  if (type != given) convert_into(context.kernels(), totals, target);
}

}  // namespace isonnx
