#include "wire/message.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/elements.h"
#include "base/fail.h"
#include "base/job.h"
#include "base/memory.h"
#include "base/packed_bits.h"

namespace isonnx {
namespace {

enum ValueTag : uint8_t { kNone, kTensor, kSequence, kMap };

constexpr int kMaxNesting = 8;
constexpr double kLargestInteger = 0x1p53;
// Roughly what JavaScript needs for a string or a number in a map, and for a tensor.
constexpr size_t kBytesOfItem = 32;
constexpr size_t kBytesOfArray = 512;
constexpr size_t kLargeBuffer = 1024;

void expect(bool condition) {
  if (!condition) fail(ErrorCode::kInvalidArgument, "the request is malformed");
}

}  // namespace

MessageReader::MessageReader(const isonnx_message& message)
    : buffers_(message.buffers, message.count) {
  outline_ = buffer();
}

std::span<const std::byte> MessageReader::take(size_t bytes) {
  expect(bytes <= outline_.size());
  return std::exchange(outline_, outline_.subspan(bytes)).first(bytes);
}

int64_t MessageReader::integer() {
  double number = 0;
  std::memcpy(&number, take(sizeof number).data(), sizeof number);
  expect(std::abs(number) <= kLargestInteger);
  return static_cast<int64_t>(number);
}

uint64_t MessageReader::halves() {
  const auto high = static_cast<uint64_t>(integer());
  return high << 32 | static_cast<uint64_t>(integer());
}

size_t MessageReader::count() {
  const int64_t items = integer();
  expect(items >= 0 && std::cmp_less_equal(items, outline_.size()));
  return static_cast<size_t>(items);
}

std::string MessageReader::text() {
  const std::span<const std::byte> bytes = take(count());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::span<const std::byte> MessageReader::buffer() {
  expect(!buffers_.empty());
  const isonnx_buffer& next = std::exchange(buffers_, buffers_.subspan(1)).front();
  return {static_cast<const std::byte*>(next.data), next.size};
}

ElementType MessageReader::element_type() {
  const int64_t number = integer();
  expect(number > 0 && number <= static_cast<int64_t>(ElementType::kInt2));
  return static_cast<ElementType>(number);
}

Shape MessageReader::shape() {
  Shape shape;
  shape.resize(count());
  for (int64_t& size : shape) size = integer();
  return shape;
}

Tensor MessageReader::tensor() {
  const ElementType type = element_type();
  const Shape shape = this->shape();
  if (type == ElementType::kString) {
    expect(std::cmp_less_equal(element_count(shape), outline_.size()));
    Tensor strings(type, shape);
    for (std::string& element : strings.values<std::string>()) element = text();
    return strings;
  }
  const std::span<const std::byte> bytes = buffer();
  expect(bytes.size() == packed_byte_size(type, shape));
  const bool is_aligned = reinterpret_cast<uintptr_t>(bytes.data()) % size_of(type) == 0;
  if (bits_of(type) < 8 || bytes.empty() || !is_aligned) return unpack_bits(type, shape, bytes);
  const Tensor given = Tensor::borrow(type, shape, bytes.data());
  return type == ElementType::kBool ? with_plain_truths(given) : given;
}

Value MessageReader::value(int depth) {
  const int64_t kind = integer();
  if (kind == kNone) return {};
  if (kind == kTensor) return tensor();
  if (kind == kMap) {
    Map map{tensor(), tensor()};
    expect(map.keys.rank() == 1 && map.keys.shape() == map.values.shape());
    return map;
  }
  expect(kind == kSequence && depth < kMaxNesting);
  Sequence items(count());
  for (Value& item : items) item = value(depth + 1);
  return items;
}

NamedValues MessageReader::named_values() {
  NamedValues values;
  for (size_t left = count(); left > 0; --left) {
    const std::string name = text();
    try {
      values[name] = value(0);
    } catch (...) {
      rethrow_at(text_of("input '", name, "'"));
    }
  }
  return values;
}

MessageWriter::MessageWriter() : isonnx_message{}, buffers_(1) {}

void MessageWriter::real(double number) {
  outline_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// A script's heap gets a quarter of the memory at most, and a process whose heap is full is ended.
void MessageWriter::count_objects(size_t bytes) {
  const Job* job = Job::current();
  if (job == nullptr) return;
  const size_t most = std::min<size_t>(job->process_limit() / 4, size_t{1} << 31);
  object_bytes_ += bytes;
  if (object_bytes_ <= most) return;
  fail(ErrorCode::kOutOfMemory,
       "the results have so many tensors, map entries or strings that they "
       "would take over ",
       most, " bytes of a script's heap");
}

void MessageWriter::text(std::string_view text) {
  count_objects(kBytesOfItem + 2 * text.size());
  integer(text.size());
  outline_ += text;
}

void MessageWriter::shape(const Shape& shape) {
  integer(shape.size());
  for (const int64_t size : shape) integer(size);
}

void MessageWriter::buffer(std::shared_ptr<const void> data, size_t size) {
  count_objects(kBytesOfArray);
  if (size >= kLargeBuffer) {
    copies_.emplace_back(size, Charge::kProcess);
  } else {
    count_objects(size);
  }
  buffers_.push_back({data.get(), size});
  owners_.push_back(std::move(data));
}

void MessageWriter::tensor(const Tensor& tensor) {
  integer(tensor.type());
  shape(tensor.shape());
  if (tensor.type() == ElementType::kString) {
    for (const std::string& element : tensor.values<std::string>()) text(element);
  } else if (bits_of(tensor.type()) >= 8) {
    buffer(tensor.storage(), tensor.byte_size());
  } else {
    const size_t size = packed_byte_size(tensor.type(), tensor.shape());
    const std::shared_ptr<void> packed = allocate_bytes(size);
    pack_bits(tensor, {static_cast<std::byte*>(packed.get()), size});
    buffer(packed, size);
  }
}

void MessageWriter::value(const Value& value) {
  if (value.is_tensor()) {
    integer(kTensor);
    tensor(value.tensor());
  } else if (value.is_sequence()) {
    integer(kSequence);
    integer(value.sequence().size());
    for (const Value& item : value.sequence()) this->value(item);
  } else if (value.is_map()) {
    count_objects(kBytesOfItem * 2 * static_cast<size_t>(value.map().keys.size()));
    integer(kMap);
    tensor(value.map().keys);
    tensor(value.map().values);
  } else {
    integer(kNone);
  }
}

void MessageWriter::named_values(const NamedValues& values) {
  integer(values.size());
  for (const auto& [name, item] : values) {
    text(name);
    try {
      value(item);
    } catch (...) {
      rethrow_at(text_of("the copy of output '", name, "'"));
    }
  }
}

void MessageWriter::finish() {
  buffers_[0] = {outline_.data(), outline_.size()};
  buffers = buffers_.data();
  count = buffers_.size();
}

}  // namespace isonnx
