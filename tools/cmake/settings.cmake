# Flags for all of the project's code, and the third-party libraries as targets.

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
if(EMSCRIPTEN)
  add_link_options(-fwasm-exceptions -msimd128 -Wno-version-check)
else()
  # -Wpsabi remarks on vectors passed by value, which happens only in inlined code.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
  # What is built here must also run on a system with an older libstdc++.
  add_link_options(-static-libstdc++ -static-libgcc -pthread LINKER:--gc-sections)
  if(NOT ISONNX_LTO AND NOT CMAKE_CROSSCOMPILING)
    add_link_options(-fuse-ld=lld -B${ISONNX_CACHE}/main/bin)
  endif()
endif()

# These go last on each command line, so that they override the optimization level of every file.
if(ISONNX_FLAGS)
  string(APPEND CMAKE_CXX_COMPILE_OBJECT " ${ISONNX_FLAGS}")
  string(APPEND CMAKE_EXE_LINKER_FLAGS " ${ISONNX_FLAGS}")
endif()
if(ISONNX_FLAGS MATCHES fuzzer)
  add_compile_options(-fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unguided.txt)
endif()

foreach(name onnx re2 sha256 gtest)
  add_library(third_party::${name} STATIC IMPORTED)
  set_target_properties(third_party::${name} PROPERTIES
    IMPORTED_LOCATION ${ISONNX_LIBRARIES}/lib${name}.a
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_includes}"
    INTERFACE_COMPILE_DEFINITIONS "${${name}_definitions}")
endforeach()

# The core's own headers, with Eigen, fast_float and nlohmann/json.
add_library(isonnx_headers INTERFACE)
target_include_directories(isonnx_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/core/include)
target_include_directories(isonnx_headers SYSTEM INTERFACE ${ISONNX_SOURCES}/headers)

# Sets `result` to the .cpp files under the given folders, and notices when files come and go.
function(glob_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
