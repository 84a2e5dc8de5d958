#include "model/parse.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "base/job.h"
#include "base/memory.h"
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

[[noreturn]] void fail_to_parse(ByteReader read, uint64_t size) {
  std::string head(std::min<uint64_t>(size, kHeadBytes), 0);
  read(0, std::as_writable_bytes(std::span(head)));
  fail(ErrorCode::kInvalidModel, explain(head, size));
}

ParsedModel parse(ByteReader read, uint64_t size) {
  check_size(size);
  std::optional<ParsedModel> parsed = parse_piecewise(read, static_cast<int>(size));
  check_abort();
  if (!parsed || !parsed->proto->has_graph()) fail_to_parse(read, size);
  return std::move(*parsed);
}

auto reader_of(std::span<const std::byte> bytes) {
  return [bytes](uint64_t offset, std::span<std::byte> destination) {
    copy_bytes(destination.data(), bytes.subspan(offset).data(), destination.size());
  };
}

}  // namespace

onnx::ModelProto parse_model(std::span<const std::byte> bytes) {
  check_size(bytes.size());
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(kMaxMessageDepth);
  onnx::ModelProto model;
  if (!model.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage() ||
      !model.has_graph()) {
    fail_to_parse(reader_of(bytes), bytes.size());
  }
  return model;
}

ParsedModel parse_for_import(std::span<const std::byte> bytes) {
  return parse(reader_of(bytes), bytes.size());
}

ParsedModel parse_file_for_import(const std::string& path) {
  const InputFile file(path);
  try {
    return parse([&](uint64_t offset, std::span<std::byte> bytes) { file.read(offset, bytes); },
                 file.size());
  } catch (...) {
    rethrow_at(text_of("'", path, "'"));
  }
}

}  // namespace isonnx
