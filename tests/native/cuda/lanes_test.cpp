// Sweeps of the kernels that are not products.
#include <algorithm>
#include <numeric>

#include "backend/program_builder.h"
#include "rig.h"

namespace isonnx::testing {
namespace {

using enum ElementType;
using Lanes = DeviceTest;

constexpr std::initializer_list<ElementType> kProgramTypes = {kFloat32, kFloat64, kInt64, kUint64};

ElementType any_type(Rig& rig) {
  for (;;) {
    const auto type = static_cast<ElementType>(rig.between(1, static_cast<int>(kInt2)));
    if (is_float(type) || is_integer(type) || type == kBool) return type;
  }
}

ElementType real_type(Rig& rig) { return rig.pick({kFloat32, kFloat32, kFloat64}); }

Shape random_shape(Rig& rig) {
  Shape shape;
  const int64_t rank = rig.between(0, 4);
  for (int64_t axis = 0; axis < rank; ++axis) {
    shape.push_back(rig.size(rank <= 2 || rig.one_in(3) ? 70 : 5));
  }
  return element_count(shape) < 100'000 ? shape : random_shape(rig);
}

// Dense strides with the axes in a random order.
Strides shuffled_strides(Rig& rig, const Shape& shape) {
  Axes order(shape.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < order.size(); ++i) {
    if (rig.one_in(2)) std::swap(order[i], order[rig.between(0, static_cast<int64_t>(i))]);
  }
  const Strides dense = dense_strides(permuted(shape, order));
  Strides strides = shape;
  for (size_t i = 0; i < order.size(); ++i) strides[order[i]] = dense[i];
  return strides;
}

void map_values(Rig& rig, const Program& program, std::initializer_list<Tensor> inputs,
                ElementType output_type) {
  const int64_t count = inputs.begin()->size();
  ElementwiseProblem problem{&program, {count}, {}, rig.output(output_type, count), output_type};
  for (const Tensor& input : inputs)
    problem.inputs.push_back({rig.place(input), input.type(), {1}});
  rig.kernels().elementwise(problem);
}

TEST_F(Lanes, EveryOpcode) {
  for (int code = 0; code <= static_cast<int>(Opcode::kSelect); ++code) {
    SCOPED_TRACE(code);
    expect_same_as_cpu(24, [&](Rig& rig) {
      const ElementType type = rig.one_in(2) ? kFloat32 : rig.pick(kProgramTypes);
      const auto values = [&] {
        const int64_t count = is_float(type) ? (is_emulated() ? 1000 : 20'000) : 12;
        return rig.one_in(2) ? rig.any_values(type, count) : rig.numbers(type, count);
      };
      const auto opcode = static_cast<Opcode>(code);
      const int last = arity_of(opcode) - 1;
      ProgramBuilder builder(type);
      const auto input = [&](int index) { return ProgramBuilder::input(std::min(index, last)); };
      map_values(rig, builder.finish(builder.apply(opcode, input(0), input(1), input(2))),
                 {values(), values(), values()}, type);
    });
  }
}

TEST_F(Lanes, Casts) {
  expect_same_as_cpu(2000, [](Rig& rig) {
    const ElementType from = any_type(rig);
    Program program{.type = compute_type_of(from)};
    program.narrowing.saturate = rig.one_in(2);
    program.narrowing.rounding = static_cast<NarrowingRule::Rounding>(rig.between(0, 2));
    const Tensor values = rig.one_in(2) ? rig.any_values(from, 301) : rig.numbers(from, 301);
    map_values(rig, program, {values}, any_type(rig));
  });
}

TEST_F(Lanes, BroadcastChains) {
  expect_same_as_cpu(600, [](Rig& rig) {
    const ElementType type = rig.one_in(2) ? kFloat32 : rig.pick(kProgramTypes);
    const ElementType stored = type == kFloat32 && rig.one_in(4) ? kFloat16 : type;
    const int64_t inputs = rig.between(1, kMaxProgramInputs);
    const Program program = random_program(rig, type, inputs);
    const Shape shape = random_shape(rig);
    ElementwiseProblem problem{
        &program, shape, {}, rig.output(stored, element_count(shape)), stored};
    if (rig.one_in(3)) problem.inputs.push_back({problem.output, stored, dense_strides(shape)});
    while (std::ssize(problem.inputs) < inputs) {
      Shape own = shape;
      for (int64_t& size : own) size = rig.one_in(3) ? 1 : size;
      problem.inputs.push_back(
          {rig.input(stored, element_count(own)), stored, broadcast_strides(own, shape)});
    }
    rig.kernels().elementwise(problem);
  });
}

TEST_F(Lanes, Copies) {
  expect_same_as_cpu(800, [](Rig& rig) {
    const ElementType type = rig.pick({kUint8, kInt16, kInt32, kInt32, kInt64});
    const Shape shape = random_shape(rig);
    const int64_t count = element_count(shape);
    Shape wider = shape;
    if (!wider.empty()) wider.back() += rig.pick({0, 0, 1, 4});
    CopyProblem problem{type,
                        shape,
                        rig.input(type, count),
                        shuffled_strides(rig, shape),
                        rig.output(type, element_count(wider)),
                        rig.one_in(4) ? shuffled_strides(rig, wider) : dense_strides(wider)};
    for (size_t axis = 0; axis < shape.size() && count > 0; ++axis) {
      int64_t& stride = problem.source_strides[axis];
      if (rig.one_in(8)) stride = 0;
      if (!rig.one_in(8)) continue;
      problem.source =
          static_cast<const char*>(problem.source) + (shape[axis] - 1) * stride * size_of(type);
      stride = -stride;
    }
    rig.kernels().copy(problem);
  });
}

TEST_F(Lanes, Gathers) {
  expect_same_as_cpu(300, [](Rig& rig) {
    const ElementType type = rig.pick({kUint8, kInt16, kInt32, kInt64});
    const AxisSplit split{rig.size(5), rig.between(1, 40), rig.size(40)};
    const int64_t reach = split.length + (rig.one_in(8) ? 1 : 0);
    std::vector<int64_t> wide(rig.size(50));
    for (int64_t& index : wide) index = rig.between(-reach, reach - 1);
    const std::vector<int32_t> narrow(wide.begin(), wide.end());
    const Shape count{std::ssize(wide)};
    const Tensor indices = rig.one_in(2) ? Tensor::copy_of<int64_t>(count, wide)
                                         : Tensor::copy_of<int32_t>(count, narrow);
    rig.kernels().gather({type, split, rig.input(type, split.outer * split.length * split.inner),
                          indices.type(), rig.place(indices), count[0],
                          rig.output(type, split.outer * count[0] * split.inner)});
  });
}

TEST_F(Lanes, Resampling) {
  expect_same_as_cpu(200, [](Rig& rig) {
    const ElementType type = real_type(rig);
    const AxisSplit split{rig.size(5), rig.between(1, 40), rig.size(40)};
    const int64_t outputs = rig.size(50);
    const int64_t taps = rig.between(1, 5);
    Tensor indices(kInt32, {outputs * taps});
    for (int32_t& index : indices.values<int32_t>()) {
      index = static_cast<int32_t>(rig.between(0, split.length - 1));
    }
    rig.kernels().resample({type, split, outputs, taps, static_cast<int32_t*>(rig.place(indices)),
                            rig.input(type, outputs * taps),
                            rig.input(type, split.outer * split.length * split.inner),
                            rig.output(type, split.outer * outputs * split.inner)});
  });
}

// Some rows take several chunks, and a few so many that a lane adds two of them.
int64_t row_length(Rig& rig) {
  if (rig.one_in(150)) return int64_t{65536} * 33 + 5;
  return rig.one_in(20) ? rig.pick({65536, 65537, 140'000}) : rig.size(300);
}

int64_t count_beside(Rig& rig, int64_t length, int64_t limit) {
  return length > 1'000'000 ? 1 : rig.size(length > 1000 ? 2 : limit);
}

TEST_F(Lanes, Reductions) {
  expect_same_as_cpu(600, [](Rig& rig) {
    const ElementType type = rig.one_in(2) ? kFloat32 : rig.pick(kProgramTypes);
    const int64_t length = row_length(rig);
    const AxisSplit split{count_beside(rig, length, 6), length,
                          rig.one_in(2) ? 1 : count_beside(rig, length, 70)};
    rig.kernels().reduce({static_cast<Reduction>(rig.between(0, 4)), type, split,
                          rig.input(type, split.outer * length * split.inner),
                          rig.output(type, split.outer * split.inner)});
  });
}

TEST_F(Lanes, SoftmaxAndNormalization) {
  expect_same_as_cpu(400, [](Rig& rig) {
    const ElementType type = real_type(rig);
    const int64_t length = row_length(rig);
    const int64_t rows = count_beside(rig, length, 9);
    void* output = rig.output(type, rows * length);
    const void* input = rig.one_in(2) ? output : rig.input(type, rows * length);
    if (rig.one_in(2))
      return rig.kernels().softmax({type, rows, length, rig.one_in(2), input, output});
    const auto factors = [&] { return rig.one_in(3) ? nullptr : rig.input(type, length); };
    const bool centered = !rig.one_in(3);
    rig.kernels().normalize({type, rows, length, centered, 1e-5F, input, factors(), factors(),
                             output, centered && rig.one_in(2) ? rig.output(type, rows) : nullptr,
                             rig.one_in(2) ? rig.output(type, rows) : nullptr});
  });
}

TEST_F(Lanes, Pooling) {
  expect_same_as_cpu(300, [](Rig& rig) {
    const ElementType type = real_type(rig);
    Window window = random_window(rig, false);
    // As ceil_mode does, this lets the last window overhang the padding.
    if (rig.one_in(4)) ++window.width.output;
    const int64_t images = rig.size(2);
    const int64_t channels = rig.size(20);
    rig.kernels().pool(
        {static_cast<Pooling>(rig.between(0, 2)), type, images, channels, window,
         rig.input(type, images * channels * product_over(window, &WindowAxis::input)),
         rig.output(type, images * channels * product_over(window, &WindowAxis::output))});
  });
}

}  // namespace
}  // namespace isonnx::testing
