# libisonnx.so, and what `cmake --install` and `find_package(isonnx)` need.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)

add_library(isonnx SHARED ${ISONNX_CORE_OBJECTS})
add_library(isonnx::isonnx ALIAS isonnx)
set_target_properties(isonnx PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(isonnx INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
target_compile_features(isonnx INTERFACE cxx_std_20)
target_link_libraries(isonnx PRIVATE isonnx_libraries)
# The pool's threads outlive dlclose, so the file must stay mapped.
target_link_options(isonnx PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

install(TARGETS isonnx EXPORT isonnx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/include/isonnx TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/THIRD_PARTY_NOTICES.md TYPE DOC)
if(ISONNX_CUDA)
  install(FILES ${PROJECT_BINARY_DIR}/libisonnx_cuda.so TYPE LIB)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/isonnx)
install(EXPORT isonnx NAMESPACE isonnx:: FILE isonnxConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(isonnxConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/isonnxConfigVersion.cmake DESTINATION ${package_folder})
