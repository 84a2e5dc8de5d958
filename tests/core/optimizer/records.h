#pragma once

#include <cstddef>
#include <span>
#include <string>

// What the tests leave under build/optimizer/<target>, for tests/optimizer/check_saved.py.
namespace isonnx::testing {

#ifdef __EMSCRIPTEN__
inline constexpr bool kIsNative = false;
#else
inline constexpr bool kIsNative = true;
#endif

// Creates the folders on the way.
std::string record_path(const std::string& name);
void write_record(const std::string& name, std::span<const std::byte> bytes);
std::string digest_of(std::span<const std::byte> bytes);

}  // namespace isonnx::testing
