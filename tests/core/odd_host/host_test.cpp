// A host that does all it can to change results. This file is compiled with -ffast-math.
#include <gtest/gtest.h>
#include <xmmintrin.h>

#include <cfenv>
#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <locale>
#include <string>

#include "isonnx/session.h"
#include "support/cases.h"

namespace isonnx::testing {
namespace {

constexpr unsigned kFlushToZero = 0x8040;

// tools/lib/hosts.mjs makes it, or else tests/CMakeLists.txt.
constexpr const char* kLocales = ISONNX_LOCALES;
constexpr const char* kLocale = "de_DE.ISO-8859-1";

void use_decimal_comma() {
  setenv("LOCPATH", kLocales, 1);
  std::locale::global(std::locale(kLocale));
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");
}

std::vector<std::string> fingerprints_in_odd_host(const Case& test, int rounding) {
  std::fesetround(rounding);
  _mm_setcsr(_mm_getcsr() | kFlushToZero);
  const unsigned settings = _mm_getcsr();
  const Session session = Session::from_file(test.model_path, {.threads = 2});
  std::vector<std::string> fingerprints;
  for (const DataSet& data : test.data_sets) {
    fingerprints.push_back(short_fingerprint(session.run(data.inputs)));
  }
  EXPECT_EQ(_mm_getcsr(), settings);
  EXPECT_EQ(std::fegetround(), rounding);
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  std::fesetenv(FE_DFL_ENV);
  return fingerprints;
}

TEST(Host, CannotChangeAGoldenFingerprint) {
  if (!std::filesystem::exists(std::filesystem::path(kLocales) / kLocale / "LC_NUMERIC")) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "the locale is missing";
    GTEST_SKIP() << "the locale is missing: install the package 'locales' and configure again";
  }
  if (may_lack("real")) GTEST_SKIP() << kUnprepared;
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  int count = 0;
  for (const char* suite : {"backend", "reported", "real"}) {
    for (const std::string& name : list_cases(suite)) {
      const Case test = read_case(name);
      const std::vector<std::string>* golden = golden_fingerprints(name);
      ASSERT_NE(golden, nullptr) << name;
      use_decimal_comma();
      EXPECT_EQ(fingerprints_in_odd_host(test, modes[count++ % 3]), *golden) << name;
      std::locale::global(std::locale::classic());
    }
  }
  EXPECT_GT(count, 1900);
}

}  // namespace
}  // namespace isonnx::testing

// glibc's newlocale leaks its copy of LOCPATH.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:argz_add_sep";
}
