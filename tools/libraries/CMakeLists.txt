# The libraries of the pinned toolchains. They are built once for each platform, and installed as
# CMake packages under the names that their own builds use.
cmake_minimum_required(VERSION 3.25)
project(isonnx_libraries CXX)

include(../cmake/abi.cmake)
add_compile_options(-Os -w)
set(sources ${ISONNX_CACHE}/sources)

function(add_package_library package namespace name)
  cmake_parse_arguments(PARSE_ARGV 3 library "" "" "SOURCES;INCLUDES")
  add_library(${name} STATIC ${library_SOURCES})
  target_include_directories(${name} PUBLIC ${library_INCLUDES})
  install(TARGETS ${name} EXPORT ${package} DESTINATION lib)
  install(EXPORT ${package} NAMESPACE ${namespace}:: FILE ${package}Config.cmake
    DESTINATION lib/cmake/${package})
endfunction()

set(protobuf_SOURCE_DIR ${sources}/protobuf)
file(STRINGS ${protobuf_SOURCE_DIR}/cmake/libprotobuf-lite.cmake protobuf REGEX "\\.cc$")
string(CONFIGURE "${protobuf}" protobuf)
list(TRANSFORM protobuf STRIP)
add_package_library(Protobuf protobuf libprotobuf-lite
  SOURCES ${protobuf} INCLUDES ${protobuf_SOURCE_DIR}/src)
target_precompile_headers(libprotobuf-lite PRIVATE <algorithm> <atomic> <functional> <map> <mutex> <ostream> <set> <string> <vector>)

set(vendor ${sources}/re2/vendor)
file(GLOB re2 ${vendor}/re2/*.cc)
add_package_library(re2 re2 re2
  SOURCES ${re2} ${vendor}/util/rune.cc ${vendor}/util/strutil.cc INCLUDES ${vendor})
target_precompile_headers(re2 PRIVATE <algorithm> <atomic> <map> <mutex> <set> <sstream> <string> <vector>)

# Of Mbed TLS, only SHA-256.
set(sha256 ${sources}/mbedtls/library/sha256.c ${sources}/mbedtls/library/platform_util.c)
set_source_files_properties(${sha256} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -O2)
add_package_library(MbedTLS MbedTLS mbedcrypto SOURCES ${sha256} INCLUDES ${sources}/mbedtls/include)
target_include_directories(mbedcrypto PRIVATE .)
target_compile_definitions(mbedcrypto PRIVATE MBEDTLS_CONFIG_FILE=<mbedtls_config.h>)

set(googletest ${sources}/googletest/googletest)
set(googlemock ${sources}/googletest/googlemock)
add_package_library(GTest GTest gmock_main
  SOURCES ${googletest}/src/gtest-all.cc ${googlemock}/src/gmock-all.cc ${googlemock}/src/gmock_main.cc
  INCLUDES ${googletest}/include ${googlemock}/include)
target_include_directories(gmock_main PRIVATE ${googletest} ${googlemock})
