# Settings that the third-party libraries and the project must agree on.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# With base_dir, paths are hashed as relative ones, so that all clones share their objects.
set(CMAKE_CXX_COMPILER_LAUNCHER
  ${ISONNX_CACHE}/main/bin/ccache cache_dir=${ISONNX_CACHE}/ccache base_dir=${ISONNX_BASE_DIR}
  depend_mode=true hash_dir=false sloppiness=include_file_ctime,include_file_mtime,locale)

add_compile_definitions(NDEBUG)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-ffunction-sections;-fdata-sections>")
if(EMSCRIPTEN)
  # Objects that use atomics also link into the variants without threads.
  add_compile_options(-fwasm-exceptions -pthread -msimd128)
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

set(ISONNX_SOURCES ${ISONNX_CACHE}/sources)
set(onnx_includes ${ISONNX_SOURCES}/onnx ${ISONNX_SOURCES}/protobuf/src)
set(onnx_definitions
  ONNX_NAMESPACE=onnx ONNX_ML=1 ONNX_USE_LITE_PROTO=1 __ONNX_NO_DOC_STRINGS
  __ONNX_DISABLE_STATIC_REGISTRATION)
set(re2_includes ${ISONNX_SOURCES}/re2/vendor)
set(sha256_includes ${ISONNX_SOURCES}/mbedtls/include ${CMAKE_CURRENT_LIST_DIR})
set(sha256_definitions MBEDTLS_CONFIG_FILE=<mbedtls_config.h>)
set(gtest_includes
  ${ISONNX_SOURCES}/googletest/googletest/include ${ISONNX_SOURCES}/googletest/googlemock/include)
