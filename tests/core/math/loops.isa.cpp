#include "math/loops.h"

#include "math/functions.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace {

using simd::Floats;

template <auto kFunction>
void loop(const float* x, const float* y, float* result, size_t length) {
  for (size_t i = 0; i < length; i += simd::kLanes) {
    simd::store(result + i, kFunction(simd::load(x + i), simd::load(y + i)));
  }
}

#define ROW(name, ...) loop<[](Floats x, Floats) { return math::name(x); }>,
constexpr testing::Loop kUnary[] = {ISONNX_UNARY_FUNCTIONS(ROW)};

constexpr testing::FunctionLoops kLoops = {
    kUnary,
    loop<[](Floats x, Floats) { return math::exp_nonpositive(-simd::abs(x)); }>,
    loop<[](Floats x, Floats y) { return math::pow(x, y); }>,
    loop<[](Floats x, Floats y) { return math::mod(x, y); }>,
    loop<[](Floats x, Floats) { return math::round_to_float16(x); }>,
    loop<[](Floats x, Floats) { return math::round_to_bfloat16(x); }>,
};

}  // namespace

testing::FunctionLoops function_loops() { return kLoops; }

}  // namespace ISONNX_ISA
}  // namespace isonnx
