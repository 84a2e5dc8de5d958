// Protobuf's format lets a message be cut between any two fields, and merged from the pieces.
#include "model/piecewise_parser.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/job.h"
#include "isonnx/error.h"
#include "model/limits.h"
#include "model/tensor_proto.h"

namespace isonnx {
namespace {

namespace io = google::protobuf::io;

constexpr uint32_t kLargeField = 32 << 10;
constexpr uint32_t kNumber = 0;  // Wire types.
constexpr uint32_t kCounted = 2;

struct Piece {
  int begin;
  int end;
};

class PieceStream final : public io::CopyingInputStream {
 public:
  PieceStream(ByteReader read, Piece piece) : read_(read), rest_(piece) {}

  int Skip(int count) override {
    count = std::min(count, rest_.end - rest_.begin);
    rest_.begin += count;
    return count;
  }
  int Read(void* buffer, int room) override {
    const int offset = rest_.begin;
    const int count = Skip(room);
    try {
      check_abort();
      read_(offset, {static_cast<std::byte*>(buffer), static_cast<size_t>(count)});
    } catch (const Error&) {
      // Protobuf takes this for the end. The bytes that stay unread show that it was not.
      rest_.begin = offset;
      return -1;
    }
    return count;
  }

 private:
  ByteReader read_;
  Piece rest_;
};

struct Decoder {
  Decoder(ByteReader read, Piece piece) : source(read, piece), buffer(&source), stream(&buffer) {}

  PieceStream source;
  io::CopyingInputStreamAdaptor buffer;
  io::CodedInputStream stream;
};

bool merge(ByteReader read, Piece piece, google::protobuf::MessageLite& message) {
  if (piece.begin == piece.end) return true;
  Decoder decoder(read, piece);
  decoder.stream.SetRecursionLimit(kMaxMessageDepth);
  return message.MergeFromCodedStream(&decoder.stream) && decoder.stream.ConsumedEntireMessage() &&
         decoder.source.Skip(1) == 0;
}

// Large values of the field `number` go to `take` instead of into the message.
bool merge_except(ByteReader read, Piece piece, google::protobuf::MessageLite& message,
                  uint32_t number, FunctionRef<bool(Piece)> take) {
  Decoder scanner(read, piece);
  io::CodedInputStream& stream = scanner.stream;
  const auto position = [&] { return piece.begin + stream.CurrentPosition(); };
  int merged = piece.begin;
  // The search ends at anything unusual, which is then protobuf's to read or refuse.
  for (;;) {
    const int start = position();
    const uint32_t tag = stream.ReadTag();
    const uint32_t type = tag % 8;
    uint64_t value = 0;
    if (tag == 0 || (type != kNumber && type != kCounted) || !stream.ReadVarint64(&value)) break;
    if (type == kNumber) continue;
    const int begin = position();
    if (std::cmp_greater(value, piece.end - begin) || !stream.Skip(static_cast<int>(value))) break;
    if (tag / 8 != number || value < kLargeField) continue;
    if (!merge(read, {merged, start}, message) || !take({begin, position()})) return false;
    merged = position();
  }
  return merge(read, {merged, piece.end}, message);
}

bool parse_initializer(ByteReader read, Piece piece, onnx::TensorProto& proto,
                       WeightsByProto& weights) {
  std::optional<Piece> raw;
  const auto note = [&](Piece data) {
    proto.clear_raw_data();  // Of a field that comes twice, the last counts.
    raw = data;
    return true;
  };
  if (!merge_except(read, piece, proto, onnx::TensorProto::kRawDataFieldNumber, note)) return false;
  if (!raw || proto.has_raw_data()) return true;
  const auto size = static_cast<size_t>(raw->end - raw->begin);
  if (std::optional<Tensor> tensor = room_for_raw_data(proto, size)) {
    read(raw->begin, {tensor->data<std::byte>(), size});
    weights.emplace(&proto, std::move(*tensor));
  } else {
    proto.mutable_raw_data()->resize(size);
    read(raw->begin, std::as_writable_bytes(std::span(*proto.mutable_raw_data())));
  }
  return true;
}

}  // namespace

std::optional<ParsedModel> parse_piecewise(ByteReader read, int size) {
  ParsedModel parsed{std::make_unique<onnx::ModelProto>(), {}};
  const auto parse_graph = [&](Piece whole) {
    onnx::GraphProto& graph = *parsed.proto->mutable_graph();
    return merge_except(
        read, whole, graph, onnx::GraphProto::kInitializerFieldNumber, [&](Piece piece) {
          return parse_initializer(read, piece, *graph.add_initializer(), parsed.weights);
        });
  };
  if (!merge_except(read, {0, size}, *parsed.proto, onnx::ModelProto::kGraphFieldNumber,
                    parse_graph)) {
    return std::nullopt;
  }
  return parsed;
}

}  // namespace isonnx
