#include "cpu/convert.h"

#include <type_traits>

#include "backend/number_types.h"
#include "math/formats.h"

namespace isonnx {
namespace {

// Pairs with a small float type go through one shared function for each such type.
template <class Small, class Wide>
[[gnu::noinline]] Wide widened(Small x) {
  return math::convert<Wide>(x);
}

template <class Small, class Wide>
[[gnu::noinline]] Small narrowed(Wide x, NarrowingRule rule) {
  return math::convert<Small>(x, rule);
}

template <class T>
concept IsSmallFloat = requires(T x) { x.bits; };

template <class To, class From>
void convert_range(const void* source, void* target, size_t first, size_t end, NarrowingRule rule) {
#ifdef __clang__
#pragma clang loop unroll(disable) interleave(disable) vectorize(disable)
#endif
  for (size_t i = first; i < end; ++i) {
    const From x = static_cast<const From*>(source)[i];
    To& y = static_cast<To*>(target)[i];
    if constexpr (IsSmallFloat<From>) {
      y = math::convert<To>(widened<From, float>(x));
    } else if constexpr (IsSmallFloat<To>) {
      y = narrowed<To>(math::detail::round_to_odd(x), rule);
    } else {
      y = math::convert<To>(x);
    }
  }
}

}  // namespace

void convert_to_program_type(const LaneKernels& lanes, ElementType from, const void* source,
                             ElementType program_type, void* target, size_t count) {
  const size_t done = program_type == ElementType::kFloat32 && from != ElementType::kFloat64
                          ? lanes.widen(from, source, static_cast<float*>(target), count)
                          : lanes.convert_wide(from, source, program_type, target, count);
  if (done == count) return;
  visit_program_type(program_type, [&]<class To>(To) {
    visit_number_type(
        from, [&]<class From>(From) { convert_range<To, From>(source, target, done, count, {}); });
  });
}

void convert_from_program_type(const LaneKernels& lanes, ElementType program_type,
                               const void* source, ElementType to, void* target, size_t count,
                               NarrowingRule rule) {
  const size_t done = program_type == ElementType::kFloat32
                          ? lanes.narrow(to, static_cast<const float*>(source), target, count)
                          : lanes.convert_wide(program_type, source, to, target, count);
  if (done == count) return;
  visit_program_type(program_type, [&]<class From>(From) {
    visit_number_type(
        to, [&]<class To>(To) { convert_range<To, From>(source, target, done, count, rule); });
  });
}

}  // namespace isonnx
