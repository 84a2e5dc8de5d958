// Tests what only an emulated machine can show.
#include <algorithm>

#include "emulation/machine.h"
#include "models.h"
#include "rig.h"
#include "session/providers.h"

namespace isonnx::testing {

bool is_emulated() { return true; }

namespace {

using emulation::machine;

class Emulated : public ::testing::Test {
 protected:
  void SetUp() override { machine() = {}; }
  void TearDown() override {
    machine() = {};
    EXPECT_EQ(emulation::live_resources(), 0);
  }
};

void expect_refusal_and_fallback(ErrorCode code, const std::string& cause) {
  EXPECT_TRUE(fails_with(code, cause, [] { session_from_text(kNetwork, on_cuda()); }));
  const Session session = session_from_text(kNetwork, {.providers = {"cuda", "cpu"}});
  EXPECT_EQ(session.report().provider, "cpu");
  ASSERT_EQ(session.report().skipped_providers.size(), 1U);
  EXPECT_NE(session.report().skipped_providers[0].find(cause), std::string::npos);
  EXPECT_TRUE(runs_as_on_cpu(session, network_input(3)));
}

TEST_F(Emulated, NoDriver) {
  machine().driver_version = 0;
  expect_refusal_and_fallback(ErrorCode::kDeviceUnavailable, "no NVIDIA driver");
}

TEST_F(Emulated, OldDriver) {
  machine().driver_version = 12040;
  expect_refusal_and_fallback(ErrorCode::kDeviceUnavailable, "supports CUDA 12.4, but 13.0 is");
}

TEST_F(Emulated, NoDevice) {
  machine().has_device = false;
  expect_refusal_and_fallback(ErrorCode::kDeviceUnavailable, "cudaErrorNoDevice");
}

TEST_F(Emulated, OldDevice) {
  machine().capability = 61;
  expect_refusal_and_fallback(ErrorCode::kDeviceUnavailable, "compute capability 6.1");
}

TEST_F(Emulated, NoMemoryForTheWeights) {
  machine().memory_bytes = 8;
  expect_refusal_and_fallback(ErrorCode::kOutOfMemory, "the GPU has no room");
}

TEST_F(Emulated, NoMemoryForOneRun) {
  machine().memory_bytes = 10'000;
  const Session session = session_from_text(kNetwork, on_cuda());
  EXPECT_TRUE(fails_with(ErrorCode::kOutOfMemory, "the GPU has no room",
                         [&] { session.run(network_input(1000)); }));
  EXPECT_TRUE(runs_as_on_cpu(session, network_input(3)));
}

TEST_F(Emulated, RepeatedShapesOnlyReplayAGraph) {
  const Session session = session_from_text(kNetwork, on_cuda());
  session.run(network_input(5));
  session.run(network_input(5));
  machine() = {};
  EXPECT_TRUE(runs_as_on_cpu(session, network_input(5, 7)));
  EXPECT_EQ(machine().graph_launches, 1);
  EXPECT_EQ(machine().graph_updates, 0);
  EXPECT_EQ(machine().kernel_launches, 0);
  EXPECT_EQ(machine().allocations, 0);
  EXPECT_EQ(machine().downloaded_bytes, 10 * sizeof(float));
}

TEST_F(Emulated, WeightsAreUploadedOnce) {
  const SessionOptions zeros{.external_data = [](const std::string&, uint64_t, auto bytes) {
    std::ranges::fill(bytes, std::byte{0});
  }};
  const Session session = session_from_text(R"(
    <ir_version: 10, opset_import: ["" : 21]>
    g (float[1, 256] x) => (float[1, 256] y) <float[256, 256] w = ["location": "w"]> {
      a = MatMul (x, w)
      y = MatMul (a, w)
    })",
                                            on_cuda(zeros));
  for (int run = 0; run < 3; ++run) session.run({{"x", Tensor(ElementType::kFloat32, {1, 256})}});
  EXPECT_EQ(machine().uploaded_bytes, sizeof(float) * 256 * 256);
}

// Each call to CUDA fails in turn. The session then throws, or else nothing depended on the call.
TEST_F(Emulated, EveryFailureIsReportedAndLeaksNothing) {
  const auto work = [] {
    const Session session = session_from_text(kNetwork, on_cuda());
    for (const int64_t rows : {3, 3, 3, 300, 3}) {
      EXPECT_TRUE(runs_as_on_cpu(session, network_input(rows)));
    }
    return machine().calls;
  };
  const int64_t calls_before_release = work();
  for (int64_t call = 0; call < machine().calls || call < calls_before_release; ++call) {
    machine() = {.failing_call = call};
    try {
      work();
      EXPECT_GE(call, calls_before_release - 1) << "this failure went unnoticed";
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find("cudaErrorUnknown"), std::string::npos)
          << error.what();
    }
    ASSERT_EQ(emulation::live_resources(), 0) << "after call " << call;
  }
}

}  // namespace
}  // namespace isonnx::testing
