#include "base/os/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/fail.h"
#include "base/job.h"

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
  // A device or a pipe cannot be synchronized.
  if (error == 0 && fsync(descriptor) != 0 && errno != EINVAL) error = errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error;
}

// With its last slash.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Past all links. The file that they end at need not exist, but they must end.
std::string destination_of(std::string path) {
  char target[PATH_MAX];
  for (ssize_t size = 0; (size = readlink(path.c_str(), target, sizeof target)) > 0;) {
    path = (target[0] == '/' ? "" : folder_of(path)).append(target, size);
  }
  return path;
}

// Only root may give a file away. Another group must not get the old one's rights.
void take_over_access(int descriptor, const struct stat& old) {
  const bool has_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                         fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(descriptor, has_group ? old.st_mode : old.st_mode & ~S_IRWXG);
}

// Returns 0 or an errno. `old` is null if there is no file yet.
int write_through_draft(const std::string& path, std::span<const std::byte> bytes,
                        const struct stat* old) {
  static std::atomic<unsigned> drafts = 0;
  std::string draft;
  int descriptor = -1;
  do {
    draft = text_of(folder_of(path), ".isonnx-", getpid(), "-", drafts++, ".tmp");
    descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor < 0) return errno;
  if (old != nullptr) take_over_access(descriptor, *old);
  int error = write_and_close(descriptor, bytes);
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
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
  version_ = text_of(status.st_dev, " ", status.st_ino, " ", size_, " ", status.st_mtim.tv_sec, " ",
                     status.st_mtim.tv_nsec);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(uint64_t offset, std::span<std::byte> destination) const {
  const size_t wanted = destination.size();
  for (size_t done = 0; done < wanted;) {
    check_abort();
    const size_t part = std::min<size_t>(wanted - done, 8 << 20);
    const ssize_t count = offset > size_ ? 0
                                         : pread(descriptor_, &destination[done], part,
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
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_system("write", path, errno);
  int error = 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A device or a pipe has no contents to keep, and must itself stay.
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    error = descriptor < 0 ? errno : write_and_close(descriptor, bytes);
  } else {
    error = write_through_draft(destination_of(path), bytes, exists ? &old : nullptr);
  }
  if (error != 0) fail_system("write", path, error);
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (real == nullptr) fail_system("open", path, errno);
  return real.get();
}

}  // namespace isonnx
