cmake_minimum_required(VERSION 3.28)
project(isonnx VERSION 0.1.0 LANGUAGES CXX)

option(ISONNX_CUDA "Build the CUDA provider" OFF)
option(ISONNX_LTO "Optimize the core at link time" OFF)

if(NOT ISONNX_LIBRARIES)
  message(FATAL_ERROR "Configure through `node tools/build.mjs`, which sets up the toolchain.")
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(ISONNX_BASE_DIR ${PROJECT_SOURCE_DIR})
include(tools/libraries/common.cmake)
include(tools/cmake/settings.cmake)
include(tools/cmake/kernels.cmake)
include(tools/cmake/schemas.cmake)
include(tools/cmake/core.cmake)

if(ISONNX_CUDA)
  add_subdirectory(native/cuda)
endif()

include(tools/cmake/tests.cmake)

if(ISONNX_CUDA)
  add_subdirectory(tests/cuda)
endif()
