// What becomes of a decoder that is spelled out in plain operators, and of its caches.
#include <gtest/gtest.h>

#include <string>

#include "base/cache_tensor.h"
#include "base/deferred_copy.h"
#include "ops/tensors.h"
#include "optimizer/steps.h"

namespace isonnx::testing {
namespace {

// Four heads of queries share two of `keys` and `values`. `tag` keeps the names of branches apart.
std::string attention(const std::string& tag, const std::string& keys, const std::string& values) {
  std::string text;
  for (const auto& [name, source] : {std::pair{"k" + tag, keys}, std::pair{"v" + tag, values}}) {
    text += text_of(name, "_split = Unsqueeze (", source, ", two)  ", name, "_copies = Expand (",
                    name, "_split, twice)  ", name, "_all = Reshape (", name, "_copies, joined)  ");
  }
  return text_of(text, "turned", tag, " = Transpose <perm = [0, 1, 3, 2]> (k", tag, "_all)  scaled",
                 tag, " = Mul (turned", tag, ", factor)  scores", tag, " = MatMul (q, scaled", tag,
                 ")  weights", tag, " = Softmax (scores", tag, ")  y", tag, " = MatMul (weights",
                 tag, ", v", tag, "_all)  ");
}

std::string growing(const std::string& tag) {
  return text_of("present_k", tag, " = Concat <axis = -2> (past_k, k)  present_v", tag,
                 " = Concat <axis = 2> (past_v, v)  ",
                 attention(tag, "present_k" + tag, "present_v" + tag));
}

std::string decoder_of(const std::string& body) {
  return R"(<ir_version: 10, opset_import: ["" : 21]>
    g (float[1,4,n,16] q, float[1,2,n,16] k, float[1,2,n,16] v, float[1,2,p,16] past_k,
       float[1,2,p,16] past_v, bool continues)
      => (float[1,4,n,16] y, float[1,2,t,16] present_k, float[1,2,t,16] present_v)
      <int64[1] two = {2}, int64[5] twice = {1, 1, 2, 1, 1}, int64[4] joined = {1, 4, -1, 16},
       float factor = {0.3}> {)" +
         body + "}";
}

// As Optimum joins the graph for the prompt with the one for later steps.
std::string merged(const std::string& later) {
  return "y, present_k, present_v = If <then_branch = later () => (y1, present_k1, present_v1) {" +
         later + R"(}, else_branch = first () => (y2, present_k2, present_v2) {
           present_k2 = Neg (k)  present_v2 = Neg (v) )" +
         attention("2", "present_k2", "present_v2") + "}> (continues)";
}

const std::string kHalves = R"(
    old_k = Cast <to = 10> (past_k)  new_k = Cast <to = 10> (k)
    old_v = Cast <to = 10> (past_v)  new_v = Cast <to = 10> (v)
    half_k = Concat <axis = 2> (old_k, new_k)  present_k = Cast <to = 1> (half_k)
    half_v = Concat <axis = 2> (old_v, new_v)  present_v = Cast <to = 1> (half_v) )" +
                            attention("", "present_k", "present_v");
const std::string kPassingThrough =
    merged("present_k1 = Identity (past_k)  present_v1 = Identity (past_v) " +
           attention("1", "past_k", "past_v"));

// Without `before`, it is the first step.
NamedValues step(const Session& session, const NamedValues* before, int64_t count, uint64_t seed) {
  const Value none = Tensor(ElementType::kFloat32, {1, 2, 0, 16});
  return session.run({{"q", noise({1, 4, count, 16}, seed)},
                      {"k", noise({1, 2, count, 16}, seed + 1000)},
                      {"v", noise({1, 2, count, 16}, seed + 2000)},
                      {"past_k", before != nullptr ? before->at("present_k") : none},
                      {"past_v", before != nullptr ? before->at("present_v") : none},
                      {"continues", Tensor::copy_of<bool>({}, {before != nullptr})}});
}

const CacheBuffer* buffer_of(const NamedValues& results, const char* name) {
  return cache_version_of(DeferredCopy::resolve(results.at(name).tensor())).buffer.get();
}

TEST(SpelledOutDecoder, IsOneAttentionBehindItsCaches) {
  EXPECT_EQ(steps_of(session_from_text(decoder_of(growing("")))), "Concat Concat SoftmaxProduct");
}

TEST(SpelledOutDecoder, GrowsItsCachesInPlaceAndKeepsEachVersion) {
  for (const std::string& body : {growing(""), merged(growing("1")), kHalves, kPassingThrough}) {
    SCOPED_TRACE(body);
    const Session session = session_from_text(decoder_of(body));
    const Session plain = session_from_text(decoder_of(body), {.optimize = false});
    const NamedValues prompt = step(session, nullptr, 5, 0);
    const NamedValues first = step(session, &prompt, 1, 1);
    const NamedValues fork = step(session, &prompt, 2, 2);
    for (const char* name : {"present_k", "present_v"}) {
      EXPECT_EQ(buffer_of(first, name), buffer_of(prompt, name));
    }
    NamedValues late = first;
    const NamedValues plain_prompt = step(plain, nullptr, 5, 0);
    const NamedValues plain_first = step(plain, &plain_prompt, 1, 1);
    NamedValues plain_late = plain_first;
    for (uint64_t seed = 3; seed < 150; ++seed) {
      late = step(session, &late, seed % 7 == 0 ? 9 : 1, seed);
      plain_late = step(plain, &plain_late, seed % 7 == 0 ? 9 : 1, seed);
      // A clone leaves a cache unread, so that the next step still grows it in place.
      for (const auto& [name, value] : plain_late)
        ASSERT_TRUE(same_bits(late.at(name).tensor().clone(), value.tensor())) << name << seed;
      if (seed % 70 == 0) {
        ASSERT_EQ(fingerprint(late), fingerprint(plain_late)) << seed;
      }
    }
    EXPECT_EQ(fingerprint(late), fingerprint(plain_late));
    EXPECT_EQ(fingerprint(prompt), fingerprint(plain_prompt));
    EXPECT_EQ(fingerprint(first), fingerprint(plain_first));
    EXPECT_EQ(fingerprint(fork), fingerprint(step(plain, &plain_prompt, 2, 2)));
  }
}

TEST(ThinProduct, GivesNoThreadLessThanAVectorOfColumns) {
  const std::string model = model_of("float[4, 8192] x, float[65, 8192] w",
                                     "p = Gemm <transB = 1> (x, w)  y = Sigmoid (p)");
  const NamedValues feeds{{"x", noise({4, 8192}, 1)}, {"w", noise({65, 8192}, 2)}};
  const std::string expected = fingerprint(session_from_text(model, {.threads = 1}).run(feeds));
  const Session session = session_from_text(model, {.threads = 2});
  for (int run = 0; run < 200; ++run) ASSERT_EQ(fingerprint(session.run(feeds)), expected) << run;
}

TEST(EmbeddingTables, MayHaveOneRow) {
  const std::string model = model_of("int64[1] tokens", R"(
      shape = Constant <value_ints = [1, 40000]> ()
      table = ConstantOfShape <value = float[1] {1.5}> (shape)  y = Gather (table, tokens))");
  const NamedValues feeds{{"tokens", list<int64_t>({0})}};
  EXPECT_EQ(fingerprint(session_from_text(model).run(feeds)),
            fingerprint(session_from_text(model, {.optimize = false}).run(feeds)));
}

}  // namespace
}  // namespace isonnx::testing
