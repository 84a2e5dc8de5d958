#include <algorithm>
#include <cstring>
#include <thread>

#include "base/fail.h"
#include "models.h"
#include "rig.h"
#include "session/providers.h"

namespace isonnx::testing {
namespace {

using CudaSession = DeviceTest;

Tensor to_host(const Tensor& device) {
  EXPECT_EQ(device.location(), Location::kDevice);
  Tensor host(device.type(), device.shape());
  open_provider("cuda", Numerics::kFused)
      ->make_queue()
      ->download(host.data(), device.data(), device.byte_size());
  return host;
}

Session identity_of(const char* type) {
  return session_from_text(text_of(R"(<ir_version: 10, opset_import: ["" : 21]> g ()", type,
                                   "[] x) => (", type, "[] y) { y = Identity (x) }"),
                           on_cuda());
}

TEST_F(CudaSession, ReportsWhatRanWhere) {
  const Session session = session_from_text(kNetwork, on_cuda({.optimize = false}));
  EXPECT_EQ(session.report().provider, "cuda");
  const auto provider_of = [&](std::string_view name) {
    return std::ranges::find(session.report().placement, name, &NodePlacement::name)->provider;
  };
  EXPECT_EQ(provider_of("first"), "cuda");
  EXPECT_EQ(provider_of("softmax"), "cuda");
  EXPECT_EQ(provider_of("count"), "cpu");
}

TEST_F(CudaSession, FollowsChangingShapesAndValues) {
  const Session session = session_from_text(kNetwork, on_cuda());
  float seed = 0;
  for (const int64_t rows : {3, 3, 3, 3, 0, 5, 3, 5, 5, 40'000, 3, 40'000, 40'000, 5}) {
    EXPECT_TRUE(runs_as_on_cpu(session, network_input(rows, ++seed))) << rows << " rows";
  }
}

TEST_F(CudaSession, TakesAndGivesDeviceMemory) {
  const Session source = identity_of("float");
  const Session session = session_from_text(kNetwork, on_cuda());
  const RunOptions keep{.outputs_on_device = true};
  std::vector<Tensor> results;
  for (const float seed : {1.0F, 2.0F, 3.0F, 4.0F}) {
    const Tensor x = source.run(network_input(7, seed), keep).at("y").tensor();
    const Tensor borrowed = Tensor::borrow(x.type(), x.shape(), x.data(), Location::kDevice);
    results.push_back(session.run({{"x", borrowed}}, keep).at("y").tensor());
    EXPECT_TRUE(same_bits(to_host(x), network_input(7, seed).at("x").tensor()));
  }
  // No run has changed an earlier one's output.
  float seed = 0;
  for (const Tensor& result : results) {
    EXPECT_TRUE(same_bits(to_host(result), session.run(network_input(7, ++seed)).at("y").tensor()));
  }
}

TEST_F(CudaSession, MakesNansCanonicalInDeviceOutputs) {
  using enum ElementType;
  for (const auto& [type, name] : {std::pair{kFloat32, "float"},
                                   {kFloat64, "double"},
                                   {kFloat16, "float16"},
                                   {kBFloat16, "bfloat16"},
                                   {kFloat8E5M2, "float8e5m2"},
                                   {kFloat8E4M3FN, "float8e4m3fn"}}) {
    // Every pattern of the top two bytes.
    const size_t size = size_of(type);
    Tensor x(type, {65536});
    for (size_t i = 0; i < x.byte_size(); ++i) {
      x.data<uint8_t>()[i] = static_cast<uint8_t>(i % size + 1 == size ? i / size : i / size >> 8);
    }
    const Session session = identity_of(name);
    const Tensor y = session.run({{"x", x}}, {.outputs_on_device = true}).at("y").tensor();
    const Tensor expected = session.run({{"x", x}}).at("y").tensor();
    EXPECT_EQ(std::memcmp(to_host(y).data(), expected.data(), x.byte_size()), 0) << name;
  }
}

TEST_F(CudaSession, NamesTheNodeThatFaultedAndRecovers) {
  const Session session = session_from_text(R"(
    <ir_version: 10, opset_import: ["" : 21]>
    g (float[3] x, int64[1] index, int32[1] divisor) => (int64[] y) {
      [lookup] a = Gather (x, index)
      b = Cast <to = 6> (a)
      [divide] c = Div (b, divisor)
      y = NonZero (c)
    })",
                                            on_cuda({.optimize = false}));
  const auto run = [&](int64_t index, int32_t divisor) {
    return session.run({{"x", tensor({3}, {1.0F, 2.0F, 3.0F})},
                        {"index", tensor<int64_t>({1}, {index})},
                        {"divisor", tensor<int32_t>({1}, {divisor})}});
  };
  EXPECT_TRUE(
      fails_with(ErrorCode::kIndexOutOfRange,
                 "RANGE: Gather node 'lookup': index -4 is out of range for an axis of size 3",
                 [&] { run(-4, 0); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::kDivisionByZero, "ZERO: Div node 'divide'", [&] { run(1, 0); }));
  EXPECT_TRUE(same_bits(run(1, 2).at("y").tensor(), tensor<int64_t>({1, 1}, {0})));
}

TEST_F(CudaSession, RunsOnSeveralThreadsAtOnce) {
  const Session session = session_from_text(kNetwork, on_cuda());
  std::vector<std::jthread> threads;
  for (const int64_t rows : {1, 9, 33, 200}) {
    threads.emplace_back([&session, rows] {
      for (int64_t run = 0; run < 20; ++run) {
        EXPECT_TRUE(
            runs_as_on_cpu(session, network_input(rows + run / 5, static_cast<float>(run))));
      }
    });
  }
}

TEST_F(CudaSession, RefusesMoreMemoryThanTheDeviceHas) {
  const std::shared_ptr<Provider> provider = open_provider("cuda", Numerics::kFused);
  EXPECT_TRUE(fails_with(ErrorCode::kOutOfMemory, "the GPU has no room for 1125899906842624",
                         [&] { provider->allocate(size_t{1} << 50); }));
  EXPECT_TRUE(runs_as_on_cpu(session_from_text(kNetwork, on_cuda()), network_input(3)));
}

}  // namespace
}  // namespace isonnx::testing
