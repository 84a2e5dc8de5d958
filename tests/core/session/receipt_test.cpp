#include "isonnx/receipt.h"

#include <cstring>

#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;

const char* const kGraph = R"(g (float[2] x) => (float[2] y) <float[2] w = {3, 4}> {
  a = Mul(x, w)
  noise = RandomUniformLike(a)
  y = Add(a, noise)
})";

std::string parts_of(const std::vector<Difference>& differences) {
  std::string text;
  for (const Difference& item : differences) text += text_of(item.part, " '", item.name, "';");
  return text;
}

// Changes the first digit of the next hash after `marker`.
std::string with_wrong_hash(std::string receipt, std::string_view marker) {
  const size_t place = receipt.find("\"sha256\": \"", receipt.find(marker)) + 11;
  receipt.at(place) = receipt.at(place) == '0' ? '1' : '0';
  return receipt;
}

class Receipt : public ::testing::Test {
 protected:
  std::vector<std::byte> model = model_from_text(model_text(kGraph));
  NamedValues inputs{{"x", tensor<float>({2}, {1, 2})}};
  RunWithReceipt run = run_with_receipt(
      model, inputs,
      {.session = {.numerics = Numerics::kUnfused, .seed = UINT64_MAX}, .hash_values = true});
};

TEST_F(Receipt, ALoadedSessionMakesAndChecksTheSameWhateverItHasRun) {
  const Session session = Session::from_bytes(
      model, {.numerics = Numerics::kUnfused, .seed = 5, .optimize = false, .receipts = true});
  const std::string first = fingerprint(session.run(inputs));
  model.clear();
  EXPECT_EQ(run_with_receipt(session, inputs, {.seed = UINT64_MAX, .hash_values = true}).receipt,
            run.receipt);
  EXPECT_EQ(parts_of(verify_receipt(session, run.receipt, {inputs})), "");
  EXPECT_EQ(parts_of(verify_receipt(session, with_wrong_hash(run.receipt, "\"model\""))),
            "model '';");
  EXPECT_EQ(fingerprint(run_with_receipt(session, inputs).outputs), first);
  // None of that has counted as a run.
  const std::string second = fingerprint(session.run(inputs));
  EXPECT_NE(second, first);
  EXPECT_EQ(fingerprint(session.run(inputs, {.number = 1})), second);
  EXPECT_EQ(fingerprint(session.run(inputs, {.seed = UINT64_MAX})), fingerprint(run.outputs));
}

TEST_F(Receipt, ASessionThatCannotServeItSaysWhy) {
  const auto refuses = [&](const SessionOptions& options, std::string_view reason) {
    return fails_with(kInvalidArgument, reason, [&] {
      verify_receipt(Session::from_bytes(model, options), run.receipt, {inputs});
    });
  };
  EXPECT_TRUE(refuses({}, "`receipts`"));
  EXPECT_TRUE(refuses({.receipts = true}, "'unfused'"));
  EXPECT_TRUE(refuses({.numerics = Numerics::kUnfused, .receipts = true}, "optimizer off"));
}

TEST_F(Receipt, HoldsWithItsOwnSeedOnEveryInstructionSet) {
  for (const std::string& set : instruction_sets()) {
    const ReceiptOptions options{.session = {.seed = 5, .instruction_set = set}};
    EXPECT_EQ(parts_of(verify_receipt(model, run.receipt, {inputs, run.outputs}, options)), "");
  }
  EXPECT_NE(run.receipt.find(fingerprint(run.outputs)), std::string::npos);
}

TEST_F(Receipt, NamesTheModelForAnyChangedBit) {
  for (size_t bit = 0; bit < 8 * model.size(); bit += 3) {
    std::vector<std::byte> changed = model;
    changed[bit / 8] ^= std::byte{1} << bit % 8;
    ASSERT_EQ(parts_of(verify_receipt(changed, run.receipt, {inputs})), "model '';");
  }
}

TEST_F(Receipt, NamesAChangedInputOutputOrValue) {
  const auto flipped = [](const Value& value) {
    Tensor copy = value.tensor().clone();
    copy.data<uint32_t>()[1] ^= 1;
    return copy;
  };
  const auto check = [&](const std::string& receipt, const Evidence& evidence) {
    return parts_of(verify_receipt(model, receipt, evidence));
  };
  EXPECT_EQ(check(run.receipt, {{{"x", flipped(inputs["x"])}}}), "input 'x';");
  EXPECT_EQ(check(run.receipt, {inputs, {{"y", flipped(run.outputs["y"])}}}), "given output 'y';");
  EXPECT_EQ(check(with_wrong_hash(run.receipt, "\"outputs\""), {inputs}), "output 'y';");
  EXPECT_EQ(check(with_wrong_hash(run.receipt, "\"noise\""), {inputs}), "value 'noise';");
  EXPECT_TRUE(fails_with(kInvalidInput, "input 'x' is missing", [&] { check(run.receipt, {}); }));
}

TEST_F(Receipt, MakesRandomInputsAgain) {
  const NamedValues random{{"x", random_input("x", ElementType::kFloat32, {2}, 9)}};
  const std::string receipt = run_with_receipt(model, random, {.session = {.seed = 9}}).receipt;
  EXPECT_EQ(parts_of(verify_receipt(model, receipt)), "");
}

TEST_F(Receipt, CoversExternalDataAndTheBytesBeforeIt) {
  model = model_from_text(model_text(R"(g (float[2] x) => (float[2] y)
      <float[2] w = ["location": "w.bin", "offset": "4"]> { y = Add(x, w) })"));
  std::byte file[12]{};
  ReceiptOptions options;
  options.session.external_data = [&](const std::string&, uint64_t offset,
                                      std::span<std::byte> part) {
    std::memcpy(part.data(), file + offset, part.size());
  };
  const std::string receipt = run_with_receipt(model, inputs, options).receipt;
  EXPECT_EQ(parts_of(verify_receipt(model, receipt, {inputs}, options)), "");
  for (std::byte& byte : file) {
    byte = std::byte{1};
    EXPECT_EQ(parts_of(verify_receipt(model, receipt, {inputs}, options)),
              "external data 'w.bin';");
    byte = {};
  }
}

TEST_F(Receipt, ExplainsWhatItCannotRead) {
  const auto refuses = [&](const std::string& text, ErrorCode code, std::string_view cause) {
    return fails_with(code, cause, [&] { verify_receipt(model, text, {inputs}); });
  };
  const auto edited = [&](std::string_view from, std::string_view to) {
    return std::string(run.receipt).replace(run.receipt.rfind(from), from.size(), to);
  };
  EXPECT_TRUE(refuses(run.receipt.substr(0, 99), kInvalidArgument, "is not JSON"));
  EXPECT_TRUE(
      refuses(std::string(100000, '[') + std::string(100000, ']'), kInvalidArgument, "no receipt"));
  EXPECT_TRUE(
      refuses(edited("\"version\": 1", "\"version\": 2"), kUnsupported, "format version 2"));
  EXPECT_TRUE(
      refuses(edited("\"version\": 2", "\"version\": 3"), kUnsupported, "numerics version 3"));
  EXPECT_TRUE(refuses(edited("\"outputs\"", "\"results\""), kInvalidArgument, "lacks 'outputs'"));
  EXPECT_TRUE(refuses(edited("\"unfused\"", "7"), kInvalidArgument, "'numerics.profile' must be"));
  EXPECT_EQ(parts_of(verify_receipt(model, "\xef\xbb\xbf" + run.receipt, {inputs})), "");
}

}  // namespace
}  // namespace isonnx::testing
