#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Each failure is an IO_ERROR that names the path and the system's reason.
namespace isonnx {

// A regular file that is open for reading.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  uint64_t size() const { return size_; }
  // Differs for a file that has taken this one's place, and for this one once it is written to.
  const std::string& version() const { return version_; }
  // Throws if the file ends first.
  void read(uint64_t offset, std::span<std::byte> destination) const;

 private:
  std::string path_;
  int descriptor_;
  uint64_t size_ = 0;
  std::string version_;
};

std::vector<std::byte> read_file(const std::string& path);

// If this fails, a file that was there stays as it was. Links, owner and permissions stay anyway.
void replace_file(const std::string& path, std::span<const std::byte> bytes);

// Absolute, and without symbolic links.
std::string real_path(const std::string& path);

}  // namespace isonnx
