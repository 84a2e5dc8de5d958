#include "support/run.h"

#include <onnx/defs/parser.h>

#include <cstring>
#include <span>

#include "backend/canonical_nan.h"
#include "base/fail.h"
#include "model/schemas.h"
#include "model/value_types.h"
#include "ops/arguments.h"

namespace isonnx::testing {
namespace {

std::vector<std::byte> bytes_of(const onnx::ModelProto& model) {
  std::vector<std::byte> bytes(model.ByteSizeLong());
  model.SerializeToArray(bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

template <typename Proto>
void parse(const std::string& text, Proto& proto) {
  const auto status = onnx::OnnxParser::Parse(proto, text.c_str());
  if (!status.IsOK()) throw std::invalid_argument(status.ErrorMessage());
}

// An empty sequence or optional is taken to be of float32.
ValueType type_of(const Value& value) {
  if (value.is_tensor()) return {value.tensor().type()};
  if (value.is_map()) return {value.map().values.type(), ValueKind::kMap, value.map().keys.type()};
  if (value.is_none()) return {.element = ElementType::kFloat32, .optional = true};
  const Sequence& items = value.sequence();
  ValueType type = items.empty() ? ValueType{ElementType::kFloat32} : type_of(items[0]);
  type.kind = type.kind == ValueKind::kMap ? ValueKind::kSequenceOfMaps : ValueKind::kSequence;
  return type;
}

std::string element_text(const Tensor& tensor, int64_t index) {
  if (tensor.type() == ElementType::kString) return "'" + tensor.data<std::string>()[index] + "'";
  if (is_float(tensor.type())) return text_of(real_at(tensor, index));
  const bool is_complex = !is_integer(tensor.type()) && tensor.type() != ElementType::kBool;
  return is_complex ? "a complex number" : text_of(integer_at(tensor, index));
}

}  // namespace

std::vector<std::byte> model_from_text(std::string_view text) {
  onnx::ModelProto model;
  parse(std::string(text), model);
  return bytes_of(model);
}

Session session_from_text(std::string_view text, const SessionOptions& options) {
  return Session::from_bytes(model_from_text(text), options);
}

std::vector<Value> run_nodes(std::string_view nodes, const std::vector<Value>& inputs, int opset) {
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  onnx::GraphProto& graph = *model.mutable_graph();
  parse(text_of("{", nodes, "}"), *graph.mutable_node());
  // A test of an ai.onnx.ml operator may ask for one of that domain's old opsets.
  for (const char* domain : {"", "ai.onnx.ml", "ai.onnx.preview", "com.microsoft"}) {
    onnx::OperatorSetIdProto& entry = *model.add_opset_import();
    entry.set_domain(domain);
    entry.set_version(*domain == '\0' ? opset : std::min(opset, newest_opset(domain)));
  }
  NamedValues feeds;
  for (const Value& value : inputs) {
    const std::string name(1, static_cast<char>('a' + feeds.size()));
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    *input.mutable_type() = type_proto_of(type_of(value));
    feeds[name] = value;
  }
  const auto& names = graph.node().rbegin()->output();
  for (const std::string& name : names) {
    if (!name.empty()) graph.add_output()->set_name(name);
  }

  const auto run = [&](bool optimize) {
    const SessionOptions options{.optimize = optimize, .threads = 1, .poison_freed_memory = true};
    return Session::from_bytes(bytes_of(model), options).run(feeds);
  };
  NamedValues results = run(false);
  EXPECT_EQ(fingerprint(run(true)), fingerprint(results)) << "the optimizer changed " << nodes;
  std::vector<Value> outputs;
  for (const std::string& name : names) outputs.push_back(results[name]);
  return outputs;
}

Tensor run_node(std::string_view node, const std::vector<Value>& inputs, int opset) {
  return run_nodes(node, inputs, opset).at(0).tensor();
}

::testing::AssertionResult same_bits(const Tensor& actual, const Tensor& expected) {
  if (actual.type() != expected.type() || actual.shape() != expected.shape()) {
    return ::testing::AssertionFailure() << text_of("got ", actual.type(), actual.shape(), ", not ",
                                                    expected.type(), expected.shape());
  }
  const Tensor left = with_canonical_nans(actual);
  const Tensor right = with_canonical_nans(expected);
  const size_t width = size_of(left.type());
  for (int64_t i = 0; i < left.size(); ++i) {
    const bool is_same = left.type() == ElementType::kString
                             ? left.data<std::string>()[i] == right.data<std::string>()[i]
                             : std::memcmp(left.data<char>() + i * width,
                                           right.data<char>() + i * width, width) == 0;
    if (!is_same) {
      return ::testing::AssertionFailure()
             << text_of("element ", i, " of ", left.shape(), " is ", element_text(left, i),
                        ", not ", element_text(right, i));
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult fails_with(ErrorCode code, std::string_view text,
                                      const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.code() == code && message.find(text) != std::string_view::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << text_of("expected ", name_of(code), " with \"", text, "\", but got ", message);
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace isonnx::testing
