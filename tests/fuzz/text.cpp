// The parsers of text inside models: numbers, Einsum equations, UTF-8 and data locations.
#include <onnx/defs/parser.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "exercise.h"

namespace {

// The text replaces each "@".
constexpr const char* kGraphs[] = {
    R"(g () => (float a, double b, float16 c) <string t = {"@"}> {
      a = Cast <to = 1> (t) b = Cast <to = 11> (t) c = Cast <to = 10> (t) })",
    R"(g () => (int64 a, string b) <string t = {"@"}> { a = Cast <to = 7> (t) b = Cast <to = 8> (a) })",
    R"(g () => (uint64 a, bool b) <string t = {"@"}> { a = Cast <to = 13> (t) b = Cast <to = 9> (t) })",
    R"(g (float[2, 2, 1] p) => (float y) { y = Einsum <equation = "@"> (p) })",
    R"(g (float[2, 3] p, float[2, 3, 3] q) => (float y) { y = Einsum <equation = "@"> (p, q, p) })",
    R"(g () => (string a, string b) <string[2] t = {"@", "É"}> {
      a = StringNormalizer <case_change_action = "UPPER", stopwords = ["é"]> (t)
      b = StringNormalizer <case_change_action = "LOWER"> (t) })",
    R"(g () => (string a, string b) <string[1] t = {"@"}> {
      a, n = StringSplit(t) b, m = StringSplit <delimiter = "ab", maxsplit = 2> (t) })",
    R"(g () => (float y) <float[1] y = ["location": "@", "offset": "0"]> {})",
    R"(g () => (float y) <float[1] y = ["location": "data", "offset": "@"]> {})",
};

onnx::ModelProto parse(const std::string& graph) {
  onnx::ModelProto model;
  const std::string text = "<ir_version: 10, opset_import: [\"\": 21]>" + graph;
  if (!onnx::OnnxParser::Parse(model, text.c_str()).IsOK()) std::abort();
  return model;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  onnx::ModelProto model = parse(kGraphs[data[0] % std::size(kGraphs)]);
  const auto fill = [&](std::string& field) {
    if (field == "@") field.assign(data + 1, data + size);
  };
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
    for (std::string& item : *tensor.mutable_string_data()) fill(item);
    for (auto& entry : *tensor.mutable_external_data()) fill(*entry.mutable_value());
  }
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) fill(*attribute.mutable_s());
  }
  const std::string bytes = model.SerializeAsString();
  isonnx::fuzz::exercise(std::as_bytes(std::span(bytes)));
  return 0;
}
