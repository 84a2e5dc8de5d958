#include "cpu/instruction_set.h"

#include <algorithm>

#include "base/fail.h"
#include "cpu/dot/dot_kernels.h"
#include "cpu/self_check/self_check.h"

namespace isonnx {

#define ISONNX_DECLARE_KERNELS(isa)                 \
  inline namespace isa {                            \
  const LaneKernels& lane_kernels();                \
  const DotKernels& dot_kernels(Numerics numerics); \
  }

#ifdef __wasm__
ISONNX_DECLARE_KERNELS(wasm128)
inline namespace wasm_relaxed {
const DotKernels& dot_kernels(Numerics numerics);
bool multiply_add_is_fused();
bool has_dot_product();
DotKernels with_dot_product(DotKernels kernels, Numerics numerics);
}  // namespace wasm_relaxed
#else
ISONNX_DECLARE_KERNELS(scalar)
#endif

#ifdef __x86_64__
ISONNX_DECLARE_KERNELS(avx2)
ISONNX_DECLARE_KERNELS(avx512)
#elif defined(__aarch64__)
ISONNX_DECLARE_KERNELS(neon)
#endif

namespace {

#ifdef __wasm__
// The portable float kernels, beside integer ones that use the relaxed dot product.
const DotKernels& kernels_with_dot_product(Numerics numerics) {
  const auto mixed = [](Numerics profile) {
    return with_dot_product(wasm128::dot_kernels(profile), profile);
  };
  static const DotKernels fused = mixed(Numerics::kFused);
  static const DotKernels unfused = mixed(Numerics::kUnfused);
  return numerics == Numerics::kFused ? fused : unfused;
}
#endif

std::vector<InstructionSet> detect_instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  // These also ask whether the operating system saves the registers.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) {
    sets.push_back({"avx512", avx512::lane_kernels, avx512::dot_kernels});
  }
  if (__builtin_cpu_supports("x86-64-v3")) {
    sets.push_back({"avx2", avx2::lane_kernels, avx2::dot_kernels});
  }
#elif defined(__aarch64__)
  sets.push_back({"neon", neon::lane_kernels, neon::dot_kernels});
#endif
#ifdef __wasm__
  if (multiply_add_is_fused()) {
    sets.push_back({"wasm-relaxed", wasm128::lane_kernels, wasm_relaxed::dot_kernels});
  } else if (has_dot_product()) {
    sets.push_back({"wasm", wasm128::lane_kernels, kernels_with_dot_product});
  }
  sets.push_back({"wasm", wasm128::lane_kernels, wasm128::dot_kernels});
#else
  sets.push_back({"scalar", scalar::lane_kernels, scalar::dot_kernels});
#endif
  return sets;
}

}  // namespace

ProvenSets::ProvenSets(std::span<const InstructionSet> candidates) {
  for (const InstructionSet& set : candidates) {
    if (std::ranges::count(usable, set.name, &InstructionSet::name) > 0) continue;
    const char* fault = &set == &candidates.back() ? nullptr : find_faulty_kernel(set);
    if (fault == nullptr) {
      usable.push_back(set);
    } else {
      refusals.push_back(text_of("'", set.name, "': on this machine, its ", fault,
                                 " did not give the portable code's bits"));
    }
  }
}

const InstructionSet& ProvenSets::find(std::string_view name) const {
  std::string choices;
  for (const InstructionSet& set : usable) {
    if (name.empty() || set.name == name) return set;
    choices += text_of(choices.empty() ? "" : ", ", set.name);
  }
  for (const std::string& refusal : refusals) choices += text_of("; ", refusal);
  fail(ErrorCode::kInvalidArgument, "the instruction set '", name,
       "' is not available here; the choices are ", choices);
}

const ProvenSets& proven_instruction_sets() {
  static const ProvenSets sets(detect_instruction_sets());
  return sets;
}

}  // namespace isonnx
