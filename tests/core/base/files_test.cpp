#include "base/os/files.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "support/run.h"

namespace isonnx::testing {
namespace {

namespace fs = std::filesystem;

class ReplaceFile : public ::testing::Test {
 protected:
  ReplaceFile() { fs::create_directories(folder / "inner"); }
  ~ReplaceFile() override { fs::remove_all(folder); }

  const fs::path folder = fs::temp_directory_path() / ("isonnx-" + std::to_string(getpid()));
  const fs::path file = folder / "inner/model.onnx";
  const std::vector<std::byte> earlier = std::vector(10, std::byte{1});
  const std::vector<std::byte> later = std::vector(5000, std::byte{2});
};

TEST_F(ReplaceFile, KeepsLinksAndPermissions) {
  fs::create_symlink("inner/model.onnx", folder / "near");
  fs::create_symlink(folder / "near", folder / "far");
  replace_file(folder / "far", earlier);
  for (const auto mode : {fs::perms(0600), fs::perms(0666)}) {
    fs::permissions(file, mode);
    replace_file(folder / "far", later);
    EXPECT_EQ(fs::status(file).permissions(), mode);
  }
  EXPECT_EQ(read_file(file), later);
  EXPECT_TRUE(fs::is_symlink(folder / "far") && fs::is_symlink(folder / "near"));
}

TEST_F(ReplaceFile, RefusesLinksThatNeverEnd) {
  fs::create_symlink("model.onnx", file);
  EXPECT_TRUE(
      fails_with(ErrorCode::kIoError, "symbolic links", [&] { replace_file(file, later); }));
}

TEST_F(ReplaceFile, WritesIntoAPipe) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  const int reader = open(file.c_str(), O_RDONLY | O_NONBLOCK);
  replace_file(file, earlier);
  char bytes[100];
  EXPECT_EQ(read(reader, bytes, sizeof bytes), std::ssize(earlier));
  close(reader);
  EXPECT_TRUE(fs::is_fifo(file));
}

TEST_F(ReplaceFile, LeavesOnlyTheOldFileIfThereIsNoRoom) {
  replace_file(file, earlier);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto failure =
      fails_with(ErrorCode::kIoError, "too large", [&] { replace_file(file, later); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(failure);
  EXPECT_EQ(read_file(file), earlier);
  EXPECT_EQ(std::distance(fs::directory_iterator(file.parent_path()), {}), 1);
}

}  // namespace
}  // namespace isonnx::testing
