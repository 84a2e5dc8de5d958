# The library `isonnx`: everything under core/.

glob_sources(core_sources core)
list(FILTER core_sources EXCLUDE REGEX "/core/kernels/(lanes|dot)/")
list(TRANSFORM onnx_includes PREPEND -isystem OUTPUT_VARIABLE onnx_options)

# What runs once for each model is compiled for size, and what runs for each element for speed.
foreach(source ${core_sources})
  if(source MATCHES "/core/(runtime|kernels|math)/")
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O2)
  elseif(source MATCHES "/core/model/")
    set_source_files_properties(${source} PROPERTIES
      COMPILE_OPTIONS "-Os;${onnx_options}" COMPILE_DEFINITIONS "${onnx_definitions}")
  else()
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Os)
  endif()
endforeach()

add_library(isonnx STATIC ${core_sources} ${ISONNX_KERNEL_OBJECTS})
add_library(isonnx::isonnx ALIAS isonnx)
target_include_directories(isonnx PUBLIC core/include)
target_link_libraries(isonnx PRIVATE isonnx_headers third_party::re2 third_party::sha256 ${CMAKE_DL_LIBS})
target_link_libraries(isonnx INTERFACE $<LINK_ONLY:third_party::onnx>)
if(ISONNX_LTO)
  # What casts, compares and delivers values. The other objects are then the native build's, which
  # ccache has, and the link takes a fraction of the time.
  list(FILTER core_sources INCLUDE REGEX "/core/(base|math|kernels|runtime|ops/elementwise)/")
  set_property(SOURCE ${core_sources} APPEND PROPERTY COMPILE_OPTIONS -flto)
  target_link_options(isonnx INTERFACE -flto=auto -ffp-contract=off)
  set(CMAKE_AR ${CMAKE_CXX_COMPILER_AR})
  set(CMAKE_RANLIB ${CMAKE_CXX_COMPILER_RANLIB})
endif()
