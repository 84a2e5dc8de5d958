# What the pinned toolchains share. tools/build.mjs fills the cache that they name.

if("$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(ISONNX_CACHE $ENV{HOME}/.cache/isonnx)
else()
  set(ISONNX_CACHE $ENV{XDG_CACHE_HOME}/isonnx)
endif()

# With base_dir, paths are hashed as relative ones, so that all clones share their objects.
set(CMAKE_CXX_COMPILER_LAUNCHER
  ${ISONNX_CACHE}/main/bin/ccache cache_dir=${ISONNX_CACHE}/ccache base_dir=${CMAKE_SOURCE_DIR}
  depend_mode=true hash_dir=false
  sloppiness=include_file_ctime,include_file_mtime,locale,pch_defines,time_macros)

# Each package is named, so that none of the system's can take its place.
foreach(package Protobuf re2 MbedTLS GTest)
  set(${package}_DIR ${ISONNX_CACHE}/libraries/${pinned_platform}/lib/cmake/${package})
endforeach()
set(Protobuf_PROTOC_EXECUTABLE ${ISONNX_CACHE}/auxiliary/bin/protoc)
set(OnnxSources_ROOT ${ISONNX_CACHE}/main/lib/python3.11/site-packages)
set(Eigen3_DIR ${ISONNX_CACHE}/main/share/eigen3/cmake)
set(FastFloat_DIR ${ISONNX_CACHE}/auxiliary/share/cmake/FastFloat)
set(nlohmann_json_DIR ${ISONNX_CACHE}/auxiliary/share/cmake/nlohmann_json)
set(Utf8Cpp_INCLUDE_DIR ${ISONNX_CACHE}/auxiliary/include)
set(NodeAddonApi_NODE_DIR ${ISONNX_CACHE}/main/include/node)
set(CUDAToolkit_ROOT ${ISONNX_CACHE}/cuda)
set(ISONNX_CASES ${ISONNX_CACHE}/cases)
set(ISONNX_LOCALES ${ISONNX_CACHE}/hosts/bin)

# What is built here must also run on a system with an older libstdc++. But libisonnx.so has to
# share that library with its host, since exceptions and strings cross between the two.
function(pin_linker_flags)
  set(flags ${ARGN})
  if(NOT ISONNX_SHARED)
    list(PREPEND flags -static-libstdc++ -static-libgcc)
  endif()
  list(JOIN flags " " flags)
  foreach(kind EXE MODULE SHARED)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT ${flags} PARENT_SCOPE)
  endforeach()
endfunction()
