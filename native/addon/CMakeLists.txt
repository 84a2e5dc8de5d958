# The Node-API addon. Node provides the napi_ functions when it loads the file.

add_library(isonnx_addon MODULE addon.cpp background.cpp buffers.cpp runners.cpp)
set_target_properties(isonnx_addon PROPERTIES
  PREFIX "" OUTPUT_NAME isonnx SUFFIX .node)
target_include_directories(isonnx_addon SYSTEM PRIVATE ${NodeAddonApi_INCLUDE_DIRS})
target_compile_definitions(isonnx_addon PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
  NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_compile_options(isonnx_addon PRIVATE -Os)
target_link_libraries(isonnx_addon PRIVATE isonnx_core isonnx_headers)
# Nothing but the entry point is exported, so that Node's C++ library and ours never mix. The pool's
# threads outlive a worker that loaded the addon, so the file must stay mapped.
target_link_options(isonnx_addon PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/addon.map LINKER:-z,nodelete
  LINKER:--wrap=__cxa_atexit)
