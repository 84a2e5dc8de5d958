# Flags for all of the project's code. They hold in its own folders only.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "isonnx needs GCC or Clang, but the compiler is ${CMAKE_CXX_COMPILER_ID}.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/abi.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(ISONNX_GENERATED ${PROJECT_BINARY_DIR}/generated)

# -Wpsabi remarks on vectors passed by value, which happens only in inlined code.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-psabi>")
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # So that a compiler cache can reuse a precompiled header, even if the clone that made it is gone.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp -Xclang -fmodules-embed-all-files>")
endif()
if(EMSCRIPTEN)
  add_link_options(-fwasm-exceptions -msimd128 -Wno-version-check)
else()
  add_link_options(-pthread LINKER:--gc-sections)
endif()

# The core's own headers. Flags that come with a linked target follow a target's own, and so win.
add_library(isonnx_headers INTERFACE)
target_include_directories(isonnx_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/core/include)
separate_arguments(overriding_flags UNIX_COMMAND "${ISONNX_FLAGS}")
target_compile_options(isonnx_headers INTERFACE ${overriding_flags})
string(APPEND CMAKE_EXE_LINKER_FLAGS " ${ISONNX_FLAGS}")

# Sets `result` to the .cpp files under the given folders, and notices when files come and go.
function(isonnx_glob result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# For most sources, reading these takes longer than compiling the rest.
set(ISONNX_STANDARD_HEADERS
  <algorithm> <array> <atomic> <cmath> <deque> <functional> <map> <memory> <optional> <span>
  <string> <unordered_map> <variant> <vector>)
