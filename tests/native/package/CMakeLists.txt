# A user's project, which takes isonnx as an installed package or as a folder.
cmake_minimum_required(VERSION 3.16)
project(application C CXX)

if(ISONNX_FOLDER)
  add_subdirectory(${ISONNX_FOLDER} isonnx)
else()
  find_package(isonnx 0.1 REQUIRED)
endif()
find_package(Eigen3 REQUIRED)

file(GLOB sources *.c *.cpp)
foreach(source ${sources} ${MORE_SOURCES})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE isonnx::isonnx Eigen3::Eigen)
endforeach()
