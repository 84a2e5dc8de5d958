// Protobuf's own parser is the judge of what the bytes mean.
#include "model/piecewise_parser.h"

#include <algorithm>
#include <string>

#include "model/parse.h"
#include "support/draws.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

constexpr int64_t kBytes = 40'000;

std::span<const std::byte> bytes_of(const std::string& text) {
  return std::as_bytes(std::span(text));
}

std::string field(int number, const std::string& value) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t size = value.size();
  for (; size >= 128; size /= 128) bytes += static_cast<char>(size % 128 + 128);
  return bytes + static_cast<char>(size) + value;
}

std::string raw_data(uint64_t seed, int64_t size = kBytes) {
  const std::vector<uint8_t> bytes = Draws(seed).bytes(size);
  return field(onnx::TensorProto::kRawDataFieldNumber, {bytes.begin(), bytes.end()});
}

std::string header(const char* name, ElementType type, int64_t length) {
  onnx::TensorProto proto;
  proto.set_name(name);
  proto.set_data_type(static_cast<int>(type));
  proto.add_dims(length);
  return proto.SerializeAsString();
}

std::string graph_of(std::initializer_list<std::string> initializers) {
  std::string graph;
  for (const std::string& tensor : initializers) {
    graph += field(onnx::GraphProto::kInitializerFieldNumber, tensor);
  }
  return field(onnx::ModelProto::kGraphFieldNumber, graph);
}

// Returns how many tensors were read apart, or -1 if both parsers refuse the bytes.
int64_t expect_agreement(const std::string& model) {
  onnx::ModelProto expected;
  try {
    expected = parse_model(bytes_of(model));
  } catch (const Error& error) {
    EXPECT_TRUE(fails_with(error.code(), error.what(), [&] { parse_for_import(bytes_of(model)); }));
    return -1;
  }
  const ParsedModel parsed = parse_for_import(bytes_of(model));
  for (onnx::TensorProto& proto : *parsed.proto->mutable_graph()->mutable_initializer()) {
    const auto found = parsed.weights.find(&proto);
    if (found == parsed.weights.end()) continue;
    proto.set_raw_data(found->second.data<char>(), found->second.byte_size());
  }
  EXPECT_TRUE(parsed.proto->SerializeAsString() == expected.SerializeAsString());
  return std::ssize(parsed.weights);
}

const std::string kModel = [] {
  const auto bytes = model_from_text(model_text("g () => (y) { y = Identity (w) }"));
  return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}();

TEST(PiecewiseParser, ReadsFieldsInAnyOrderAndRepeated) {
  using enum ElementType;
  const std::string w = header("w", kInt32, kBytes / 4);
  const std::string small = header("s", kUint8, 3) + raw_data(9, 3);
  EXPECT_EQ(expect_agreement(kModel + graph_of({small, w + raw_data(1), small})), 1);
  EXPECT_EQ(expect_agreement(graph_of({raw_data(1) + w}) + kModel + graph_of({w + raw_data(2)})),
            2);
  EXPECT_EQ(expect_agreement(kModel + graph_of({raw_data(1) + w + raw_data(2)})), 1);
  EXPECT_EQ(expect_agreement(kModel + graph_of({raw_data(1, 8) + w + raw_data(2)})), 1);
  EXPECT_EQ(expect_agreement(kModel + graph_of({raw_data(1) + w + raw_data(2, 8)})), 0);
  const std::string unknown_fixed32 = "\xf5\x07....";
  EXPECT_EQ(expect_agreement(kModel + graph_of({w + unknown_fixed32 + raw_data(1)})), 0);
  for (const ElementType type : {kBool, kString, kUint4, kFloat32}) {
    EXPECT_EQ(expect_agreement(kModel + graph_of({header("w", type, kBytes) + raw_data(1)})), 0);
  }
}

TEST(PiecewiseParser, RefusesWhatProtobufRefuses) {
  const std::string model =
      kModel + graph_of({header("w", ElementType::kUint8, kBytes) + raw_data(1)});
  for (const size_t missing : {size_t{1}, size_t{kBytes}, size_t{kBytes + 9}}) {
    EXPECT_EQ(expect_agreement(model.substr(0, model.size() - missing)), -1);
  }
  for (size_t i = 0; i < model.size() - kBytes; ++i) {
    for (const int flip : {1, 2, 4, 0x10, 0x80}) {
      std::string damaged = model;
      damaged[i] = static_cast<char>(damaged[i] ^ flip);
      SCOPED_TRACE(text_of("byte ", i, " ^ ", flip));
      expect_agreement(damaged);
    }
  }
}

TEST(PiecewiseParser, TakesNoFailedReadForTheEnd) {
  const std::string readable = graph_of({header("w", ElementType::kUint8, kBytes) + raw_data(1)});
  const std::string model = readable + kModel;
  const auto read = [&](uint64_t offset, std::span<std::byte> destination) {
    if (offset >= readable.size()) fail(ErrorCode::kIoError, "the disk has failed");
    std::ranges::copy(bytes_of(model).subspan(offset, destination.size()), destination.begin());
  };
  EXPECT_FALSE(parse_piecewise(read, static_cast<int>(model.size())).has_value());
}

TEST(PiecewiseParser, LeavesAWrongSizeToBeNamed) {
  const std::string model = kModel + graph_of({header("w", ElementType::kInt32, 7) + raw_data(1)});
  EXPECT_TRUE(fails_with(ErrorCode::kInvalidModel, "initializer 'w': a int32 tensor of shape [7]",
                         [&] { Session::from_bytes(bytes_of(model)); }));
}

}  // namespace
}  // namespace isonnx::testing
