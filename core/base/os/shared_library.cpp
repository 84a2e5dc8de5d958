#include "base/os/shared_library.h"

#ifndef __EMSCRIPTEN__
#include <dlfcn.h>
#include <link.h>
#endif

#include <climits>
#include <cstdlib>

#include "base/fail.h"

namespace isonnx {

#ifdef __EMSCRIPTEN__

const void* load_symbol(const std::string& /*library*/, const char* /*symbol*/) {
  fail(ErrorCode::kDeviceUnavailable, "WebAssembly runs only on the CPU");
}

#else

namespace {

// Of the program or addon that holds this code. dlopen's $ORIGIN would not do: under a sanitizer
// or profiler that wraps dlopen, it means the wrapper's folder.
std::string own_folder() {
  static const char kAnchor = 0;
  Dl_info symbol;
  void* map = nullptr;
  if (dladdr1(&kAnchor, &symbol, &map, RTLD_DL_LINKMAP) == 0) return "";
  const char* name = static_cast<const link_map*>(map)->l_name;
  char resolved[PATH_MAX];
  if (realpath(*name != '\0' ? name : "/proc/self/exe", resolved) == nullptr) return "";
  const std::string path = resolved;
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace

const void* load_symbol(const std::string& library, const char* symbol) {
  const std::string file = text_of("lib", library, ".so");
  void* handle = dlopen((own_folder() + file).c_str(), RTLD_NOW);
  if (handle == nullptr) handle = dlopen(file.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    fail(ErrorCode::kDeviceUnavailable, "this optional part is not installed (", dlerror(), ")");
  }
  return dlsym(handle, symbol);
}

#endif

}  // namespace isonnx
