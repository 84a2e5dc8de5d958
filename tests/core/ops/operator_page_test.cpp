#include "ops/operator_page.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <span>

#include "base/os/files.h"

namespace isonnx::testing {
namespace {

TEST(OperatorPage, IsCurrent) {
  const std::string path = "docs/operators.md";
  const std::string page = operator_page();
  if (std::getenv("ISONNX_WRITE_DOCS") != nullptr)
    replace_file(path, std::as_bytes(std::span(page)));
  const std::vector<std::byte> stored = read_file(path);
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(stored.data()), stored.size()), page)
      << "set ISONNX_WRITE_DOCS=1 to rewrite " << path;
}

TEST(OperatorPage, OnlyImageDecoderIsMissing) {
  EXPECT_EQ(incomplete_operators(), std::vector<std::string>{"ImageDecoder"});
}

}  // namespace
}  // namespace isonnx::testing
