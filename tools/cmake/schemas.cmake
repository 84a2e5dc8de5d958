# Lists onnx's schema factories in standard_schemas.inc, so that a model builds only those it uses.

set(schema_rows "")
foreach(part "" _ml)
  file(READ ${ISONNX_SOURCES}/onnx/onnx/defs/operator_sets${part}.h text)
  string(REGEX MATCHALL "GetOpSchema<[A-Z_]+\\([^)]+\\)" calls "${text}")
  foreach(call ${calls})
    string(REGEX MATCH "\\((Onnx|OnnxML), ([0-9]+), ([A-Za-z0-9]+)\\)" call "${call}")
    set(domain "")
    if(part)
      set(domain ai.onnx.ml)
    endif()
    string(APPEND schema_rows "{\"${domain}\", \"${CMAKE_MATCH_3}\", ${CMAKE_MATCH_2}, "
      "onnx::GetOpSchema<onnx::${CMAKE_MATCH_3}_${CMAKE_MATCH_1}_ver${CMAKE_MATCH_2}>},\n")
  endforeach()
endforeach()
# The other preview operators are for training.
string(APPEND schema_rows
  "{\"ai.onnx.preview\", \"FlexAttention\", 1, onnx::GetOpSchema<onnx::FlexAttention_OnnxPreview_ver1>},\n")

file(CONFIGURE OUTPUT generated/standard_schemas.inc CONTENT "${schema_rows}")
set_source_files_properties(core/model/schemas.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
