# Sets OnnxSources_DIRECTORY to the folder that holds onnx/defs: OnnxSources_ROOT if that is given,
# and else where Python finds its package `onnx`, which ships the C++ sources.
# The version is that of the newest opset.

set(OnnxSources_DIRECTORY ${OnnxSources_ROOT})
if(OnnxSources_DIRECTORY)
  cmake_path(ABSOLUTE_PATH OnnxSources_DIRECTORY BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
else()
  # The one that `pip` installs for is the first on the path, and not the newest.
  find_program(OnnxSources_PYTHON NAMES python3 python NAMES_PER_DIR NO_CACHE)
  execute_process(
    COMMAND ${OnnxSources_PYTHON} -c "import importlib.util; print(importlib.util.find_spec('onnx').origin)"
    OUTPUT_VARIABLE origin ERROR_QUIET)
  string(REGEX REPLACE "/onnx/__init__.py\n$" "" OnnxSources_DIRECTORY "${origin}")
endif()

if(EXISTS ${OnnxSources_DIRECTORY}/onnx/defs/schema.cc)
  # A wheel and a checkout state their release in different ways, but both show their newest opset.
  file(STRINGS ${OnnxSources_DIRECTORY}/onnx/defs/operator_sets.h opsets REGEX "^class OpSet_Onnx_ver")
  list(LENGTH opsets newest_opset)
  # The schemas are part of what a model means, so newer ones do not do.
  if(newest_opset EQUAL OnnxSources_FIND_VERSION)
    set(OnnxSources_FOUND TRUE)
  else()
    message(STATUS "The onnx in ${OnnxSources_DIRECTORY} ends at opset ${newest_opset}, not ${OnnxSources_FIND_VERSION}")
  endif()
endif()
