#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <random>

#include "base/block_pool.h"
#include "base/memory.h"
#include "executor/arena.h"
#include "support/cases.h"
#include "support/models.h"

namespace {
std::atomic<int> allocations = 0;
}

// Every tensor outside the arena comes with one of these, for its reference count.
void* operator new(size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace isonnx::testing {
namespace {

TEST(Memory, ARepeatedRunAllocatesOnlyItsOutputs) {
  if (may_lack("real")) GTEST_SKIP() << kUnprepared;
  const std::vector<std::string> names = list_cases("real");
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    const Case real = read_case(name);
    const Session session = Session::from_file(real.model_path, {.threads = 1});
    const NamedValues& inputs = real.data_sets[0].inputs;
    session.run(inputs);
    session.run(inputs);
    const int before = allocations;
    const NamedValues outputs = session.run(inputs);
    // An entry in the map, its name, and the tensor.
    EXPECT_LE(allocations - before, 3 * std::ssize(outputs)) << name;
  }
}

TEST(Memory, InputsWeightsAndEarlierOutputsNeverChange) {
  for (const bool optimize : {false, true}) {
    const Session session =
        load(R"(g (float[2] x) => (float[2] x, float[2] w, float[1, 2] view, float[2] y)
        <float[2] w = {5, 6}, int64[2] shape = {1, 2}> {
      alias = Identity(x)
      a = Neg(alias)
      view = Reshape(a, shape)
      weights = Identity(w)
      y = Add(weights, a)
    })",
             {.optimize = optimize, .poison_freed_memory = true});
    const Tensor x = tensor<float>({2}, {1, 2});
    session.run({{"x", x}});
    const NamedValues first = session.run({{"x", Tensor::borrow(x.type(), x.shape(), x.data())}});
    for (auto& [name, value] : session.run({{"x", x}})) value.tensor().values<float>()[0] = 99;
    EXPECT_TRUE(same_bits(x, tensor<float>({2}, {1, 2})));
    EXPECT_TRUE(same_bits(first.at("view").tensor(), tensor<float>({1, 2}, {-1, -2})));
    EXPECT_TRUE(same_bits(first.at("y").tensor(), tensor<float>({2}, {4, 4})));
    EXPECT_EQ(fingerprint(session.run({{"x", x}})), fingerprint(first));
  }
}

TEST(BlockPool, ReusesOnlyWhatWasLetGoAndMayEndBeforeItsBlocks) {
  constexpr size_t kBytes = 1 << 20;
  std::shared_ptr<void> kept;
  {
    BlockPool pool(allocate_bytes);
    kept = pool.allocate(kBytes);
    std::memset(kept.get(), 7, kBytes);
    const void* dropped = pool.allocate(kBytes).get();
    pool.age();
    const std::shared_ptr<void> reused = pool.allocate(kBytes);
    const std::shared_ptr<void> fresh = pool.allocate(kBytes);
    EXPECT_EQ(reused.get(), dropped);
    EXPECT_NE(fresh, reused);
    std::memset(reused.get(), 0, kBytes);
    std::memset(fresh.get(), 0, kBytes);
  }
  const auto* bytes = static_cast<const char*>(kept.get());
  EXPECT_EQ(std::count(bytes, bytes + kBytes, 7), kBytes);
}

TEST(WeightMemory, KeepsBlocksApartAndMayEndBeforeThem) {
  std::vector<std::pair<std::shared_ptr<void>, size_t>> blocks;
  {
    WeightMemory weights;
    for (size_t i = 0; i < 60; ++i) {
      const size_t bytes = i == 40 ? 70 << 20 : 1 + i % 7 * 300'001;
      blocks.emplace_back(allocate_bytes(bytes), bytes);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(blocks[i].first.get()) % kAlignment, 0U);
      std::memset(blocks[i].first.get(), static_cast<int>(i), bytes);
      if (i % 3 == 2) blocks[i - 2] = {nullptr, 0};
    }
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    const std::span bytes(static_cast<const uint8_t*>(blocks[i].first.get()), blocks[i].second);
    EXPECT_EQ(std::ranges::count(bytes, i), std::ssize(bytes)) << i;
  }
}

TEST(Memory, AChainRunsInPlaceAndALimitIsAnError) {
  std::string nodes = "v0 = ConstantOfShape(x)";
  for (int i = 0; i < 20; ++i) nodes += text_of(" v", i + 1, " = Neg(v", i, ")");
  const Session session =
      load(text_of("g (int64[1] x) => (float y) {", nodes, " y = ReduceSum(v20) }"),
           {.optimize = false, .memory_limit = 5000});
  const auto run = [&](int64_t size) { return session.run({{"x", tensor({1}, {size})}}); };
  EXPECT_TRUE(fails_with(ErrorCode::kOutOfMemory, "the memory limit is 5000", [&] { run(2000); }));
  EXPECT_TRUE(same_bits(run(1000).at("y").tensor(), tensor({1}, {0.0f})));
}

// Under this limit there is room for one state, so neither branch can be copying it.
TEST(Memory, ABranchMayOverwriteWhatDiesWithItsIf) {
  const Session session =
      load(R"(g (int64[1] x, bool c) => (float y, float z) {
      a = ConstantOfShape <value = float[1] {2}> (x)
      kept = ReduceSum <keepdims = 0> (a)
      b = If(c) <then_branch = t () => (float[] r) { n = Neg(a) r = Add(n, kept) },
                 else_branch = e () => (float[] r) { r = If(c) <
                     then_branch = t () => (float[] q) { q = Identity(a) },
                     else_branch = e () => (float[] q) { q = Mul(a, kept) }> }>
      y = ReduceMax <keepdims = 0> (b)
      z = Neg(kept)
    })",
           {.optimize = false, .memory_limit = 6000, .poison_freed_memory = true});
  for (const bool condition : {true, false, true}) {
    const NamedValues outputs =
        session.run({{"x", tensor<int64_t>({1}, {1000})}, {"c", tensor({}, {condition})}});
    EXPECT_TRUE(same_bits(outputs.at("y").tensor(), tensor({}, {condition ? 1998.0f : 4000.0f})));
    EXPECT_TRUE(same_bits(outputs.at("z").tensor(), tensor({}, {-2000.0f})));
  }
}

TEST(Memory, AppendingInALoopChangesNoEarlierValue) {
  // Two values grow from each state, and a sequence keeps every third one.
  const Tensor y =
      y_of(R"(g (int64[1] x) => (int64[] y) <int64 n = {40}, int64 three = {3}, int64 zero = {0}> {
      none = SequenceEmpty <dtype = 7> ()
      last, all = Loop(n, "", x, none) <body = b (int64 i, bool c, int64[] a, seq(int64[]) s) => (bool d, int64[] z, seq(int64[]) t) {
        d = Identity(c)
        next = Add(i, x)
        rest = Mod(i, three)
        keeps = Equal(rest, zero)
        t = If(keeps) <then_branch = g () => (seq(int64[]) r) { other = Concat <axis = 0> (a, x) r = SequenceInsert(s, other) },
                       else_branch = g () => (seq(int64[]) r) { r = SequenceInsert(s, a) }>
        z = Concat <axis = 0> (a, next)
      }>
      joined = ConcatFromSequence <axis = 0> (all)
      grown = Loop(n, "", joined) <body = b (int64 i, bool c, int64[] a) => (bool d, int64[] z) {
        d = Identity(c) next = Sub(i, x) z = Concat <axis = 0> (a, next, x) }>
      y = Concat <axis = 0> (grown, joined)
    })",
           tensor<int64_t>({1}, {100}));
  std::vector<int64_t> state{100};
  std::vector<int64_t> joined;
  for (int64_t i = 0; i < 40; ++i) {
    joined.insert(joined.end(), state.begin(), state.end());
    if (i % 3 == 0) joined.push_back(100);
    state.push_back(100 + i);
  }
  std::vector<int64_t> expected = joined;
  for (int64_t i = 0; i < 40; ++i) expected.insert(expected.end(), {i - 100, 100});
  expected.insert(expected.end(), joined.begin(), joined.end());
  EXPECT_TRUE(same_bits(y, Tensor::copy_of<int64_t>({std::ssize(expected)}, expected)));
}

TEST(Memory, AnImpossibleSizeIsAnError) {
  const Session session = load("g (int64[2] x) => (float[] y) { y = ConstantOfShape(x) }");
  for (const int64_t size : {int64_t{1} << 26, int64_t{1} << 31, int64_t{1} << 40}) {
    EXPECT_TRUE(fails_with(ErrorCode::kOutOfMemory, "ConstantOfShape node 'y'",
                           [&] { session.run({{"x", tensor({2}, {size, size})}}); }));
  }
}

TEST(Arena, KeepsBlocksApartAndStopsAllocating) {
  int requests = 0;
  const auto source = [&](size_t bytes) {
    ++requests;
    return allocate_bytes(bytes);
  };
  Arena arena(source, SIZE_MAX, true);
  for (int run = 0; run < 3; ++run) {
    requests = 0;
    arena.begin_run();
    std::seed_seq seed{7};
    std::mt19937 random(seed);
    std::vector<Tensor> live(20);
    for (int step = 0; step < 2000; ++step) {
      const auto index = static_cast<uint8_t>(random() % live.size());
      Tensor& block = live[index];
      ASSERT_EQ(std::count(block.data<uint8_t>(), block.data<uint8_t>() + block.size(), index),
                block.size());
      const auto size = static_cast<int64_t>(random() % 3000);
      block = {ElementType::kUint8, {size}, arena.allocate(size)};
      std::ranges::fill(block.values<uint8_t>(), index);
    }
    if (run > 0) {
      EXPECT_EQ(requests, run == 1 ? 1 : 0);
    }
  }
}

}  // namespace
}  // namespace isonnx::testing
