# ISONNX_CASES is the folder of suites that tests/data/prepare.sh writes. Without it, the tests get
# the one suite that needs no Python: onnx's backend tests, as far as they have golden fingerprints.

if(NOT ISONNX_CASES)
  set(ISONNX_CASES ${CMAKE_CURRENT_BINARY_DIR}/cases)
  file(REMOVE_RECURSE ${ISONNX_CASES})
  file(WRITE ${ISONNX_CASES}/backend/sources.sha256 "")
  file(READ golden/backend.txt golden)
  file(GLOB cases ${OnnxSources_DIRECTORY}/onnx/backend/test/data/*/test_*)
  foreach(case ${cases})
    cmake_path(GET case FILENAME name)
    string(FIND "\n${golden}" "\n${name} " place)
    if(place GREATER -1)
      file(CREATE_LINK ${case} ${ISONNX_CASES}/backend/${name} SYMBOLIC)
    endif()
  endforeach()
endif()
