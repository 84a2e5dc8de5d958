# Settings that the project and the libraries that are built for it must agree on.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_compile_definitions(NDEBUG)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-ffunction-sections;-fdata-sections>")
if(EMSCRIPTEN)
  # Objects that use atomics also link into the variants without threads.
  add_compile_options(-fwasm-exceptions -pthread -msimd128)
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
