// What each pass must do, and must leave alone. The random graphs check the bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "base/fail.h"
#include "optimizer/graphs/random_graph.h"
#include "optimizer/optimizer.h"
#include "optimizer/steps.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

std::string ones(const char* name, const Shape& shape) {
  return text_of(" ", name, "_shape = Constant <value_ints = ", shape, "> () ", name,
                 " = ConstantOfShape <value = float[1] {1}> (", name, "_shape) ");
}

TEST(Passes, AreReportedAndCanBeDisabled) {
  const std::string body = "a = Identity (x)  y = Relu (a)";
  const Session session = session_from_text(model_of("float[2] x", body));
  ASSERT_EQ(session.report().passes.size(), pass_names().size());
  for (const auto& [pass, rewrites] : session.report().passes) {
    EXPECT_EQ(rewrites, pass == "identity_elimination" ? 1 : 0) << pass;
  }
  EXPECT_EQ(steps_of("float[2] x", body, {.optimize = false}), "Identity Relu");
  EXPECT_EQ(steps_of("float[2] x", body,
                     {.disabled_passes = {"identity_elimination", "elementwise_fusion"}}),
            "Identity Relu");
  EXPECT_TRUE(fails_with(ErrorCode::kInvalidArgument, "'magic' to disable; there are dead_code, ",
                         [&] { steps_of("float[2] x", body, {.disabled_passes = {"magic"}}); }));
}

TEST(AttentionFusion, JoinsWhatNothingElseReads) {
  const std::string inputs = "float[2, 9, 4] q, float[2, 9, 4] k, float[2, 1, 9] mask";
  const std::string scores =
      "t = Transpose <perm = [0, 2, 1]> (k)  s = MatMul (q, t)  m = Add (s, mask) ";
  EXPECT_EQ(steps_of(inputs, scores + "p = Softmax (m)  y = MatMul (p, k)"), "SoftmaxProduct");
  EXPECT_EQ(steps_of(inputs, scores + "p = Softmax <axis = 1> (m)  y = MatMul (p, k)"),
            "MatMul Softmax MatMul");
  EXPECT_EQ(steps_of(inputs, scores + "p = Softmax (m)  y = MatMul (p, p)"),
            "MatMul Softmax MatMul");
}

TEST(ConstantFolding, LeavesWhatIsLargeRandomOrFails) {
  EXPECT_EQ(steps_of("", ones("w", {100, 100}) + "y = Exp (w)"), "");
  EXPECT_EQ(steps_of("", ones("y", {1000, 1000})), "ConstantOfShape");
  EXPECT_EQ(steps_of("", ones("w", {2}) + "y = RandomUniformLike (w)"), "RandomUniformLike");
  EXPECT_EQ(steps_of("", "zero = Constant <value_int = 0> ()  y = Div (zero, zero)"), "Div");
}

TEST(ConstantFolding, BoundsTheGrowthOfTheWholeModel) {
  std::string doubling = ones("v0", {1000});
  std::string copies = ones("w", {250'000});
  std::vector<std::string> names;
  for (int i = 0; i < 120; ++i) {
    doubling += text_of("v", i + 1, " = Concat <axis = 0> (v", i, ", v", i, ") ");
    copies += text_of("c", i, " = LeakyRelu <alpha = ", i, ".5> (w) ");
    names.push_back(text_of("c", i));
  }
  EXPECT_TRUE(steps_of("", doubling + "y = Neg (v120)").starts_with("Concat Concat"));
  EXPECT_TRUE(
      steps_of("float[1] x", text_of(copies, "y = Concat <axis = 0> (x, ", joined(names), ")"))
          .starts_with("LeakyRelu LeakyRelu"));
}

TEST(ShapeFolding, FixesATargetThatRepeatsTheInputsSizes) {
  const std::string body = R"(sizes = Shape <end = 2> (like)
      heads = Constant <value_ints = [2, 4]> ()
      target = Concat <axis = 0> (sizes, heads)
      y = Reshape (x, target))";
  EXPECT_EQ(steps_of("float[b,s,8] x", "like = Relu (x) " + body), "Reshape");
  // Nothing makes dimensions of one name agree.
  EXPECT_EQ(steps_of("float[b,s,8] x, float[b,s,8] like", body), "Shape Concat Reshape");
}

TEST(ShapeFolding, ReadsASizeOnce) {
  EXPECT_EQ(steps_of("float[b,8] x", R"(soft = Softmax (x)  first = Shape <end = 1> (x)
      second = Shape <end = 1> (soft)  y = Mul (first, second))"),
            "Shape Mul");
}

TEST(IfInlining, FollowsAConditionOnTheRank) {
  EXPECT_EQ(steps_of("float[a,b] x", R"(sizes = Shape (x)  rank = Size (sizes)
      two = Constant <value_int = 2> ()  is_matrix = Equal (rank, two)
      y = If (is_matrix) <then_branch = t () => (p) { p = Exp (x) },
                          else_branch = e () => (q) { q = Log (x) }>)"),
            "Exp");
}

TEST(IdentityElimination, KnowsWhichZeroIsNeutral) {
  const auto steps = [](const char* op_type, const char* number) {
    return steps_of("float[2] x",
                    text_of("c = Constant <value = ", number, "> () y = ", op_type, " (x, c)"));
  };
  EXPECT_EQ(steps("Add", "float {-0.0}"), "");
  EXPECT_EQ(steps("Sub", "float {0.0}"), "");
  EXPECT_EQ(steps("Mul", "float[1] {1.0}"), "");
  EXPECT_EQ(steps("Add", "float {0.0}"), "Add");
  EXPECT_EQ(steps("Sub", "float {-0.0}"), "Sub");
  EXPECT_EQ(steps("Mul", "float[1,1] {1.0}"), "Mul");
}

TEST(CastElimination, SkipsOnlyLosslessCasts) {
  const auto steps = [](const char* input, int middle, int last) {
    return steps_of(input,
                    text_of("m = Cast <to = ", middle, "> (x) y = Cast <to = ", last, "> (m)"),
                    {.disabled_passes = {"elementwise_fusion"}});
  };
  EXPECT_EQ(steps("float16[2] x", 1, 10), "");
  EXPECT_EQ(steps("int32[2] x", 11, 6), "");
  EXPECT_EQ(steps("int8[2] x", 6, 1), "Cast");
  EXPECT_EQ(steps("double[2] x", 1, 11), "Cast Cast");
  EXPECT_EQ(steps("int32[2] x", 1, 6), "Cast Cast");
  EXPECT_EQ(steps("bfloat16[2] x", 10, 16), "Cast Cast");
  // From a float it saturates, and from an integer it wraps.
  EXPECT_EQ(steps("int32[2] x", 11, 3), "Cast Cast");
}

TEST(Views, MergeAndCancel) {
  EXPECT_EQ(steps_of("float[a,b,c] x",
                     "t = Transpose <perm = [1,2,0]> (x) y = Transpose <perm = [2,0,1]> (t)"),
            "");
  EXPECT_EQ(steps_of("float[a,b] x",
                     "z = Constant <value_ints = [0]> () u = Unsqueeze (x, z) y = Squeeze (u, z)"),
            "");
  EXPECT_EQ(steps_of("float[n,4,1,1] x", "t = Transpose <perm = [0,2,3,1]> (x) y = Flatten (t)"),
            "Reshape");
  EXPECT_EQ(steps_of("float[b,h,s,8] q, float[b,s,h,8] k",
                     "t = Transpose <perm = [0,2,3,1]> (k) y = MatMul (q, t)"),
            "MatMul");
}

TEST(Views, StillRefuseASizeThatIsNotOne) {
  const Session session = session_from_text(model_of("float[a,b] x", R"(
      first = Constant <value_ints = [0]> ()  second = Constant <value_ints = [1]> ()
      column = Squeeze (x, second)  y = Unsqueeze (column, first))"));
  EXPECT_TRUE(fails_with(ErrorCode::kShapeMismatch, "[3,2]",
                         [&] { session.run({{"x", Tensor(ElementType::kFloat32, {3, 2})}}); }));
}

TEST(CommonSubexpressions, NeverMergeRandomNodes) {
  EXPECT_EQ(steps_of("float[2] x", "a = Softmax (x) b = Softmax (x) y = Add (a, b)"),
            "Softmax Add");
  EXPECT_EQ(
      steps_of("float[2] x", "a = RandomNormalLike (x) b = RandomNormalLike (x) y = Add (a, b)"),
      "RandomNormalLike RandomNormalLike Add");
}

TEST(ChannelsLast, LeavesOneTransposeAtEachBorder) {
  const std::string body =
      ones("w", {4, 4, 3, 3}) + ones("wide", {4, 8, 1, 1}) + ones("c", {4}) + R"(
      conv = Conv <pads = [1,1,1,1]> (x, w)
      norm = BatchNormalization (conv, c, c, c, c)
      relu = Relu (norm)
      again = Conv <pads = [1,1,1,1]> (relu, w)
      sum = Add (again, relu)
      mean = GlobalAveragePool (sum)
      gate = Sigmoid (mean)
      gated = Mul (sum, gate)
      pooled = MaxPool <kernel_shape = [2,2], strides = [2,2]> (gated)
      scales = Constant <value_floats = [1.0, 1.0, 2.0, 2.0]> ()
      large = Resize (pooled, "", scales)
      both = Concat <axis = 1> (large, relu)
      y = Conv (both, wide))";
  EXPECT_EQ(
      steps_of("float[n,4,h,v] x", body),
      "Transpose Conv Conv GlobalAveragePool Sigmoid Mul MaxPool Resize Concat Conv Transpose");
}

TEST(Fusion, TakesASpelledOutGeluAndLayerNorm) {
  const std::string body = ones("w", {8, 8}) + ones("c", {8}) + R"(
      half = Constant <value_float = 0.5> ()
      last = Constant <value_ints = [-1]> ()
      product = MatMul (x, w)  biased = Add (product, c)
      scaled = Div (biased, half)  erf = Erf (scaled)  gelu = Mul (biased, erf)  sum = Add (gelu, x)
      mean = ReduceMean (sum, last)  d = Sub (sum, mean)  squares = Mul (d, d)
      variance = ReduceMean (squares, last)  padded = Add (variance, half)  root = Sqrt (padded)
      normal = Div (d, root)  y = Mul (normal, c))";
  EXPECT_EQ(steps_of("float[b,s,8] x", body), "MatMul RowGroup");
}

TEST(Fusion, KeepsTheBitsOfRowsOfAnyLength) {
  const std::string text = model_of("float[r,n] x", R"(last = Constant <value_ints = [1]> ()
      mean = ReduceMean (x, last)  d = Sub (x, mean)  top = ReduceMax (d, last)  y = Div (d, top))");
  const Session plain = session_from_text(text, {.optimize = false, .threads = 1});
  const Session fused = session_from_text(text, {.threads = 2, .poison_freed_memory = true});
  ASSERT_EQ(fused.report().placement.size(), 1U);
  for (const Shape& shape : {Shape{0, 3}, {3, 0}, {9000, 1}, {5000, 3}, {301, 384}, {3, 70000}}) {
    Tensor x(ElementType::kFloat32, shape);
    for (int64_t i = 0; i < x.size(); ++i)
      x.data<float>()[i] = static_cast<float>(i * i % 1009) / 7;
    EXPECT_EQ(fingerprint(fused.run({{"x", x}})), fingerprint(plain.run({{"x", x}})))
        << text_of(shape);
  }
}

// Chains in which each link can be rewritten only after the one before it.
struct Chain {
  const char* name;
  int nodes;         // In one link.
  const char* link;  // From value @ to value $, with # for the link's number.
};

constexpr Chain kChains[] = {
    {"elementwise", 2, "t# = Tanh (@) $ = Add (t#, x)"},
    {"convolutions", 3, "c# = Conv (@, w) s# = Add (c#, @) $ = Relu (s#)"},
    {"views", 4,
     "s# = Shape (@) f# = Flatten (@) r# = Reshape (f#, s#) $ = Transpose <perm = [0,1,3,2]> (r#)"},
    {"branches", 5,
     "s# = Shape (@) n# = Size (s#) c# = Cast <to = 9> (n#) "
     "$ = If (c#) <then_branch = t () => (p#) { p# = Softmax (@) }, else_branch = e () => (@) {}>"},
    {"rows", 2, "m# = ReduceMean (@, last) $ = Sub (@, m#)"},
};

std::vector<std::byte> chain_model(const Chain& chain, int nodes) {
  std::string body =
      ones("w", {2, 2, 1, 1}) + "last = Constant <value_ints = [-1]> () v0 = Neg (x) ";
  const int links = nodes / chain.nodes;
  for (int link = 0; link < links; ++link) {
    for (const char letter : std::string_view(chain.link)) {
      if (letter == '@' || letter == '$') body += 'v';
      const bool is_number = letter == '@' || letter == '$' || letter == '#';
      body += is_number ? text_of(link + (letter == '$' ? 1 : 0)) : std::string(1, letter);
    }
    body += '\n';
  }
  return model_from_text(model_of("float[n,2,3,3] x", text_of(body, "y = Neg (v", links, ")")));
}

TEST(LongChains, KeepTheirBits) {
  Tensor x(ElementType::kFloat32, {1, 2, 3, 3});
  for (int64_t i = 0; i < x.size(); ++i) x.data<float>()[i] = static_cast<float>(i - 9) / 7;
  for (const Chain& chain : kChains) {
    const std::vector<std::byte> model = chain_model(chain, 5000);
    EXPECT_EQ(fingerprint(Session::from_bytes(model).run({{"x", x}})),
              fingerprint(Session::from_bytes(model, {.optimize = false}).run({{"x", x}})))
        << chain.name;
  }
}

// A benchmark: the least of three processor times.
TEST(LongChains, DISABLED_LoadTime) {
  for (const Chain& chain : kChains) {
    std::printf("%-13s", chain.name);
    for (const int nodes : {1000, 10'000, 100'000}) {
      const std::vector<std::byte> model = chain_model(chain, nodes);
      std::clock_t least = 0;
      for (int round = 0; round < 3; ++round) {
        const std::clock_t start = std::clock();
        ASSERT_FALSE(Session::from_bytes(model).report().placement.empty());
        least = round == 0 ? std::clock() - start : std::min(least, std::clock() - start);
      }
      std::printf("%8d nodes: %7.1f ms", nodes, 1e3 * static_cast<double>(least) / CLOCKS_PER_SEC);
    }
    std::puts("");
  }
}

}  // namespace
}  // namespace isonnx::testing
