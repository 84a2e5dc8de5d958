# Sets NodeAddonApi_INCLUDE_DIRS to the folders of Node's C headers and of their C++ wrapper.

find_path(NodeAddonApi_NODE_DIR node_api.h PATH_SUFFIXES node)
find_path(NodeAddonApi_WRAPPER_DIR napi.h HINTS ${PROJECT_SOURCE_DIR}/node_modules/node-addon-api)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NodeAddonApi
  REQUIRED_VARS NodeAddonApi_NODE_DIR NodeAddonApi_WRAPPER_DIR)
set(NodeAddonApi_INCLUDE_DIRS ${NodeAddonApi_WRAPPER_DIR} ${NodeAddonApi_NODE_DIR})
