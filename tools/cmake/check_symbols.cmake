# Usage: cmake -DNM=<nm> -DFILES=<objects and archives> -P check_symbols.cmake
# Fails if the core's symbols show that a result could depend on the host or on the linker.

# IEEE 754 leaves the rounding of these to each C library.
set(transcendental "c?a?(sin|cos|tan)h?|c?(exp|log|pow)|atan2|sincos|exp2|exp10|expm1|log2|log10|log1p|cbrt|hypot|erfc?|[lt]gamma|[jy][01n]|cabs|carg|csqrt")

set(problems "")
foreach(file ${FILES})
  execute_process(COMMAND ${NM} --undefined-only ${file} OUTPUT_VARIABLE listing ERROR_QUIET
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " U _*(${transcendental})[fl]?(_r|_finite)?\n" calls "${listing}")
  foreach(call ${calls})
    string(REGEX REPLACE " U |\n" "" name ${call})
    string(APPEND problems "  ${file} calls the C library's ${name}; use core/math\n")
  endforeach()

  # CMake puts the objects of an optional instruction set in a folder that is named after it.
  if(NOT file MATCHES "_(avx2|avx512|wasm_relaxed)\\.dir/")
    continue()
  endif()
  set(isa ${CMAKE_MATCH_1})
  execute_process(COMMAND ${NM} --defined-only ${file} OUTPUT_VARIABLE listing ERROR_QUIET
    COMMAND_ERROR_IS_FATAL ANY)
  if(listing MATCHES " _GLOBAL__sub_I")
    string(APPEND problems "  ${file} runs ${isa} code at start-up, on any processor\n")
  endif()
  string(REGEX MATCHALL " W [^\n]+" shared "${listing}")
  list(FILTER shared EXCLUDE REGEX "${isa}|__clang_call_terminate")
  foreach(symbol ${shared})
    string(SUBSTRING ${symbol} 3 -1 name)
    string(APPEND problems "  ${file} defines ${name}, so the linker may keep its ${isa} copy for every processor\n")
  endforeach()
endforeach()

if(problems)
  message(FATAL_ERROR "Forbidden symbols:\n${problems}")
endif()
