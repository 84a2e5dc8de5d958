# libisonnx.so, and what `cmake --install` and `find_package(isonnx)` need.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)

# The library carries its own libstdc++, as the host's may be older. But it takes the exception
# state and operator new from the host's, since exceptions and strings cross between the two.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE whole_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_AR} t ${whole_runtime} OUTPUT_VARIABLE members)
string(REGEX MATCHALL "(eh_globals|(new|del)_op[a-z]*)\\.o" shared_members "${members}")
set(private_runtime ${CMAKE_CURRENT_BINARY_DIR}/private_runtime.a)
add_custom_command(OUTPUT ${private_runtime}
  COMMAND ${CMAKE_COMMAND} -E copy ${whole_runtime} ${private_runtime}
  COMMAND ${CMAKE_AR} d ${private_runtime} ${shared_members})
add_custom_target(private_runtime DEPENDS ${private_runtime})

# CMake wants a source, though all of the code comes from the archive.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(isonnx_shared SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
add_dependencies(isonnx_shared private_runtime)
set_target_properties(isonnx_shared PROPERTIES
  OUTPUT_NAME isonnx EXPORT_NAME isonnx VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
get_target_property(link_options isonnx_shared LINK_OPTIONS)
list(FILTER link_options EXCLUDE REGEX "^-static-lib")
# The pool's threads outlive dlclose, so the file must stay mapped.
set_property(TARGET isonnx_shared PROPERTY LINK_OPTIONS ${link_options}
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete
  LINKER:--no-undefined LINKER:--strip-debug)
target_link_libraries(isonnx_shared PRIVATE
  $<LINK_LIBRARY:WHOLE_ARCHIVE,isonnx> third_party::onnx third_party::re2 ${private_runtime})
target_compile_features(isonnx_shared INTERFACE cxx_std_20)

install(TARGETS isonnx_shared EXPORT isonnx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/include/isonnx TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/THIRD_PARTY_NOTICES.md TYPE DOC)
if(ISONNX_CUDA)
  install(FILES ${PROJECT_BINARY_DIR}/libisonnx_cuda.so TYPE LIB)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/isonnx)
install(EXPORT isonnx NAMESPACE isonnx:: FILE isonnxConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(isonnxConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/isonnxConfigVersion.cmake DESTINATION ${package_folder})
