# Each folder tests/cpp/<area> becomes the GoogleTest program test_<area>. Sources named *.isa.cpp
# are compiled once for each instruction set. The programs run in the repository's root.

enable_testing()

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE tests/cpp)
target_compile_options(test_settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
target_compile_definitions(test_settings INTERFACE ISONNX_CACHE_DIR="${ISONNX_CACHE}")
target_link_libraries(test_settings INTERFACE isonnx_headers third_party::gtest)
if(EMSCRIPTEN)
  # The system's Node may lack relaxed SIMD.
  set(CMAKE_CROSSCOMPILING_EMULATOR ${ISONNX_CACHE}/main/bin/node)
  target_link_options(test_settings INTERFACE
    -O1 -pthread -Wno-pthreads-mem-growth -sPROXY_TO_PTHREAD -sEXIT_RUNTIME -sNODERAWFS
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=4MB -sDEFAULT_PTHREAD_STACK_SIZE=1MB)
endif()

glob_sources(support_sources tests/cpp/support)
if(support_sources)
  add_library(test_support STATIC ${support_sources})
  target_link_libraries(test_support PUBLIC isonnx test_settings third_party::onnx)
else()
  add_library(test_support INTERFACE)
  target_link_libraries(test_support INTERFACE isonnx test_settings)
endif()

add_custom_target(tests)

# Also sets test_<area>_isa_objects.
function(add_test_area area)
  glob_sources(sources tests/cpp/${area})
  set(isa_sources ${sources})
  list(FILTER isa_sources INCLUDE REGEX "\\.isa\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "\\.isa\\.cpp$")
  set(isa_objects "")
  if(isa_sources)
    foreach(isa ${ISONNX_ISAS})
      add_isa_objects(test_${area}_${isa} ${isa} ${isa_sources})
      target_include_directories(test_${area}_${isa} PRIVATE tests/cpp)
      list(APPEND isa_objects $<TARGET_OBJECTS:test_${area}_${isa}>)
    endforeach()
  endif()
  set(test_${area}_isa_objects ${isa_objects} PARENT_SCOPE)

  add_executable(test_${area} ${sources} ${isa_objects})
  target_link_libraries(test_${area} PRIVATE test_support)
  add_test(NAME ${area} COMMAND test_${area} --gtest_brief=1
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(tests test_${area})
endfunction()

file(GLOB_RECURSE areas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests/cpp tests/cpp/*.cpp)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support host)
foreach(area ${areas})
  add_test_area(${area})
endforeach()

if(NOT EMSCRIPTEN AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_test_area(host)
  target_compile_options(test_host PRIVATE -ffast-math)
endif()

glob_sources(accuracy_sources tests/accuracy)
if(accuracy_sources AND NOT EMSCRIPTEN)
  add_executable(isonnx_accuracy EXCLUDE_FROM_ALL ${accuracy_sources} ${test_math_isa_objects})
  target_include_directories(isonnx_accuracy PRIVATE tests/cpp)
  target_compile_options(isonnx_accuracy PRIVATE -O2)
  target_link_libraries(isonnx_accuracy PRIVATE isonnx_headers isonnx)
endif()

if(NOT EMSCRIPTEN AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(isonnx_peak EXCLUDE_FROM_ALL tests/bench/peak.cpp)
  target_compile_options(isonnx_peak PRIVATE -O2 -march=native)
endif()
