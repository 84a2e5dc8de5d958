# For a plain `cmake -S . -B <folder>`: sets up the pinned compiler and libraries, and takes them.

execute_process(COMMAND node ${CMAKE_CURRENT_LIST_DIR}/../toolchain.mjs ${CMAKE_BINARY_DIR}/toolchain.cmake
  COMMAND_ERROR_IS_FATAL ANY)
include(${CMAKE_BINARY_DIR}/toolchain.cmake)
