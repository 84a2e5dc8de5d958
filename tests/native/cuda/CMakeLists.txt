# The same tests make two programs: test_cuda runs them on the emulation, and gpu_check on a GPU.

isonnx_glob(graph_sources ${PROJECT_SOURCE_DIR}/tests/core/optimizer/graphs)
add_library(cuda_tests OBJECT ${graph_sources}
  cases_test.cpp graphs_test.cpp lanes_test.cpp products_test.cpp rig.cpp session_test.cpp)
target_link_libraries(cuda_tests PUBLIC test_support)

# The provider's own sources, compiled for the host against a stand-in for CUDA's header. The
# library has the provider's name and lies beside test_cuda, so the core loads it as the real one.
set(kernel_sources ${ISONNX_CUDA_SOURCES})
list(FILTER kernel_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
add_library(cuda_emulation SHARED ${ISONNX_CUDA_SOURCES} emulation/grid.cpp emulation/runtime.cpp)
target_include_directories(cuda_emulation PRIVATE emulation)
target_link_libraries(cuda_emulation PRIVATE isonnx_cuda_settings isonnx_core)
target_link_options(cuda_emulation PRIVATE LINKER:--exclude-libs,ALL,--no-undefined)
# A GPU faults on a misaligned access, so the emulation does too.
target_compile_options(cuda_emulation PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing
  -fsanitize=alignment -fsanitize-trap=alignment)
if(avx2 IN_LIST ISONNX_ISAS)
  target_compile_options(cuda_emulation PRIVATE ${isa_flags_avx2})
endif()

add_executable(test_cuda emulated_test.cpp)
target_link_libraries(test_cuda PRIVATE cuda_tests cuda_emulation)
set_target_properties(cuda_emulation PROPERTIES
  OUTPUT_NAME isonnx_cuda LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)
set_target_properties(test_cuda PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)

add_executable(gpu_check hardware_test.cpp)
target_link_libraries(gpu_check PRIVATE cuda_tests)
add_dependencies(gpu_check isonnx_cuda)

add_executable(gpu_bench bench.cpp)
target_link_libraries(gpu_bench PRIVATE test_support)
add_dependencies(gpu_bench isonnx_cuda)
