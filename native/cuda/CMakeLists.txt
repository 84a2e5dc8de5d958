# The CUDA provider: a shared library that the core loads on request. It links the CUDA runtime
# statically, and so needs only the driver.

set(ISONNX_CUDA_CODE "sm_75,sm_80,sm_90,compute_75" CACHE STRING
  "What is made from the provider's PTX: machine code for these GPUs, and the PTX itself")

set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

file(GLOB ISONNX_CUDA_SOURCES CONFIGURE_DEPENDS *.cpp gpu/*.cu)
set(ISONNX_CUDA_SOURCES ${ISONNX_CUDA_SOURCES} PARENT_SCOPE)

add_library(isonnx_cuda_settings INTERFACE)
target_include_directories(isonnx_cuda_settings INTERFACE .)
target_compile_definitions(isonnx_cuda_settings INTERFACE ISONNX_ISA=cuda_lane ISONNX_ISA_SCALAR)
target_link_libraries(isonnx_cuda_settings INTERFACE isonnx_headers)
# A replay compares parameters byte by byte, so their padding must not be left to chance.
set(host_flags -O2 -ftrivial-auto-var-init=zero)
list(JOIN host_flags , joined_host_flags)
# All GPUs get their code from one PTX, which is therefore the only one that the tests must check.
set(device_flags
  "--generate-code=arch=compute_75,code=[${ISONNX_CUDA_CODE}]" --fmad=false --ftz=false
  --prec-div=true --prec-sqrt=true --expt-relaxed-constexpr --no-compress
  -Xcompiler=${joined_host_flags},-ffp-contract=off)
target_compile_options(isonnx_cuda_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")

add_library(isonnx_cuda MODULE ${ISONNX_CUDA_SOURCES})
target_link_libraries(isonnx_cuda PRIVATE isonnx_cuda_settings isonnx_core CUDA::cudart_static)
target_link_options(isonnx_cuda PRIVATE LINKER:--exclude-libs,ALL,--no-undefined)
set_target_properties(isonnx_cuda PROPERTIES LINKER_LANGUAGE CXX)
