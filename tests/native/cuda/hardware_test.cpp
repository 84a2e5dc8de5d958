// Uses the real library. Without a GPU, the tests that need one are skipped.
#include <cstdio>

#include "models.h"
#include "rig.h"

namespace isonnx::testing {

bool is_emulated() { return false; }

namespace {

TEST(Library, LoadsAndRunsOrNamesWhatIsMissing) {
  const Session session = session_from_text(kNetwork, {.providers = {"cuda", "cpu"}});
  const SessionReport& report = session.report();
  std::printf("Provider: %s. Instruction sets to compare with:", report.provider.c_str());
  for (const std::string& set : reference_sets()) std::printf(" %s", set.c_str());
  std::puts(".");
  EXPECT_TRUE(runs_as_on_cpu(session, network_input(3)));
  if (report.provider == "cuda") return;

  ASSERT_EQ(report.skipped_providers.size(), 1U);
  const std::string& reason = report.skipped_providers[0];
  EXPECT_EQ(reason.find("libisonnx_cuda.so"), std::string::npos) << reason;
  EXPECT_TRUE(fails_with(ErrorCode::kDeviceUnavailable, reason,
                         [] { session_from_text(kNetwork, on_cuda()); }));
}

}  // namespace
}  // namespace isonnx::testing
