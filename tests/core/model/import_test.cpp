#include <span>
#include <string>

#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

::testing::AssertionResult refuses(std::string_view body, ErrorCode code, std::string_view text) {
  return fails_with(code, text, [&] { load(body); });
}

::testing::AssertionResult refuses_bytes(std::string_view bytes, std::string_view text) {
  return fails_with(kInvalidModel, text,
                    [&] { Session::from_bytes(std::as_bytes(std::span(bytes))); });
}

TEST(Import, NamesWhatAFileIsInstead) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(refuses_bytes("", "empty"));
  EXPECT_TRUE(
      refuses_bytes("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"));
  EXPECT_TRUE(refuses_bytes("\xef\xbb\xbf\n<!DOCTYPE html><html></html>", "HTML"));
  EXPECT_TRUE(refuses_bytes("{\"error\": \"not found\"}", "JSON"));
  EXPECT_TRUE(refuses_bytes("\x14\0\0\0ORTM\0\0\0\0"sv, ".ort"));
  EXPECT_TRUE(refuses_bytes("PK\x03\x04 weights", "zip"));
  EXPECT_TRUE(fails_with(kIoError, "'no such.onnx'", [] { Session::from_file("no such.onnx"); }));
  EXPECT_TRUE(fails_with(kIoError, "a folder", [] { Session::from_file("tests"); }));
}

TEST(Import, RefusesEveryCutOffFile) {
  const auto bytes = model_from_text(
      "<ir_version: 10, opset_import: [\"\": 18]> g (float[2] x) => (float[2] y) { y = Neg(x) }");
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_TRUE(fails_with(kInvalidModel, "cut off",
                           [&] { Session::from_bytes(std::span(bytes).first(size)); }));
  }
}

TEST(Import, ListsAllMissingOperatorsAtOnce) {
  const std::string body = R"(g (float x, bool c) => (float y) {
    a = Frobnicate(x)
    b = local.Known(a)
    y = If(c) <then_branch = t () => (float r) { r = other.Far(b) },
               else_branch = e () => (float r) { r = Gelu(b) }>
  })" + function_text("Known (p) => (q) { q = local.Unknown(p) }");
  EXPECT_TRUE(refuses(body, kUnsupported,
                      "Frobnicate (ai.onnx, opset 18), Gelu (ai.onnx, opset 18), "
                      "Unknown (local, opset 1), Far (other, not imported)"));
}

TEST(Import, RefusesOnlyTheNewOpsetsThatAreUsed) {
  const char* graph = "g (float x) => (float y) { y = Neg(x) }";
  EXPECT_TRUE(fails_with(kUnsupported, "opset 99 of ai.onnx",
                         [&] { session_from_text(model_text(graph, 99)); }));
  const Session session = session_from_text(
      text_of("<ir_version: 10, opset_import: [\"ai.onnx\": 18, \"ai.onnx.ml\": 99]>", graph));
  EXPECT_EQ(session.inputs().size(), 1);
}

TEST(Import, NamesTheNodeThatBreaksItsSchema) {
  const auto refuses_node = [](std::string_view node, std::string_view text) {
    return refuses(text_of("g (float x, int64 n) => (float y) {", node, "}"), kInvalidModel, text);
  };
  EXPECT_TRUE(refuses_node("y = Add(x, n)", "Add node 'y': 'x' is float32 and 'n' is int64"));
  EXPECT_TRUE(refuses_node("y = Sqrt(n)", "'n' is int64"));
  EXPECT_TRUE(refuses_node("y = Add(x)", "needs 2 inputs, but has 1"));
  EXPECT_TRUE(refuses_node("y = Neg(x, x)", "takes 1 inputs, but has 2"));
  EXPECT_TRUE(refuses_node("y = Neg <axis = 1> (x)", "no attribute 'axis'"));
  EXPECT_TRUE(refuses_node("y = Softmax <axis = 1.5> (x)", "'axis' must be INT, not FLOAT"));
  EXPECT_TRUE(refuses_node("y = Concat(x, x)", "'axis' is missing"));
  EXPECT_TRUE(refuses_node("y = Neg(z)", "'z' is not an input, initializer or node output"));
  EXPECT_TRUE(refuses_node("y = Neg(x) y = Abs(x)", "'y' is defined twice"));
  EXPECT_TRUE(refuses_node("a = Neg(y) y = Neg(a)", "cycle"));
  EXPECT_TRUE(refuses_node("y = Neg(n)", "declared as float32, but the graph computes int64"));
  EXPECT_TRUE(
      refuses_node("y = Constant <value = float[3] {1, 2}> ()", "needs 3 values, but has 2"));
}

TEST(Import, RunsNodesThatAreListedInAnyOrder) {
  const Tensor y = y_of(R"(g (float[1] x) => (float[1] y) {
    y = If(c) <then_branch = t () => (float r) { r = Neg(b) }, else_branch = e () => (float b) {}>
    c = Greater(b, x)
    b = Add(a, a)
    a = Mul(x, x)
  })",
                        tensor({1}, {3.0f}));
  EXPECT_TRUE(same_bits(y, tensor({1}, {-18.0f})));
}

TEST(Import, IgnoresStaleShapeAnnotations) {
  const Tensor y = y_of("g (float[N] x) => (int64[7] y) <float[5] a> { a = Neg(x) y = Shape(a) }",
                        tensor({2}, {1.0f, 2.0f}));
  EXPECT_TRUE(same_bits(y, tensor<int64_t>({1}, {2})));
}

TEST(Functions, PassAttributesDefaultsAndOmittedInputs) {
  const std::string body =
      R"(g (float[2] x) => (float[2] y) {
    a = local.Outer <slope = 0.5> (x)
    b = local.Outer(x)
    y = Add(a, b)
  })" +
      function_text(
          "Outer <slope: float = 0.25> (p) => (q) { q = local.Inner <k: float = @slope> (p) }") +
      function_text(
          "Inner <k> (p, low) => (q) { a = LeakyRelu <alpha: float = @k> (p) q = Clip(a, low) }");
  EXPECT_TRUE(same_bits(y_of(body, tensor({2}, {-4.0f, 1.0f})), tensor({2}, {-3.0f, 2.0f})));
}

TEST(Functions, GiveAPassedSubgraphItsCallersNames) {
  const std::string body = R"(g (float x) => (float y) {
    p = Neg(x)
    y = local.Run <branch = b () => (float r) { r = Add(p, p) }> (x)
  })" + function_text(R"(Run <branch> (p) => (q) {
    c = Equal(p, p)
    q = If(c) <then_branch: graph = @branch, else_branch: graph = @branch>
  })");
  EXPECT_TRUE(same_bits(y_of(body, tensor({}, {2.0f})), tensor({}, {-4.0f})));
}

// Function i calls function i + 1 that many times.
std::string call_tree(int depth, int calls) {
  std::string body = "g (float x) => (float y) { y = local.F0(x) }";
  for (int i = 0; i < depth; ++i) {
    std::string nodes;
    for (int call = 0; call < calls; ++call) {
      nodes += text_of("v", call + 1, " = local.F", i + 1, "(v", call, ") ");
    }
    body += function_text(text_of("F", i, " (v0) => (v", calls, ") {", nodes, "}"));
  }
  return body + function_text(text_of("F", depth, " (p) => (q) { q = Neg(p) }"));
}

TEST(Functions, AreRefusedIfTheyNeverEnd) {
  EXPECT_TRUE(refuses("g (float x) => (float y) { y = local.A(x) }" +
                          function_text("A (p) => (q) { q = local.B(p) }") +
                          function_text("B (p) => (q) { q = local.A(p) }"),
                      kInvalidModel, "function 'A' calls itself"));
  EXPECT_TRUE(refuses(call_tree(70, 1), kUnsupported, "more than 64 deep"));
  EXPECT_TRUE(refuses(call_tree(40, 2), kUnsupported, "more than 1000000 nodes"));
  EXPECT_TRUE(same_bits(y_of(call_tree(3, 3), tensor({}, {1.0f})), tensor({}, {-1.0f})));
}

}  // namespace
}  // namespace isonnx::testing
