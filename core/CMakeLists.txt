# The static library isonnx_core, and ISONNX_CORE_OBJECTS, which it is made of.

set(objects "")

# Adds the sources, at one level of optimization unless this is a debug build.
function(add_part name level)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${level}>)
  target_link_libraries(${name} PRIVATE isonnx_headers)
  target_precompile_headers(${name} PRIVATE ${ISONNX_STANDARD_HEADERS})
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

# The inner loops, once for each instruction set. Only the products gain from relaxed SIMD.
isonnx_glob(lane_sources cpu/lanes)
isonnx_glob(dot_sources cpu/dot)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Interleaves the long chains of the elementary functions, which a processor overlaps too little.
  set_source_files_properties(${lane_sources} PROPERTIES
    COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure;-fno-trapping-math")
endif()
foreach(isa ${ISONNX_ISAS})
  isonnx_add_isa_objects(isonnx_kernels_${isa} ${isa} ${lane_sources} ${dot_sources})
  list(APPEND objects $<TARGET_OBJECTS:isonnx_kernels_${isa}>)
endforeach()
if(EMSCRIPTEN)
  isonnx_add_isa_objects(isonnx_kernels_wasm_relaxed wasm_relaxed ${dot_sources})
  list(APPEND objects $<TARGET_OBJECTS:isonnx_kernels_wasm_relaxed>)
endif()
set(kernel_objects ${objects})

# What runs for each element or in each run is compiled for speed, and the rest for size.
isonnx_glob(fast_sources backend cpu executor session)
list(REMOVE_ITEM fast_sources ${lane_sources} ${dot_sources})
isonnx_glob(receipt_sources session/receipt)
list(REMOVE_ITEM fast_sources ${receipt_sources})
add_part(isonnx_fast -O2 ${fast_sources})
# At this level, GCC would vectorize only loops whose length it knows.
target_compile_options(isonnx_fast PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
target_link_libraries(isonnx_fast PRIVATE Eigen3::Eigen MbedTLS::mbedcrypto)
if(EMSCRIPTEN)
  # Eigen has no kernels for WebAssembly's vectors, but Emscripten translates those for SSE.
  set_source_files_properties(cpu/gemm_wide_integers.cpp PROPERTIES
    COMPILE_OPTIONS -msse4.1 SKIP_PRECOMPILE_HEADERS ON)
endif()

isonnx_glob(operator_sources ops)
isonnx_glob(small_sources base graph optimizer wire)
if(NOT EMSCRIPTEN)
  # These have loops of their own, or are called in each step of a run. GCC's -Os slows them
  # severalfold.
  isonnx_glob(brisk_sources base ops/indexing ops/recurrent ops/reduction ops/sampling)
  foreach(file narrowing packing tensor_work view attention/cache attention/turn_halves
      products/arrangement ml/compile_trees ml/read_trees)
    list(APPEND brisk_sources ${CMAKE_CURRENT_SOURCE_DIR}/ops/${file}.cpp)
  endforeach()
  target_sources(isonnx_fast PRIVATE ${brisk_sources})
endif()
set(small_sources ${operator_sources} ${small_sources} ${receipt_sources})
list(REMOVE_ITEM small_sources ${brisk_sources} "")
add_part(isonnx_small -Os ${small_sources})
target_link_libraries(isonnx_small PRIVATE re2::re2 FastFloat::fast_float nlohmann_json::nlohmann_json)
target_include_directories(isonnx_small SYSTEM PRIVATE ${Utf8Cpp_INCLUDE_DIR})

isonnx_glob(model_sources model)
add_part(isonnx_model -Os ${model_sources})
target_link_libraries(isonnx_model PRIVATE isonnx_onnx FastFloat::fast_float)
target_precompile_headers(isonnx_model PRIVATE <onnx/defs/schema.h>)

set(families ${ISONNX_GENERATED}/operator_families.inc)
set(lister ${PROJECT_SOURCE_DIR}/tools/cmake/list_operators.cmake)
add_custom_command(OUTPUT operators.listed BYPRODUCTS ${families}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/ops -DOUTPUT=${families} -P ${lister}
  COMMAND ${CMAKE_COMMAND} -E touch operators.listed
  DEPENDS ${operator_sources} ${lister}
  COMMENT "Listing the operators")
add_custom_target(isonnx_operator_list DEPENDS operators.listed)
add_dependencies(isonnx_small isonnx_operator_list)
target_include_directories(isonnx_small PRIVATE ${ISONNX_GENERATED})

add_library(isonnx_libraries INTERFACE)
target_link_libraries(isonnx_libraries INTERFACE isonnx_onnx re2::re2 MbedTLS::mbedcrypto ${CMAKE_DL_LIBS})

add_library(isonnx_core STATIC ${objects})
target_include_directories(isonnx_core INTERFACE include)
target_compile_features(isonnx_core INTERFACE cxx_std_20)
target_link_libraries(isonnx_core PRIVATE isonnx_libraries)
set(ISONNX_CORE_OBJECTS ${objects} PARENT_SCOPE)

if(ISONNX_LTO)
  # What casts, compares and delivers values. The other objects are then those of a build without
  # this option, which ccache has, and the link takes a fraction of the time.
  isonnx_glob(optimized_sources base ops/elementwise)
  set_property(SOURCE ${fast_sources} ${optimized_sources} APPEND PROPERTY COMPILE_OPTIONS -flto)
  target_link_options(isonnx_libraries INTERFACE -flto=auto -ffp-contract=off)
  set(CMAKE_AR ${CMAKE_CXX_COMPILER_AR})
  set(CMAKE_RANLIB ${CMAKE_CXX_COMPILER_RANLIB})
endif()

set(checker ${PROJECT_SOURCE_DIR}/tools/cmake/check_symbols.cmake)
add_custom_command(OUTPUT symbols.checked
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DFILES=$<TARGET_FILE:isonnx_core>;${kernel_objects}" -P ${checker}
  COMMAND ${CMAKE_COMMAND} -E touch symbols.checked
  DEPENDS isonnx_core ${checker}
  COMMENT "Checking the core's symbols"
  VERBATIM)
add_custom_target(isonnx_check_symbols ALL DEPENDS symbols.checked)
