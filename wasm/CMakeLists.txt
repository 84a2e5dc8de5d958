# One module, with threads and relaxed SIMD. js/wasm/variants.ts derives the others from it, and
# js/wasm/instance.ts takes the place of the JavaScript that Emscripten writes.

set(exports
  isonnx_context_new isonnx_context_share isonnx_context_free isonnx_set_aborted
  isonnx_call_with_reader isonnx_reply_free isonnx_describe_machine aligned_alloc free pthread_create)
list(TRANSFORM exports PREPEND _)
list(JOIN exports , exports)

add_executable(isonnx_wasm entry.cpp)
target_compile_options(isonnx_wasm PRIVATE -Os)
target_link_libraries(isonnx_wasm PRIVATE isonnx_core isonnx_headers)
# Above -O1, Emscripten runs Binaryen, which tools/lib/wasm.mjs does itself.
target_link_options(isonnx_wasm PRIVATE
  -O1 -pthread -Wno-pthreads-mem-growth --no-entry --profiling-funcs -sEXPORTED_FUNCTIONS=${exports}
  -sASSERTIONS=0 -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=16MB
  -sSTACK_SIZE=4MB --js-library=${CMAKE_CURRENT_SOURCE_DIR}/imports.js)
