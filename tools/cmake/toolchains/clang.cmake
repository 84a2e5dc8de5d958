include(${CMAKE_CURRENT_LIST_DIR}/native.cmake)

set(CMAKE_CXX_COMPILER ${ISONNX_CACHE}/main/bin/clang++)
# Its default configuration would put another protobuf on the include path.
set(CMAKE_CXX_FLAGS_INIT "--no-default-config --target=x86_64-conda-linux-gnu \
--sysroot=${ISONNX_CACHE}/main/x86_64-conda-linux-gnu/sysroot")
