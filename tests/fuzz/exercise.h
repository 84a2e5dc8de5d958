#pragma once

#include <cstddef>
#include <span>

namespace isonnx::fuzz {

inline constexpr size_t kMemoryLimit = size_t{4} << 20;

// Loads and runs a model in several ways. Ends the process if an error is INTERNAL, or if two ways
// give different bits.
void exercise(std::span<const std::byte> model);

}  // namespace isonnx::fuzz
