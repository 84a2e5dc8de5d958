# The third-party libraries. They are built once for each platform, into the cache folder.
cmake_minimum_required(VERSION 3.28)
project(isonnx_libraries CXX)

set(ISONNX_BASE_DIR ${CMAKE_BINARY_DIR})
include(common.cmake)
add_compile_options(-Os -w)

function(third_party_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PRIVATE ${${name}_includes})
  target_compile_definitions(${name} PRIVATE ${${name}_definitions})
endfunction()

set(protobuf_SOURCE_DIR ${ISONNX_SOURCES}/protobuf)
file(STRINGS ${protobuf_SOURCE_DIR}/cmake/libprotobuf-lite.cmake protobuf REGEX "\\.cc$")
string(CONFIGURE "${protobuf}" protobuf)
list(TRANSFORM protobuf STRIP)
file(GLOB_RECURSE onnx ${ISONNX_SOURCES}/onnx/*.cc)
list(FILTER onnx EXCLUDE REGEX
  "/(cpp2py_export|ir_pb_converter|interned_strings)\\.cc$|/onnx/version_converter/")
third_party_library(onnx ${protobuf} ${onnx})

file(GLOB re2 ${re2_includes}/re2/*.cc)
third_party_library(re2 ${re2} ${re2_includes}/util/rune.cc ${re2_includes}/util/strutil.cc)

set(sha256 ${ISONNX_SOURCES}/mbedtls/library/sha256.c ${ISONNX_SOURCES}/mbedtls/library/platform_util.c)
set_source_files_properties(${sha256} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -O2)
third_party_library(sha256 ${sha256})

set(googletest ${ISONNX_SOURCES}/googletest/googletest)
set(googlemock ${ISONNX_SOURCES}/googletest/googlemock)
third_party_library(gtest
  ${googletest}/src/gtest-all.cc ${googlemock}/src/gmock-all.cc ${googlemock}/src/gmock_main.cc)
target_include_directories(gtest PRIVATE ${googletest} ${googlemock})
