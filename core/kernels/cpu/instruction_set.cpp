#include "kernels/cpu/instruction_set.h"

#include <string>
#include <vector>

#include "base/fail.h"

namespace isonnx {

#define ISONNX_DECLARE_KERNELS(isa)                 \
  inline namespace isa {                            \
  const LaneKernels& lane_kernels();                \
  const DotKernels& dot_kernels(Numerics numerics); \
  }

#ifdef __wasm__
ISONNX_DECLARE_KERNELS(wasm128)
// Linked only into the variants for engines that have relaxed SIMD.
inline namespace wasm_relaxed {
[[gnu::weak]] const DotKernels& dot_kernels(Numerics numerics);
[[gnu::weak]] bool multiply_add_is_fused();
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
  if (wasm_relaxed::multiply_add_is_fused != nullptr && wasm_relaxed::multiply_add_is_fused()) {
    sets.push_back({"wasm-relaxed", wasm128::lane_kernels, wasm_relaxed::dot_kernels});
  }
  sets.push_back({"wasm", wasm128::lane_kernels, wasm128::dot_kernels});
#else
  sets.push_back({"scalar", scalar::lane_kernels, scalar::dot_kernels});
#endif
  return sets;
}

}  // namespace

std::span<const InstructionSet> available_instruction_sets() {
  static const std::vector<InstructionSet> sets = detect_instruction_sets();
  return sets;
}

const InstructionSet& find_instruction_set(std::string_view name) {
  std::string names;
  for (const InstructionSet& set : available_instruction_sets()) {
    if (name.empty() || set.name == name) return set;
    names += text_of(names.empty() ? "" : ", ", set.name);
  }
  fail(ErrorCode::kInvalidArgument, "the instruction set '", name,
       "' is not available here; the choices are ", names);
}

}  // namespace isonnx
