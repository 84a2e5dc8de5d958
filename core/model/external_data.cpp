#include "model/external_data.h"

#include <algorithm>
#include <string_view>

#include "base/fail.h"
#include "base/os/files.h"

namespace isonnx {
namespace {

// With its final slash.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace

void check_data_location(const std::string& location) {
  // Windows and URLs also take a backslash as a separator, and a colon starts a drive or a scheme.
  std::string path = "/" + location + "/";
  std::ranges::replace(path, '\\', '/');
  const bool has_control = std::ranges::any_of(path, [](unsigned char c) { return c < 0x20; });
  const auto has = [&](std::string_view part) { return path.find(part) != std::string::npos; };
  if (path.starts_with("//") || has("/../") || has(":") || has_control) {
    fail(ErrorCode::kInvalidModel, "the external data location '", location,
         "' is not a relative path inside the model's folder");
  }
}

ExternalDataReader files_beside(const std::string& model_path) {
  return
      [model_path](const std::string& location, uint64_t offset, std::span<std::byte> destination) {
        const std::string folder = folder_of(model_path);
        const std::string path = real_path(folder + location);
        const std::string real_folder = real_path(folder + ".");
        if (!path.starts_with(real_folder == "/" ? real_folder : real_folder + "/") &&
            !path.starts_with(folder_of(real_path(model_path)))) {
          fail(ErrorCode::kInvalidModel, "the external data file '", location,
               "' is a link that leaves the model's folder");
        }
        InputFile(path).read(offset, destination);
      };
}

}  // namespace isonnx
