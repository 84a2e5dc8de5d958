# Every dependency. All that are missing are named in one message.

list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/find)
set(missing "")

# Takes a package's own CMake files where it has some, and else a find module if `MODULE` is given.
macro(isonnx_find package)
  cmake_parse_arguments(dependency MODULE "VERSION;NAME;INSTALL" "" ${ARGN})
  find_package(${package} ${dependency_VERSION} CONFIG QUIET)
  if(NOT ${package}_FOUND AND dependency_MODULE)
    find_package(${package} ${dependency_VERSION} MODULE QUIET)
  endif()
  if(NOT ${package}_FOUND)
    string(APPEND missing "  ${dependency_NAME}: ${dependency_INSTALL}\n")
  endif()
endmacro()

isonnx_find(OnnxSources MODULE VERSION 27 NAME "The sources of onnx 1.22"
  INSTALL "pip install onnx==1.22.0, or set OnnxSources_ROOT to a folder that holds onnx/defs")
isonnx_find(Protobuf MODULE NAME "Protocol Buffers" INSTALL "apt install libprotobuf-dev")
isonnx_find(re2 MODULE NAME "RE2" INSTALL "apt install libre2-dev")
isonnx_find(MbedTLS MODULE NAME "Mbed TLS" INSTALL "apt install libmbedtls-dev")
isonnx_find(Eigen3 NAME "Eigen" INSTALL "apt install libeigen3-dev")
isonnx_find(FastFloat NAME "fast_float" INSTALL "apt install libfast-float-dev")
isonnx_find(nlohmann_json NAME "JSON for Modern C++" INSTALL "apt install nlohmann-json3-dev")
find_package(Utf8Cpp MODULE QUIET)
if(NOT Utf8Cpp_FOUND)
  string(APPEND missing "  UTF8-CPP: apt install libutfcpp-dev\n")
endif()

# It must be of the library's version.
if(TARGET protobuf::protoc)
  get_target_property(Protobuf_PROTOC_EXECUTABLE protobuf::protoc LOCATION)
endif()
if(NOT Protobuf_PROTOC_EXECUTABLE)
  string(APPEND missing "  protoc: apt install protobuf-compiler\n")
endif()

if(ISONNX_TESTS)
  find_package(GTest QUIET)
  if(NOT TARGET GTest::gmock_main)
    string(APPEND missing "  GoogleTest: apt install libgmock-dev, or set ISONNX_TESTS=OFF\n")
  endif()
endif()

if(ISONNX_ADDON)
  isonnx_find(NodeAddonApi MODULE NAME "Node's headers and node-addon-api"
    INSTALL "npm install --ignore-scripts, and set NodeAddonApi_ROOT to Node's prefix")
endif()

if(ISONNX_CUDA)
  isonnx_find(CUDAToolkit MODULE VERSION 13 NAME "The CUDA Toolkit 13"
    INSTALL "install it from NVIDIA or conda-forge, and set CUDAToolkit_ROOT")
endif()

if(missing)
  message(FATAL_ERROR "isonnx cannot be built without these. The packages are Debian's; "
    "CMAKE_PREFIX_PATH names other places to look in.\n${missing}")
endif()
