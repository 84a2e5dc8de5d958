# The instruction sets of the target, for the code that is compiled once for each.

set(isa_flags_scalar "")
set(isa_flags_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
set(isa_flags_avx512 ${isa_flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # Its own AVX-512 header sets these warnings off.
  list(APPEND isa_flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
set(isa_flags_neon "")
set(isa_flags_wasm128 "")
set(isa_flags_wasm_relaxed -mrelaxed-simd)

if(EMSCRIPTEN)
  set(ISONNX_ISAS wasm128)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(ISONNX_ISAS scalar avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  set(ISONNX_ISAS scalar neon)
else()
  set(ISONNX_ISAS scalar)
endif()

# Adds the object library `name`, which holds the given sources compiled for `isa`.
function(isonnx_add_isa_objects name isa)
  string(TOUPPER ${isa} upper)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE isonnx_headers)
  target_compile_definitions(${name} PRIVATE ISONNX_ISA=${isa} ISONNX_ISA_${upper})
  target_compile_options(${name} PRIVATE -O3 ${isa_flags_${isa}})
endfunction()
