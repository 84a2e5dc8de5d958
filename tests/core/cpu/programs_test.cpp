// Programs, epilogues, conversions and copies against loops that take one element at a time.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/number_types.h"
#include "backend/opcodes.h"
#include "backend/program_builder.h"
#include "cpu/epilogue.h"
#include "cpu/lane_sweep.h"
#include "ops/elementwise/expression.h"
#include "ops/tensor_work.h"

namespace isonnx::testing {
namespace {

using enum Opcode;

Opcode draw_opcode(Draws& draws, bool is_real) {
  if (!is_real) {
    return draws.one_of({kAdd, kSub, kMul, kMax, kMin, kLess, kEqual, kSelect, kAbs, kNeg, kSign,
                         kBitwiseXor, kBitwiseNot, kShiftLeft, kShiftRight, kLessOrEqual});
  }
  if (draws.one_in(5)) return static_cast<Opcode>(draws.below(static_cast<int>(kSelect)));
  return draws.one_of({kAdd, kAdd, kSub, kSub, kMul, kMul, kDiv, kDiv, kMax, kMin, kLess, kEqual,
                       kSelect, kAbs, kPow, kIfNegative, kRoundNumber});
}

// Chains that the machine runs as phrases, which random programs would seldom spell.
Expression common_chain(Draws& draws, Expression x, Expression a, Expression b) {
  const auto clamp = [](Expression y, double high) { return y.apply(kMax, 0.0).apply(kMin, high); };
  switch (draws.below(9)) {
    case 0: return (x - a) * b + a;
    case 1: return (x + a).apply(kMax, 0.0);
    case 2: return clamp(x + draws.one_of({3.0, -1.0, -0.0}), 6) * x / 6.0;
    case 3: return clamp(x * 0.2 + 0.5, 1) * x;
    case 4: return clamp(x * -0.5 + 0.5, 1);
    case 5: return clamp(x * a + b, 6);
    case 6: return (x * a).apply(kIfNegative, x);
    case 7: return clamp((x / draws.one_of({0.01, 0.25})).apply(kRoundNumber) + 3.0, 255);
    default: return (x / 0.3).apply(kRound) - 2.0;
  }
}

Program draw_program(Draws& draws, ElementType type, size_t inputs) {
  for (;;) {
    ProgramBuilder builder(type);
    std::vector<ProgramBuilder::Term> terms;
    terms.reserve(inputs);
    for (size_t i = 0; i < inputs; ++i) terms.push_back(ProgramBuilder::input(i));
    const auto operand = [&] {
      if (draws.one_in(3)) return terms.back();
      if (!draws.one_in(3)) return terms[draws.below(static_cast<int64_t>(terms.size()))];
      if (!is_float(type)) return builder.integer_constant(draws.below(70) - 2);
      return builder.constant(draws.one_in(2) ? draws.one_of({0.0, 2.0, 0.25, 6.0})
                                              : draws.real(3));
    };
    for (int64_t left = draws.below(9); left > 0; --left) {
      if (is_float(type) && draws.one_in(5)) {
        const Expression operands[] = {
            {builder, terms.back()}, {builder, operand()}, {builder, terms[0]}};
        terms.push_back(common_chain(draws, operands[0], operands[1], operands[2]).term());
      }
      const Opcode opcode = draw_opcode(draws, is_float(type));
      const ProgramBuilder::Term arguments[] = {operand(), operand(), operand()};
      terms.push_back(builder.apply(opcode, arguments[0], arguments[arity_of(opcode) > 1 ? 1 : 0],
                                    arguments[arity_of(opcode) - 1]));
    }
    const auto program = builder.try_finish(draws.one_in(8) ? operand() : terms.back());
    if (program) return *program;
  }
}

template <typename T>
T evaluate(const Program& program, const T* inputs) {
  T registers[kMaxProgramRegisters] = {};
  const auto value = [&](Operand operand) {
    if (operand.kind == Operand::Kind::kInput) return inputs[operand.index];
    if (operand.kind == Operand::Kind::kRegister) return registers[operand.index];
    const ProgramConstant constant = program.constants[operand.index];
    return is_float(program.type) ? static_cast<T>(constant.real)
                                  : static_cast<T>(constant.integer);
  };
  for (const auto& [opcode, target, arguments] : program.instructions) {
    const T a = value(arguments[0]);
    const T b = value(arguments[1]);
    if (opcode == kMax || opcode == kMin) {
      registers[target] = opcode == kMax ? plain_maximum(a, b) : plain_minimum(a, b);
    } else {
      registers[target] = compute(opcode, a, b, value(arguments[2]));
    }
  }
  return value(program.result);
}

template <typename T>
T read(const void* data, ElementType type, int64_t index) {
  if (type == ElementType::kInt8) return static_cast<T>(static_cast<const int8_t*>(data)[index]);
  return static_cast<const T*>(data)[index];
}

template <typename T>
void check_program(Draws& draws) {
  Shape shape{draws.one_of<int64_t>({1, 1, 2, 3}), draws.one_of<int64_t>({1, 2, 5, 9, 40}),
              draws.length()};
  if (draws.one_in(100)) shape = {1, 150, 700};
  const auto count = static_cast<size_t>(1 + draws.below(4));
  const Program program = draw_program(draws, element_type_of<T>(), count);
  ElementwiseProblem problem{.program = &program, .shape = shape};
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < count; ++i) {
    Shape own = shape;
    for (int64_t& size : own) size = i > 0 && draws.one_in(2) ? 1 : size;
    Strides strides = broadcast_strides(own, shape);
    const int64_t spread = i > 0 && draws.one_in(8) ? 2 : 1;
    for (int64_t& stride : strides) stride *= spread;
    own[0] *= spread;
    inputs.push_back(draws.one_in(6) ? draws.numbers<int8_t>(own, 0) : draws.numbers<T>(own, 12));
    problem.inputs.push_back({inputs[i].data(), inputs[i].type(), strides});
  }
  using enum ElementType;
  Tensor expected(draws.one_in(3) ? draws.one_of({kInt16, kInt8, kUint8, kInt32}) : program.type,
                  shape);
  for (int64_t at = 0; at < expected.size(); ++at) {
    T values[kMaxProgramInputs];
    for (size_t i = 0; i < count; ++i) {
      const StridedInput& input = problem.inputs[i];
      values[i] = read<T>(input.data, input.type, offset_at(at, shape, input.strides));
    }
    visit_number_type(expected.type(), [&]<typename Stored>(Stored) {
      expected.data<Stored>()[at] = math::convert<Stored>(evaluate(program, values));
    });
  }
  const bool in_place = inputs[0].type() == expected.type() && draws.one_in(2);
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    if (in_place) {
      y = inputs[0].clone();
      problem.inputs[0].data = y.data();
    }
    problem.output = y.data();
    problem.output_type = y.type();
    kernels.elementwise(problem);
  });
}

TEST(Programs, Float32) { sweep(600, check_program<float>); }
TEST(Programs, Float64) { sweep(100, check_program<double>); }
TEST(Programs, Int64) { sweep(100, check_program<int64_t>); }
TEST(Programs, Uint64) { sweep(50, check_program<uint64_t>); }

TEST(Programs, CostlyOnesOfOneByteAgreeWithSingleElements) {
  const Program program = make_program<1>(ElementType::kFloat32, [](Expression code) {
    return ((code * 0.05).apply(kTanh).apply(kErf) * 120.0).apply(kRound);
  });
  const Tensor codes = Draws(1).numbers<int8_t>({5000}, 0);
  Tensor expected(codes.type(), codes.shape());
  for (int64_t i = 0; i < codes.size(); ++i) {
    const auto code = static_cast<float>(codes.data<int8_t>()[i]);
    expected.data<int8_t>()[i] = math::convert<int8_t>(evaluate(program, &code));
  }
  expect_everywhere(
      expected, [&](Kernels& kernels, Tensor& y) { run_program(kernels, program, {&codes}, y); });
}

template <typename T>
void check_integer_step(Draws& draws) {
  const Opcode opcode = draws.one_of({kEqual, kLess, kLessOrEqual, kMax, kMin, kAbs, kNeg, kAdd,
                                      kSub, kMul, kDiv, kMod, kBitwiseNot, kBitwiseAnd, kBitwiseOr,
                                      kBitwiseXor, kShiftLeft, kShiftRight});
  const bool divides = opcode == kDiv || opcode == kMod;
  const auto constant = draws.one_of<int64_t>({divides ? 7 : 0, -1, INT32_MIN, int64_t{1} << 40});
  const int64_t fixed_side = draws.below(4);
  ProgramBuilder builder(ElementType::kInt64);
  const auto operand = [&](size_t side) {
    return std::cmp_equal(side, fixed_side) ? builder.integer_constant(constant)
                                            : ProgramBuilder::input(side);
  };
  const Program program = builder.finish(builder.apply(opcode, operand(0), operand(1)));
  const Shape shape{2048 + draws.below(70)};
  const Tensor a = draws.numbers<T>(draws.one_in(4) ? Shape{1} : shape, 0);
  Tensor b = draws.numbers<T>(draws.one_in(4) ? Shape{1} : shape, 0);
  if (divides) std::ranges::replace(b.values<T>(), T{0}, T{3});
  const bool compares = opcode == kEqual || opcode == kLess || opcode == kLessOrEqual;
  Tensor expected(compares ? ElementType::kBool : a.type(), shape);
  for (int64_t i = 0; i < shape[0]; ++i) {
    const int64_t values[] = {a.data<T>()[i % a.size()], b.data<T>()[i % b.size()]};
    visit_number_type(expected.type(), [&]<typename Stored>(Stored) {
      expected.data<Stored>()[i] = math::convert<Stored>(evaluate(program, values));
    });
  }
  expect_everywhere(
      expected, [&](Kernels& kernels, Tensor& y) { run_program(kernels, program, {&a, &b}, y); });
}

TEST(Programs, LoneStepsOnIntegers) {
  sweep(300, check_integer_step<int32_t>);
  sweep(300, check_integer_step<uint32_t>);
  sweep(150, check_integer_step<int64_t>);
}

TEST(Programs, LoneFunctionsOfLongRows) {
  Draws draws(1);
  for (const Opcode opcode :
       {kNeg, kFloor, kSqrt, kExp, kLog, kTanh, kErf, kSigmoid, kSin, kAcos}) {
    const Program program =
        make_program<1>(ElementType::kFloat32, [&](Expression x) { return x.apply(opcode); });
    const Tensor x = draws.numbers<float>({draws.one_of<int64_t>({2048, 2049, 5000})}, 50);
    Tensor expected = x.clone();
    for (float& value : expected.values<float>()) value = evaluate(program, &value);
    expect_everywhere(expected,
                      [&](Kernels& kernels, Tensor& y) { run_program(kernels, program, {&x}, y); });
    expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
      copy_into(kernels, x, y);
      run_program(kernels, program, {&y}, y);
    });
  }
}

TEST(Programs, OfTruths) {
  sweep(60, [](Draws& draws) {
    const Program program = draw_program(draws, ElementType::kFloat32, 2);
    const Shape shape{2048 + draws.below(70)};
    Tensor a(ElementType::kBool, shape);
    Tensor b(ElementType::kBool, shape);
    Tensor expected(ElementType::kBool, shape);
    for (int64_t i = 0; i < shape[0]; ++i) {
      const float values[] = {static_cast<float>(a.data<bool>()[i] = draws.one_in(2)),
                              static_cast<float>(b.data<bool>()[i] = draws.one_in(2))};
      expected.data<bool>()[i] = evaluate(program, values) != 0;
    }
    expect_everywhere(
        expected, [&](Kernels& kernels, Tensor& y) { run_program(kernels, program, {&a, &b}, y); });
  });
}

void check_epilogue(Draws& draws) {
  const Shape shape{1 + draws.below(30), draws.length()};
  const auto count = static_cast<size_t>(1 + draws.below(5));
  const Program program = draw_program(draws, ElementType::kFloat32, count);
  const Tensor product = draws.numbers<float>(shape, 12);
  Epilogue epilogue{&program};
  std::vector<Tensor> operands;
  while (operands.size() + 1 < count) {
    const Shape own{draws.one_in(3) ? shape[0] : 1, draws.one_in(4) ? 1 : shape[1]};
    const Strides strides = broadcast_strides(own, shape);
    operands.push_back(draws.numbers<float>(own, 12));
    epilogue.operands.push_back({operands.back().data<float>(), strides[0], strides[1]});
  }
  Tensor expected = product.clone();
  for (int64_t at = 0; at < expected.size(); ++at) {
    float values[kMaxProgramInputs] = {product.data<float>()[at]};
    for (size_t i = 1; i < count; ++i) {
      const auto& [data, row_stride, column_stride] = epilogue.operands[i - 1];
      values[i] = data[offset_at(at, shape, {row_stride, column_stride})];
    }
    expected.data<float>()[at] = evaluate(program, values);
  }
  const int64_t height = 1 + draws.below(shape[0]);
  const int64_t width = draws.one_in(2) ? shape[1] : draws.length();
  for (const InstructionSet& set : available_instruction_sets()) {
    const EpilogueRunner runner(set.lanes(), epilogue);
    Tensor actual = product.clone();
    for (int64_t row = 0; row < shape[0]; row += height) {
      for (int64_t column = 0; column < shape[1]; column += width) {
        runner.apply(actual.data<float>() + row * shape[1] + column, shape[1], row,
                     std::min(height, shape[0] - row), column, std::min(width, shape[1] - column));
      }
    }
    ASSERT_TRUE(same_bits(actual, expected)) << set.name;
  }
}

TEST(Programs, EpilogueOnTiles) { sweep(300, check_epilogue); }

TEST(Conversions, VectorsAgreeWithSingleElements) {
  Draws draws(1);
  Tensor floats = draws.numbers<float>({4099}, 8);
  for (float& x : floats.values<float>()) x = std::ldexp(x, static_cast<int>(draws.below(60)) - 28);
  for (int code = 2; code <= static_cast<int>(ElementType::kInt2); ++code) {
    const auto type = static_cast<ElementType>(code);
    SCOPED_TRACE(name_of(type));
    std::optional<Tensor> narrow;
    Tensor wide(ElementType::kFloat32, floats.shape());
    visit_number_type(type, [&]<typename T>(T) {
      narrow.emplace(type, floats.shape());
      for (int64_t i = 0; i < floats.size(); ++i) {
        narrow->data<T>()[i] = math::convert<T>(floats.data<float>()[i]);
        wide.data<float>()[i] = math::convert<float>(narrow->data<T>()[i]);
      }
    });
    if (!narrow) continue;
    const Program cast{};
    expect_everywhere(
        *narrow, [&](Kernels& kernels, Tensor& y) { run_program(kernels, cast, {&floats}, y); });
    expect_everywhere(
        wide, [&](Kernels& kernels, Tensor& y) { run_program(kernels, cast, {&*narrow}, y); });
  }
}

// Any bits will do for data that only moves, signalling NaNs included.
Tensor draw_elements(Draws& draws, const Shape& shape) {
  using enum ElementType;
  Tensor result(
      draws.one_of({kUint8, kInt16, kInt32, kInt32, kInt32, kInt64, kComplex128, kString}), shape);
  if (result.type() == kString) {
    for (std::string& text : result.values<std::string>()) text = text_of(draws.below(1000));
  } else {
    for (size_t i = 0; i < result.byte_size(); ++i) result.data<uint8_t>()[i] = draws.bits();
  }
  return result;
}

void move_element(const Tensor& source, int64_t from, Tensor& target, int64_t to) {
  const size_t size = size_of(source.type());
  if (source.type() == ElementType::kString) {
    target.data<std::string>()[to] = source.data<std::string>()[from];
  } else {
    std::memcpy(target.data<char>() + to * size, source.data<char>() + from * size, size);
  }
}

void check_copy(Draws& draws) {
  const Shape stored{1 + draws.below(3), 1 + draws.below(40), 1 + draws.below(3),
                     draws.length() % 300 + 1};
  Axes order{0, 1, 2, 3};
  for (int64_t i = 3; i > 0; --i) std::swap(order[i], order[draws.one_in(3) ? i : draws.below(i)]);
  const Tensor source = draw_elements(draws, stored);
  const Shape shape = permuted(stored, order);
  Strides from = permuted(dense_strides(stored), order);
  int64_t start = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto factor = draws.one_of<int64_t>({1, 1, 1, 1, 1, 1, 0, -1});
    if (factor < 0) start += (shape[axis] - 1) * from[axis];
    from[axis] *= factor;
  }
  Shape room = shape;
  if (draws.one_in(3)) room[draws.below(4)] += 1;
  const Strides to = dense_strides(room);
  Tensor expected(source.type(), room);
  for (int64_t i = 0; i < source.size(); ++i) {
    move_element(source, start + offset_at(i, shape, from), expected, offset_at(i, shape, to));
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    y = Tensor(y.type(), room);
    kernels.copy({source.type(), shape, source.part(start, {}).data(), from, y.data(), to});
  });
}

TEST(Moves, TransposesOfShortRows) {
  Draws draws(1);
  for (int64_t width = 2; width <= 17; ++width) {
    for (const Shape& shape : {Shape{width, 71}, Shape{71, width}}) {
      const Tensor x = draws.numbers<int32_t>(shape, 0);
      Tensor expected(x.type(), {shape[1], shape[0]});
      for (int64_t i = 0; i < x.size(); ++i) {
        move_element(x, offset_at(i, expected.shape(), {1, shape[1]}), expected, i);
      }
      expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
        transpose_into(kernels, x, Axes{1, 0}, y);
      });
    }
  }
}

TEST(Moves, StridedCopies) { sweep(300, check_copy); }

void check_gather(Draws& draws) {
  const AxisSplit split{1 + draws.below(3), 1 + draws.below(9),
                        draws.one_in(3) ? 1 : draws.length()};
  const Tensor data = draw_elements(draws, {split.outer, split.length, split.inner});
  std::vector<int32_t> indices(draws.below(12));
  for (int32_t& index : indices) {
    index = static_cast<int32_t>(draws.below(2 * split.length) - split.length);
  }
  const auto count = static_cast<int64_t>(indices.size());
  Tensor expected(data.type(), {split.outer, count, split.inner});
  for (int64_t i = 0; i < expected.size(); ++i) {
    const int64_t row = (indices[i / split.inner % count] + split.length) % split.length;
    const int64_t slab = i / split.inner / count;
    move_element(data, (slab * split.length + row) * split.inner + i % split.inner, expected, i);
  }
  expect_everywhere(expected, [&](Kernels& kernels, Tensor& y) {
    kernels.gather(
        {data.type(), split, data.data(), ElementType::kInt32, indices.data(), count, y.data()});
  });
}

TEST(Moves, Gathers) { sweep(100, check_gather); }

}  // namespace
}  // namespace isonnx::testing
