# Its own CMake files name the target and the header in another way in each version.

find_path(Utf8Cpp_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Utf8Cpp REQUIRED_VARS Utf8Cpp_INCLUDE_DIR)
