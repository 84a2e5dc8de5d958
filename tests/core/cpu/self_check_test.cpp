// Plants a fault in each kernel in turn, and sees its instruction set refused.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "cpu/dot/dot_kernels.h"
#include "cpu/instruction_set.h"
#include "cpu/lanes/lane_kernels.h"
#include "cpu/self_check/trial.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

const InstructionSet& portable() { return available_instruction_sets().back(); }
const DotKernels& dot(Numerics numerics = Numerics::kFused) { return portable().dot(numerics); }
const LaneKernels& lanes() { return portable().lanes(); }

class SelfCheck : public ::testing::Test {
 protected:
  static inline DotKernels fused;
  static inline DotKernels unfused;
  static inline LaneKernels lane_kernels;
  static constexpr InstructionSet kPlanted{"planted",
                                           []() -> const LaneKernels& { return lane_kernels; },
                                           [](Numerics numerics) -> const DotKernels& {
                                             return numerics == Numerics::kFused ? fused : unfused;
                                           }};

  SelfCheck() { mend(); }

  static void mend() {
    fused = dot();
    unfused = dot(Numerics::kUnfused);
    lane_kernels = lanes();
  }

  static ProvenSets prove() { return ProvenSets(std::array{kPlanted, portable()}); }

  static void expect_refusal_of(const std::string& kernel) {
    const ProvenSets sets = prove();
    mend();
    EXPECT_EQ(sets.find("").name, portable().name) << kernel;
    const std::string reason =
        "'planted': on this machine, its " + kernel + " did not give the portable code's bits";
    EXPECT_EQ(sets.refusals, std::vector{reason});
    EXPECT_TRUE(fails_with(ErrorCode::kInvalidArgument, reason, [&] { sets.find("planted"); }));
  }
};

TEST_F(SelfCheck, ExpectsWhatThePortableCodeGives) {
  for (const auto trials : {self_check::dot_trials(), self_check::lane_trials()}) {
    for (const self_check::Trial& trial : trials) {
      self_check::Checksum results;
      trial.run(portable(), {}, results);
      EXPECT_EQ(results.value(), trial.checksum) << trial.kernel;
    }
  }
}

TEST_F(SelfCheck, PassesSoundKernels) {
  EXPECT_EQ(prove().find("").name, "planted");
  EXPECT_EQ(proven_instruction_sets().refusals, std::vector<std::string>());
}

TEST_F(SelfCheck, RefusesTheWrongRounding) {
  fused.multiply = dot(Numerics::kUnfused).multiply;
  expect_refusal_of("fused matrix product");
  fused.multiply_blocks = dot(Numerics::kUnfused).multiply_blocks;
  expect_refusal_of("block-quantized product");
}

// What a relaxed dot product on ARM does to weights from -64 to 64, if it gets them.
TEST_F(SelfCheck, RefusesAKernelThatReadsTheCode128AsNegative) {
  fused.multiply_integers = [](const IntegerProduct& product) {
    dot().multiply_integers(product);
    const std::span weights(product.b.values, product.depth * product.columns);
    const auto [least, most] = std::ranges::minmax(weights);
    if (product.rows >= 6 && most - least == 128) product.c[0] -= 256;
  };
  expect_refusal_of("8-bit product");
}

// WebAssembly's sets have no other instructions of their own.
#ifndef __wasm__
void flip_last_bit(void* number) { *static_cast<uint8_t*>(number) ^= 1; }
void flip_sign(void* number) { static_cast<uint8_t*>(number)[3] ^= 0x80; }

TEST_F(SelfCheck, RefusesOneWrongBitInAnyOtherKernel) {
  unfused.multiply = dot().multiply;
  expect_refusal_of("unfused matrix product");
  fused.depthwise_line = dot(Numerics::kUnfused).depthwise_line;
  expect_refusal_of("depthwise convolution");
  fused.depthwise_pixel = dot(Numerics::kUnfused).depthwise_pixel;
  expect_refusal_of("depthwise convolution");
  fused.multiply_row_by_blocks = dot(Numerics::kUnfused).multiply_row_by_blocks;
  expect_refusal_of("block-quantized product");
  fused.dequantize = [](const BlockWeights& weights, ptrdiff_t first, int rows, float* panels) {
    dot().dequantize(weights, first, rows, panels);
    flip_last_bit(panels);
  };
  expect_refusal_of("block-quantized product");
  fused.multiply_thin = dot(Numerics::kUnfused).multiply_thin;
  expect_refusal_of("reading of a cache");
  fused.copy_matrix = [](const MatrixCopy& copy) {
    dot().copy_matrix(copy);
    flip_last_bit(copy.target);
  };
  expect_refusal_of("reading of a cache");
  fused.multiply_narrow = dot(Numerics::kUnfused).multiply_narrow;
  expect_refusal_of("product with 16-bit weights");
  fused.widen = [](const NarrowPanels& b, ptrdiff_t first, int rows, float* panels) {
    dot().widen(b, first, rows, panels);
    flip_last_bit(panels);
  };
  expect_refusal_of("product with 16-bit weights");
  TypeKernels& floats = lane_kernels.floats;
  floats.run_machine = [](MachineTask& task) {
    const bool is_defined = lanes().floats.run_machine(task);
    flip_sign(task.output);
    return is_defined;
  };
  expect_refusal_of("elementwise arithmetic");
  lane_kernels.narrow = [](ElementType type, const float* source, void* target, size_t count) {
    const size_t done = lanes().narrow(type, source, target, count);
    flip_last_bit(target);
    return done;
  };
  expect_refusal_of("type conversion");
  floats.reduce_rows = [](Reduction reduction, const void* x, size_t rows, size_t length, void* y) {
    lanes().floats.reduce_rows(reduction, x, rows, length, y);
    flip_last_bit(y);
  };
  expect_refusal_of("reduction");
  floats.softmax = [](const SoftmaxProblem& problem, size_t first, size_t end) {
    lanes().floats.softmax(problem, first, end);
    flip_last_bit(problem.output);
  };
  expect_refusal_of("softmax or normalization");
  floats.pool = [](const PoolProblem& problem, size_t first, size_t end) {
    lanes().floats.pool(problem, first, end);
    flip_last_bit(problem.output);
  };
  expect_refusal_of("pooling or resizing");
  lane_kernels.copy_words = [](const StridedCopy& copy) {
    lanes().copy_words(copy);
    flip_last_bit(copy.target);
  };
  expect_refusal_of("transposing or gathering");
}
#endif

TEST_F(SelfCheck, TakesTheNextSetOfTheSameName) {
  fused.multiply = dot(Numerics::kUnfused).multiply;
  const InstructionSet namesake{portable().name, kPlanted.lanes, kPlanted.dot};
  EXPECT_EQ(ProvenSets(std::array{namesake, portable()}).find("").dot, portable().dot);
  mend();
  const ProvenSets sets(std::array{namesake, portable()});
  EXPECT_EQ(sets.find("").dot, kPlanted.dot);
  EXPECT_EQ(sets.usable.size(), 1U);
}

}  // namespace
}  // namespace isonnx::testing
