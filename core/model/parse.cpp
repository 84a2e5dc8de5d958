#include "model/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <algorithm>
#include <string_view>

#include "base/fail.h"
#include "base/os/files.h"
#include "model/limits.h"

namespace isonnx {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 64;

// What people most often have in place of a model.
std::string explain(std::string_view head, uint64_t size) {
  if (size == 0) return "the model is empty";
  if (head.size() >= 8 && head.substr(4, 4) == "ORTM") {
    return "this is an .ort file, ONNX Runtime's own format; use the .onnx file it was made from";
  }
  if (head.starts_with("PK\x03\x04"))
    return "this is a zip archive or a PyTorch checkpoint, not ONNX";
  if (head.starts_with("\x1f\x8b")) return "this file is compressed with gzip; unpack it first";
  if (head.starts_with("version https://git-lfs")) {
    return "this is a Git LFS pointer, not the model itself; run `git lfs pull`";
  }
  // A model starts with the tag of its IR version, which is no printable character.
  const std::string_view text =
      head.substr(std::min(head.find_first_not_of("\xef\xbb\xbf \t\r\n"sv), head.size()));
  if (text.starts_with('<') || text.starts_with('{')) {
    return text_of("this is ", text.starts_with('<') ? "an HTML or XML page" : "JSON",
                   ", probably a server's error message, not an ONNX model");
  }
  if (head.starts_with('\x08')) {
    return text_of("the model is cut off or damaged (", size,
                   " bytes), or its subgraphs nest more than ", kMaxNesting, " deep");
  }
  return text_of("these ", size, " bytes are not an ONNX model");
}

void check_size(uint64_t size) {
  if (size > INT32_MAX) {
    fail(ErrorCode::kInvalidModel, "a model file holds at most 2 GB, not ", size,
         " bytes; larger weights must be external data");
  }
}

onnx::ModelProto parse(google::protobuf::io::CodedInputStream& stream,
                       std::span<const std::byte> head, uint64_t size) {
  // Each subgraph is a message in an attribute in a node.
  stream.SetRecursionLimit(3 * kMaxNesting + 16);
  onnx::ModelProto model;
  if (!model.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage() ||
      !model.has_graph()) {
    fail(ErrorCode::kInvalidModel,
         explain({reinterpret_cast<const char*>(head.data()), head.size()}, size));
  }
  return model;
}

}  // namespace

onnx::ModelProto parse_model(std::span<const std::byte> bytes) {
  check_size(bytes.size());
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  return parse(stream, bytes.first(std::min(bytes.size(), kHeadBytes)), bytes.size());
}

onnx::ModelProto parse_model_file(const std::string& path) {
  const InputFile file(path);
  std::byte buffer[kHeadBytes];
  const std::span head(buffer, std::min<uint64_t>(file.size(), kHeadBytes));
  file.read(0, head);
  try {
    check_size(file.size());
    // Streamed, so that the weights are never in memory twice.
    google::protobuf::io::FileInputStream source(file.descriptor(), 1 << 16);
    google::protobuf::io::CodedInputStream stream(&source);
    return parse(stream, head, file.size());
  } catch (...) {
    rethrow_at(text_of("'", path, "'"));
  }
}

}  // namespace isonnx
