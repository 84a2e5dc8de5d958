cmake_minimum_required(VERSION 3.16)
project(application C CXX)

find_package(isonnx 0.1 REQUIRED)

file(GLOB sources *.c *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE isonnx::isonnx)
endforeach()
