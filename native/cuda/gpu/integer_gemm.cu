#include "gpu/tiles.cuh"
#include "launches.h"

namespace isonnx::cuda {
namespace {

constexpr int64_t kPanelRowBytes = kWordPanel * sizeof(uint32_t);

// Bytes, less each line's zero point.
struct ByteSource {
  struct Line {
    int64_t offset;
    uint32_t zero_point;
  };
  using Step = int64_t;
  static constexpr bool kHasRuns = true;

  MatrixSource<uint8_t> values;
  MatrixSource<uint8_t> zero_points;
  int64_t panel_bytes;  // Not 0 if the values are in word panels.
  // Flipping a signed byte's top bit adds 128, to value and zero point alike.
  uint32_t value_flip;
  uint32_t zero_point_flip;
  Runs runs;

  template <class Describe>
  static ByteSource of(const IntegerGemmProblem::Side& side, bool is_packed, int64_t depth,
                       Describe describe) {
    const uint32_t flip = side.type == ElementType::kInt8 ? 0x80 : 0;
    ByteSource source{};
    if (side.zero_points.data) source.zero_points = describe(side.zero_points);
    source.zero_point_flip = flip;
    if (is_packed) {
      source.values.data = static_cast<const uint8_t*>(side.values.data);
      source.panel_bytes = divide_up(depth, 4) * kPanelRowBytes;
      // Codes past the depth meet zeros on the other side.
      source.runs = Runs::kAlongDepth;
    } else {
      source.values = describe(side.values);
      source.value_flip = flip;
      source.runs = source.values.runs == Runs::kAlongDepth ? Runs::kAlongDepth : Runs::kNone;
    }
    return source;
  }

  ISONNX_DEVICE Line line(uint32_t batch, int64_t index) const {
    const uint32_t zero = zero_points.data ? zero_points.data[zero_points.line(batch, index)] : 0;
    return {panel_bytes != 0 ? index / kWordPanel * panel_bytes + index % kWordPanel * 4
                             : values.line(batch, index),
            zero ^ zero_point_flip};
  }
  ISONNX_DEVICE Step step(int k) const {
    return panel_bytes != 0 ? k / 4 * kPanelRowBytes : values.step(k);
  }
  template <int kRun>
  ISONNX_DEVICE Run<uint32_t, kRun> load(Line line, Step step) const {
    const Run<uint8_t, kRun> bytes = values.load<kRun>(line.offset, step);
    Run<uint32_t, kRun> run;
#pragma unroll
    for (int i = 0; i < kRun; ++i) run[i] = (bytes[i] ^ value_flip) - line.zero_point;
    return run;
  }
};

// Stores the sums as they are, or converts them for an epilogue.
struct IntegerFinish {
  Finish<float> floats;
  bool converts;

  template <int kRows, int kRun>
  ISONNX_DEVICE void operator()(Run<uint32_t, kRun> (&sums)[kRows], int64_t row, int64_t column,
                                int rows, int columns) const {
    Run<float, kRun> patch[kRows];
#pragma unroll
    for (int i = 0; i < kRows * kRun; ++i) {
      const auto sum = static_cast<int32_t>(sums[i / kRun][i % kRun]);
      patch[i / kRun][i % kRun] = converts ? static_cast<float>(sum) : simd::from_bits(sum);
    }
    floats.run_epilogue(patch, row, column, rows, columns);
    floats.store(patch, row, column, rows, columns);
  }
};

}  // namespace

void integer_gemm(Stream& stream, const IntegerGemmProblem& problem) {
  using Bytes = MatrixSource<uint8_t>;
  const ProductSizes sizes = ProductSizes::of(problem);
  const auto left = [&](const Matrices& a) { return Bytes::left(a, problem.batch, problem.depth); };
  const auto right = [&](const Matrices& b) {
    return Bytes::right(b, problem.batch, problem.depth, problem.columns);
  };
  const auto multiply = [&](void* output, const EpilogueSteps& steps) {
    const Product<uint32_t, ByteSource, ByteSource, IntegerFinish> product{
        sizes,
        ByteSource::of(problem.a, false, problem.depth, left),
        ByteSource::of(problem.b, problem.b_is_packed, problem.depth, right),
        {Finish<float>::of(output, problem.columns, problem.columns, nullptr, steps),
         problem.epilogue.program != nullptr}};
    launch_fastest<false, kMediumTile, kThinTile>(stream, product);
  };
  with_epilogue(stream, problem.epilogue, sizes.batches * problem.rows, problem.columns,
                problem.output, multiply, problem.epilogue_type);
}

}  // namespace isonnx::cuda
