// The parts of a text decoder, as exporters spell them.
#include <algorithm>
#include <cmath>

#include "optimizer/graphs/generator.h"

namespace isonnx::testing {
namespace {

using enum ElementType;

Symbol listed(Generator& g, int64_t item) { return g.integers(Shape{item}); }

// Sometimes with a gap or an overlap.
Symbol turned_halves(Generator& g) {
  const Symbol x = g.pick(Kind::kFloat, 1);
  const int64_t width = x.shape.back();
  const auto part = [&](int64_t start, int64_t end) {
    Shape shape = x.shape;
    shape.back() = std::min(end, width) - start;
    const Symbol axis = listed(g, g.spelled(x.rank() - 1, x.rank()));
    return g.node("Slice", {x, listed(g, start), listed(g, end), axis}, x.type, shape);
  };
  const int64_t cut = g.percent(70) ? width / 2 : g.below(width + 1);
  const Symbol front = part(0, g.percent(90) ? cut : g.below(width + 1));
  const Symbol back = g.map("Neg", {part(cut, g.percent(70) ? INT64_MAX : width)});
  Shape shape = x.shape;
  shape.back() = front.shape.back() + back.shape.back();
  return g.node("Concat <axis = -1>", {back, front}, x.type, shape);
}

// Each head of `x`, `times` in a row.
Symbol repeated_heads(Generator& g, const Symbol& x, int64_t times) {
  Shape shape{x.shape[0], x.shape[1], 1, x.shape[2], x.shape[3]};
  const Symbol split = g.with_axes("Unsqueeze", "", 13, x, {2}, shape);
  shape[2] = times;
  const Symbol copies = g.node("Expand", {split, g.integers(shape)}, x.type, shape);
  shape = {x.shape[0], x.shape[1] * times, x.shape[2], x.shape[3]};
  return g.node("Reshape", {copies, g.integers(shape)}, x.type, shape);
}

// Hides the later keys from each row, and sometimes the first ones too, as padding does.
Symbol causal_mask(Generator& g, ElementType type, int64_t rows, int64_t length) {
  const float hidden = g.one_of({-INFINITY, -3.4028235e38F, -65504.0F, -100.0F});
  const int64_t padding = g.percent(30) ? g.below(length) : 0;
  std::vector<float> mask;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t key = 0; key < length; ++key)
      mask.push_back(key < padding || key > length - rows + row ? hidden : 0);
  }
  const Symbol fed = g.input(Tensor::copy_of<float>({rows, length}, mask));
  return type == kFloat32 ? fed : g.cast(fed, type);
}

Symbol cached_attention(Generator& g) {
  const ElementType type = g.percent(65) ? kFloat32 : kFloat16;
  const int64_t batch = g.between(1, 2);
  const int64_t heads = g.between(1, 2);
  const int64_t times = g.between(1, 3);
  const int64_t rows = g.percent(85) ? g.one_of({1, 1, 2, 5}) : 70;
  const int64_t past = g.one_of({0, 3, 37});
  const int64_t width = g.one_of({5, 16, 32});
  const auto cache = [&] {
    const std::string call = text_of("Concat <axis = ", g.spelled(2, 4), ">");
    const Symbol whole = g.node(
        call,
        {g.input(type, {batch, heads, past, width}), g.input(type, {batch, heads, rows, width})},
        type, {batch, heads, past + rows, width});
    return times > 1 ? repeated_heads(g, whole, times) : whole;
  };
  const auto scaled = [&](const Symbol& x) {
    return g.percent(50) ? g.map("Mul", {x, g.number(type, 0.3)}) : x;
  };
  const Symbol queries = scaled(g.input(type, {batch, heads * times, rows, width}));
  const Symbol keys = scaled(transposed(g, cache(), {0, 1, 3, 2}));
  Symbol scores =
      scaled(g.node("MatMul", {queries, keys}, type, {batch, heads * times, rows, past + rows}));
  if (g.percent(80)) scores = g.map("Add", {scores, causal_mask(g, type, rows, past + rows)});
  const Symbol weights = g.map("Softmax <axis = 3>", {scores});
  return g.node("MatMul", {weights, cache()}, type, queries.shape);
}

// Only large tables are shrunk, so a small one is tiled.
Symbol embedding(Generator& g) {
  constexpr int64_t kWords = 520;
  constexpr int64_t kWidth = 64;
  const Symbol seed = g.cast(g.constant(g.one_of({kFloat16, kFloat32}), {5, kWidth}), kFloat32);
  const Symbol table =
      g.node("Tile", {seed, g.integers(Shape{kWords / 5, 1})}, kFloat32, {kWords, kWidth});
  const Symbol tokens = g.input(Tensor::copy_of<int64_t>({2}, {g.below(kWords), -g.between(1, 9)}));
  const Symbol rows = g.node("Gather", {table, tokens}, kFloat32, {2, kWidth});
  if (g.percent(30)) return rows;
  return g.node("MatMul", {rows, transposed(g, table, {1, 0})}, kFloat32, {2, kWords});
}

constexpr Motif kMotifs[] = {{1, turned_halves}, {2, cached_attention}, {1, embedding}};

}  // namespace

std::span<const Motif> decoder_motifs() { return kMotifs; }

}  // namespace isonnx::testing
