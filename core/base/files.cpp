#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/fail.h"

namespace isonnx {
namespace {

[[noreturn]] void fail_system(const char* action, const std::string& path, int error) {
  fail(ErrorCode::kIoError, "cannot ", action, " '", path, "': ", std::strerror(error));
}

// Returns 0 or an errno.
int write_and_close(int descriptor, std::span<const std::byte> bytes) {
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) bytes = bytes.subspan(count);
    if (count < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && fsync(descriptor) != 0) error = errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error;
}

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_system("open", path, errno);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(ErrorCode::kIoError, "'", path, "' is ", S_ISDIR(status.st_mode) ? "a folder, " : "",
         "not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(uint64_t offset, std::span<std::byte> destination) const {
  const size_t wanted = destination.size();
  for (size_t done = 0; done < wanted;) {
    const ssize_t count = offset > size_ ? 0
                                         : pread(descriptor_, &destination[done], wanted - done,
                                                 static_cast<off_t>(offset + done));
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) fail_system("read", path_, errno);
    if (count == 0) {
      fail(ErrorCode::kIoError, "'", path_, "' has ", size_, " bytes, but ", wanted,
           " are needed at offset ", offset, "; is it cut off?");
    }
  }
}

std::vector<std::byte> read_file(const std::string& path) {
  const InputFile file(path);
  std::vector<std::byte> bytes(file.size());
  file.read(0, bytes);
  return bytes;
}

void replace_file(const std::string& path, std::span<const std::byte> bytes) {
  static std::atomic<unsigned> drafts = 0;
  const std::string draft = text_of(path, ".", getpid(), "-", drafts++, ".partial");
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_system("write", path, errno);
  struct stat old{};
  if (stat(path.c_str(), &old) == 0) fchmod(descriptor, old.st_mode);
  int error = write_and_close(descriptor, bytes);
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  fail_system("write", path, error);
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (real == nullptr) fail_system("open", path, errno);
  return real.get();
}

}  // namespace isonnx
