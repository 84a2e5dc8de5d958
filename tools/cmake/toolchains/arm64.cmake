set(pinned_platform arm64)
include(${CMAKE_CURRENT_LIST_DIR}/pinned.cmake)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER ${ISONNX_CACHE}/arm64/bin/aarch64-conda-linux-gnu-g++)
pin_linker_flags()
