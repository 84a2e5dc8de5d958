// Random numbers, in stages that the compiler can vectorize.
#include "cpu/lanes/draws.h"

#include "math/circle.h"
#include "math/logarithm.h"
#include "math/philox.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {
namespace {

constexpr int kPairs = 32;

// The top 53 bits, without a conversion that vectors lack.
ISONNX_INLINE double top_bits(uint32_t low, uint32_t high) {
  const auto whole = [](uint32_t word) {
    return simd::from_bits(simd::to_bits(0x1p52) | word) - 0x1p52;
  };
  return whole(high) * 0x1p21 + whole(low >> 11);
}

}  // namespace

void draw(const RandomProblem& problem, int64_t first_pair, int64_t end_pair) {
  for (int64_t first = first_pair; first < end_pair; first += kPairs) {
    uint32_t words[4][kPairs];
    for (int i = 0; i < kPairs; ++i) {
      const PhiloxWords bits =
          philox_words(problem.key, static_cast<uint64_t>(first + i), problem.stream);
      for (int word = 0; word < 4; ++word) words[word][i] = bits.words[word];
    }
    double numbers[kPairs][2];
    for (int i = 0; i < kPairs; ++i) {
      numbers[i][0] = top_bits(words[0][i], words[1][i]) * 0x1p-53;
      numbers[i][1] = top_bits(words[2][i], words[3][i]) * 0x1p-53;
    }
    // Box and Muller.
    for (int i = problem.is_normal ? 0 : kPairs; i < kPairs; ++i) {
      const double radius = simd::sqrt(-2 * math::log(1 - numbers[i][0]));
      const math::CirclePoint point = math::circle_point_of_turn(numbers[i][1]);
      numbers[i][0] = radius * point.cosine;
      numbers[i][1] = radius * point.sine;
    }
    const int64_t end = 2 * (first + kPairs < end_pair ? first + kPairs : end_pair);
    const int64_t count = (end < problem.count ? end : problem.count) - 2 * first;
    __builtin_memcpy(problem.output + 2 * first, numbers,
                     static_cast<size_t>(count) * sizeof(double));
  }
}

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
