# The library isonnx_onnx: onnx's schemas, its text syntax and its protobuf classes.

set(onnx_folder ${OnnxSources_DIRECTORY}/onnx)

set(protos onnx-ml onnx-data onnx-operators-ml)
list(TRANSFORM protos REPLACE .+ ${onnx_folder}/\\0.proto OUTPUT_VARIABLE proto_files)
list(TRANSFORM protos REPLACE .+ ${ISONNX_GENERATED}/onnx/\\0.pb.cc OUTPUT_VARIABLE proto_sources)
list(TRANSFORM protos REPLACE .+ ${ISONNX_GENERATED}/onnx/\\0.pb.h OUTPUT_VARIABLE proto_headers)
file(MAKE_DIRECTORY ${ISONNX_GENERATED})
add_custom_command(OUTPUT ${proto_sources} ${proto_headers}
  COMMAND ${Protobuf_PROTOC_EXECUTABLE} --cpp_out=${ISONNX_GENERATED}
    --proto_path=${OnnxSources_DIRECTORY} ${proto_files}
  DEPENDS ${proto_files})
add_custom_target(isonnx_onnx_protos DEPENDS ${proto_headers})

file(GLOB_RECURSE onnx_sources ${onnx_folder}/defs/*.cc)
list(FILTER onnx_sources EXCLUDE REGEX "/defs/(printer\\.cc$|training/)")
list(APPEND onnx_sources
  ${onnx_folder}/common/assertions.cc ${onnx_folder}/common/status.cc ${onnx_folder}/inliner/inliner.cc)
add_library(isonnx_onnx STATIC ${onnx_sources} ${proto_sources})
add_dependencies(isonnx_onnx isonnx_onnx_protos)
# A Python package may hold classes that were generated for another protobuf, so ours come first.
target_include_directories(isonnx_onnx SYSTEM PUBLIC ${ISONNX_GENERATED} ${OnnxSources_DIRECTORY})
target_compile_definitions(isonnx_onnx PUBLIC ONNX_NAMESPACE=onnx ONNX_ML=1 ONNX_USE_LITE_PROTO=1
  __ONNX_NO_DOC_STRINGS __ONNX_DISABLE_STATIC_REGISTRATION)
target_compile_options(isonnx_onnx PRIVATE -Os -w)
target_link_libraries(isonnx_onnx PUBLIC protobuf::libprotobuf-lite)

# Compiled together, the files take a third of the time. Old and new schemas share private names.
set_target_properties(isonnx_onnx PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
list(FILTER onnx_sources EXCLUDE REGEX "/tensor_(proto_)?util\\.cc$") # They specialize templates.
foreach(source ${onnx_sources})
  set(group shared)
  if(source MATCHES "/(defs|old)\\.cc$")
    set(group ${CMAKE_MATCH_1})
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

# Lists onnx's schema factories, so that a model builds only those that it uses.
set(schema_rows "")
foreach(part "" _ml)
  file(READ ${onnx_folder}/defs/operator_sets${part}.h text)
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
file(CONFIGURE OUTPUT ${ISONNX_GENERATED}/standard_schemas.inc CONTENT "${schema_rows}")
