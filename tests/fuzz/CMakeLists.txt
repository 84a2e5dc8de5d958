# libFuzzer programs. They link only in the `address` preset.

add_library(fuzz_support STATIC EXCLUDE_FROM_ALL exercise.cpp mutate.cpp)
target_link_libraries(fuzz_support PUBLIC isonnx_core isonnx_headers isonnx_onnx)

foreach(name load run message text receipt)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp sanitizer_options.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
