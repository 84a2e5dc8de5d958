set(pinned_platform native)
include(${CMAKE_CURRENT_LIST_DIR}/pinned.cmake)

set(CMAKE_CXX_COMPILER ${ISONNX_CACHE}/main/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
# lld is much faster, but cannot read GCC's objects for link-time optimization.
if(ISONNX_LTO)
  pin_linker_flags()
else()
  pin_linker_flags(-fuse-ld=lld -B${ISONNX_CACHE}/main/bin)
endif()
