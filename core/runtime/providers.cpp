#include "runtime/providers.h"

#ifndef __EMSCRIPTEN__
#include <dlfcn.h>
#include <link.h>
#endif

#include <climits>
#include <cstdlib>

#include "base/fail.h"
#include "graph/graph.h"

namespace isonnx {
namespace {

const ProviderEntry* substitute = nullptr;

#ifndef __EMSCRIPTEN__
// Of the program or addon that holds this code. dlopen's $ORIGIN would not do: under a sanitizer
// or profiler that wraps dlopen, it means the wrapper's folder.
std::string own_folder() {
  Dl_info symbol;
  void* map = nullptr;
  if (dladdr1(&substitute, &symbol, &map, RTLD_DL_LINKMAP) == 0) return "";
  const char* name = static_cast<const link_map*>(map)->l_name;
  char resolved[PATH_MAX];
  if (realpath(*name != '\0' ? name : "/proc/self/exe", resolved) == nullptr) return "";
  const std::string path = resolved;
  return path.substr(0, path.rfind('/') + 1);
}
#endif

// A library is never unloaded: tensors that outlive their session still need its code.
const ProviderEntry& load_library([[maybe_unused]] const std::string& name) {
#ifdef __EMSCRIPTEN__
  fail(ErrorCode::kDeviceUnavailable, "WebAssembly runs only on the CPU");
#else
  if (name != "cuda") fail(ErrorCode::kDeviceUnavailable, "there is no such provider");
  if (substitute != nullptr) return *substitute;
  const std::string file = text_of("libisonnx_", name, ".so");
  void* library = dlopen((own_folder() + file).c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen(file.c_str(), RTLD_NOW);
  if (library == nullptr) {
    fail(ErrorCode::kDeviceUnavailable, "this optional part is not installed (", dlerror(), ")");
  }
  const auto* entry = static_cast<const ProviderEntry*>(dlsym(library, "isonnx_provider"));
  if (entry == nullptr || entry->interface_version != kProviderInterfaceVersion) {
    fail(ErrorCode::kDeviceUnavailable, file, " belongs to another version of isonnx");
  }
  return *entry;
#endif
}

bool is_device_trouble(ErrorCode code) {
  return code == ErrorCode::kDeviceUnavailable || code == ErrorCode::kDeviceError ||
         code == ErrorCode::kOutOfMemory;
}

}  // namespace

std::shared_ptr<Provider> open_provider(const std::string& name, Numerics numerics) {
  std::shared_ptr<Provider> provider;
  throw_if_failed(load_library(name).open(numerics, provider));
  return provider;
}

void load_on_first_provider(
    const SessionOptions& options,
    FunctionRef<void(std::shared_ptr<Provider> provider, SessionReport report)> load) {
  if (options.providers.empty())
    fail(ErrorCode::kInvalidArgument, "the list of providers is empty");
  SessionReport report;
  std::string reasons;
  ErrorCode code = ErrorCode::kDeviceUnavailable;
  for (const std::string& name : options.providers) {
    report.provider = name;
    if (name == "cpu") return load(nullptr, report);
    try {
      return load(open_provider(name, options.numerics), report);
    } catch (const Error& error) {
      code = error.code();
      if (!is_device_trouble(code)) throw;
      report.skipped_providers.push_back(text_of("'", name, "': ", error.cause()));
      reasons += text_of(reasons.empty() ? "" : "; ", report.skipped_providers.back());
    }
  }
  fail(code, reasons);
}

void substitute_provider_library(const ProviderEntry* entry) { substitute = entry; }

void throw_if_failed(const Status& status) {
  if (!status) return;
  if (status->node == nullptr) throw Error(status->code, status->cause);
  throw QueuedError(status->code, text_of(status->node->describe(), ": ", status->cause));
}

}  // namespace isonnx
