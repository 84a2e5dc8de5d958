#include "base/shared_sequence.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>
#include <vector>

#include "base/charge.h"
#include "base/job.h"

namespace isonnx::testing {
namespace {

Value item(int64_t number) { return Tensor::copy_of<int64_t>({}, {number}); }

std::vector<int64_t> numbers_in(const SharedSequence& sequence) {
  std::vector<int64_t> numbers;
  numbers.reserve(sequence.size());
  for (int64_t i = 0; i < sequence.size(); ++i) {
    numbers.push_back(*sequence.at(i).tensor().data<int64_t>());
  }
  return numbers;
}

TEST(SharedSequence, ChangesLikeAVectorAndLeavesOlderVersionsAlone) {
  std::seed_seq seed{3};
  std::mt19937 random(seed);
  std::vector<std::pair<SharedSequence, std::vector<int64_t>>> versions(8);
  for (int64_t step = 0; step < 20000; ++step) {
    auto& [sequence, expected] = versions[random() % versions.size()];
    const auto position = static_cast<ptrdiff_t>(random() % (expected.size() + 1));
    if (random() % 5 < 2 && position < std::ssize(expected)) {
      sequence.erase(position);
      expected.erase(expected.begin() + position);
    } else {
      sequence.insert(position, item(step));
      expected.insert(expected.begin() + position, step);
    }
    if (step % 50 != 0) continue;
    for (const auto& version : versions) ASSERT_EQ(numbers_in(version.first), version.second);
    versions[random() % versions.size()] = {sequence, expected};
  }
}

// A new version copies one path, so its memory shows the tree's depth.
TEST(SharedSequence, StaysShallowWhereverItGrowsAndShrinks) {
  const Job job({});
  for (const int eighths : {0, 3, 8}) {
    SharedSequence sequence;
    const Value same = item(0);
    for (int64_t i = 0; i < 30000; ++i) sequence.insert(i * eighths / 8, same);
    for (int64_t i = 0; i < 20000; ++i) sequence.erase((sequence.size() - 1) * (8 - eighths) / 8);
    for (int64_t position = 0; position <= sequence.size(); position += 500) {
      const uint64_t before = Charge::total();
      SharedSequence next = sequence;
      next.insert(position, same);
      EXPECT_LT(Charge::total() - before, 4096U);
    }
  }
}

}  // namespace
}  // namespace isonnx::testing
