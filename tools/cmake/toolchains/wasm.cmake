set(pinned_platform wasm)
include(${CMAKE_CURRENT_LIST_DIR}/pinned.cmake)

include(${ISONNX_CACHE}/main/lib/emscripten-4.0.9/cmake/Modules/Platform/Emscripten.cmake)
# The system's Node may lack relaxed SIMD.
set(CMAKE_CROSSCOMPILING_EMULATOR ${ISONNX_CACHE}/main/bin/node)
set(CMAKE_NM ${ISONNX_CACHE}/main/bin/llvm-nm)
