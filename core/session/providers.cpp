#include "session/providers.h"

#include <memory>
#include <string>

#include "base/fail.h"
#include "base/os/shared_library.h"

namespace isonnx {
namespace {

const ProviderEntry& load_library(const std::string& name) {
  if (name != "cuda") fail(ErrorCode::kDeviceUnavailable, "there is no such provider");
  const std::string library = "isonnx_" + name;
  const auto* entry = static_cast<const ProviderEntry*>(load_symbol(library, "isonnx_provider"));
  if (entry == nullptr || entry->interface_version != kProviderInterfaceVersion) {
    fail(ErrorCode::kDeviceUnavailable, "the library ", library,
         " belongs to another version of isonnx");
  }
  return *entry;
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

}  // namespace isonnx
