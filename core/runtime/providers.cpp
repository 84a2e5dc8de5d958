#include "runtime/providers.h"

#include <string>

#include "base/fail.h"

namespace isonnx {

std::shared_ptr<Provider> choose_provider(const SessionOptions& options, SessionReport& report) {
  std::string reasons;
  for (const std::string& name : options.providers) {
    if (name == "cpu") {
      report.provider = name;
      return nullptr;
    }
    report.skipped_providers.push_back(text_of("'", name, "': this build has no such provider"));
    reasons += text_of(reasons.empty() ? "" : "; ", report.skipped_providers.back());
  }
  if (reasons.empty()) fail(ErrorCode::kInvalidArgument, "the list of providers is empty");
  fail(ErrorCode::kDeviceUnavailable, reasons);
}

}  // namespace isonnx
