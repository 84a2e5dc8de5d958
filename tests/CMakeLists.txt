# GoogleTest programs, which run in the repository's root.

include(suites.cmake)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE core)
target_compile_definitions(test_settings INTERFACE ISONNX_CASES="${ISONNX_CASES}")
target_link_libraries(test_settings INTERFACE isonnx_headers GTest::gmock_main Eigen3::Eigen)
if(EMSCRIPTEN)
  # Not PROXY_TO_PTHREAD: before Emscripten 5.0.5, a proxied file call may write to a dead stack frame.
  target_link_options(test_settings INTERFACE
    -O1 -pthread -Wno-pthreads-mem-growth -sPTHREAD_POOL_SIZE=16 -sEXIT_RUNTIME -sNODERAWFS
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=4MB -sDEFAULT_PTHREAD_STACK_SIZE=1MB)
endif()
# Each target's own level follows this one.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Og>)

isonnx_glob(support_sources core/support)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC isonnx_core test_settings isonnx_onnx nlohmann_json::nlohmann_json)

add_custom_target(isonnx_tests)

# Makes test_<name> from a folder. Sources named *.isa.cpp are compiled once for each instruction
# set, into test_<name>_isa_objects.
function(add_test_folder folder)
  cmake_path(GET folder FILENAME name)
  isonnx_glob(sources ${folder})
  set(isa_sources ${sources})
  list(FILTER isa_sources INCLUDE REGEX "\\.isa\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "\\.isa\\.cpp$")
  set(isa_objects "")
  if(isa_sources)
    foreach(isa ${ISONNX_ISAS})
      isonnx_add_isa_objects(test_${name}_${isa} ${isa} ${isa_sources})
      target_include_directories(test_${name}_${isa} PRIVATE core)
      list(APPEND isa_objects $<TARGET_OBJECTS:test_${name}_${isa}>)
    endforeach()
  endif()
  set(test_${name}_isa_objects ${isa_objects} PARENT_SCOPE)

  add_executable(test_${name} ${sources} ${isa_objects})
  target_link_libraries(test_${name} PRIVATE test_support)
  target_precompile_headers(test_${name} PRIVATE ${ISONNX_STANDARD_HEADERS} <gtest/gtest.h>)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(isonnx_tests test_${name})
endfunction()

foreach(name math cpu ops model executor optimizer session)
  add_test_folder(core/${name})
endforeach()
add_test_folder(models)
if(EMSCRIPTEN)
  return()
endif()

add_test_folder(core/base)
if(avx2 IN_LIST ISONNX_ISAS)
  add_test_folder(core/odd_host)
  target_compile_options(test_odd_host PRIVATE -ffast-math)
  if(NOT ISONNX_LOCALES)
    set(ISONNX_LOCALES ${CMAKE_CURRENT_BINARY_DIR})
    execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${ISONNX_LOCALES}/de_DE.ISO-8859-1 ERROR_QUIET)
  endif()
  target_compile_definitions(test_odd_host PRIVATE ISONNX_LOCALES="${ISONNX_LOCALES}")

  add_executable(isonnx_peak EXCLUDE_FROM_ALL bench/peak.cpp)
  target_compile_options(isonnx_peak PRIVATE -O2 -march=native)
  add_executable(isonnx_bandwidth EXCLUDE_FROM_ALL bench/bandwidth.cpp ../core/base/os/huge_pages.cpp)
  target_include_directories(isonnx_bandwidth PRIVATE ../core)
  target_compile_options(isonnx_bandwidth PRIVATE -O2)
endif()

add_executable(isonnx_accuracy EXCLUDE_FROM_ALL accuracy/sweep.cpp ${test_math_isa_objects})
target_include_directories(isonnx_accuracy PRIVATE core)
target_compile_options(isonnx_accuracy PRIVATE -O2)
target_link_libraries(isonnx_accuracy PRIVATE isonnx_headers isonnx_core)

add_subdirectory(fuzz)
add_subdirectory(machines)
if(ISONNX_CUDA)
  add_subdirectory(native/cuda)
endif()
