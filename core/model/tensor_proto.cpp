#include "model/tensor_proto.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/canonical_nan.h"
#include "base/fail.h"
#include "base/memory.h"
#include "base/packed_bits.h"
#include "base/shapes.h"
#include "model/external_data.h"

namespace isonnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX files are little-endian");

using enum ElementType;
using enum ErrorCode;

// No file can hold more, so a few bytes cannot claim all of a machine's memory.
constexpr size_t kMaxSparseBytes = INT32_MAX;

Shape shape_from(const google::protobuf::RepeatedField<int64_t>& dimensions) {
  const Shape shape(std::span<const int64_t>(dimensions.data(), dimensions.size()));
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    fail(kInvalidModel, "shape ", shape, " has a negative dimension");
  }
  return shape;
}

void expect_amount(ElementType type, const Shape& shape, uint64_t needed, uint64_t found,
                   const char* unit) {
  if (needed != found) {
    fail(kInvalidModel, "a ", type, " tensor of shape ", shape, " needs ", needed, " ", unit,
         ", but has ", found);
  }
}

// `fill` writes the bytes as a file stores them.
template <typename Fill>
Tensor tensor_from_bytes(ElementType type, const Shape& shape, const Fill& fill) {
  const size_t size = packed_byte_size(type, shape);
  if (bits_of(type) < 8) {
    const std::shared_ptr<void> packed = allocate_bytes(size);
    const std::span bytes(static_cast<std::byte*>(packed.get()), size);
    fill(bytes);
    return unpack_bits(type, shape, bytes);
  }
  Tensor tensor = allocate_tensor(type, shape);
  fill(std::span(tensor.data<std::byte>(), size));
  if (type == kBool) {
    for (uint8_t& byte : std::span(tensor.data<uint8_t>(), size)) byte = byte != 0 ? 1 : 0;
  }
  return tensor;
}

// Each value of the field holds `width` bytes of the tensor in its low bytes.
template <typename Number>
Tensor read_field(ElementType type, const Shape& shape,
                  const google::protobuf::RepeatedField<Number>& field, size_t width) {
  expect_amount(type, shape, packed_byte_size(type, shape) / width, field.size(), "values");
  return tensor_from_bytes(type, shape, [&](std::span<std::byte> bytes) {
    if (width == sizeof(Number)) {
      std::copy_n(reinterpret_cast<const std::byte*>(field.data()), bytes.size(), bytes.data());
      return;
    }
    for (int i = 0; i < field.size(); ++i) {
      const Number value = type == kBool ? static_cast<Number>(field[i] != 0) : field[i];
      std::memcpy(&bytes[i * width], &value, width);
    }
  });
}

Tensor read_fields(ElementType type, const Shape& shape, const onnx::TensorProto& proto) {
  switch (type) {
    case kFloat32:
    case kComplex64: return read_field(type, shape, proto.float_data(), 4);
    case kFloat64:
    case kComplex128: return read_field(type, shape, proto.double_data(), 8);
    case kInt64: return read_field(type, shape, proto.int64_data(), 8);
    case kUint32:
    case kUint64: return read_field(type, shape, proto.uint64_data(), size_of(type));
    default: return read_field(type, shape, proto.int32_data(), size_of(type));
  }
}

Tensor read_strings(const Shape& shape, const onnx::TensorProto& proto) {
  expect_amount(kString, shape, element_count(shape), proto.string_data_size(), "strings");
  Tensor tensor = allocate_tensor(kString, shape);
  std::ranges::copy(proto.string_data(), tensor.data<std::string>());
  return tensor;
}

uint64_t number_in(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > INT64_MAX) {
    fail(kInvalidModel, "the external data's ", entry.key(), " '", text, "' is not a byte count");
  }
  return number;
}

Tensor read_external(ElementType type, const Shape& shape, const onnx::TensorProto& proto,
                     const ExternalDataReader& external_data) {
  std::string location;
  uint64_t offset = 0;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = number_in(entry);
    if (entry.key() == "length") {
      expect_amount(type, shape, packed_byte_size(type, shape), number_in(entry), "bytes");
    }
  }
  check_data_location(location);
  if (!external_data) {
    fail(kIoError, "its data is in the file '", location,
         "'; load the model by its path, or supply that file as external data");
  }
  return tensor_from_bytes(
      type, shape, [&](std::span<std::byte> bytes) { external_data(location, offset, bytes); });
}

bool is_stored_as_used(const onnx::TensorProto& proto, ElementType type) {
  return bits_of(type) >= 8 && type != kBool && type != kString && !proto.has_segment() &&
         proto.data_location() != onnx::TensorProto::EXTERNAL;
}

// Where value `entry` of a sparse tensor goes.
int64_t sparse_position(const Tensor& indices, int64_t entry, const Tensor& dense) {
  const Shape bounds = indices.rank() == 1 ? Shape{dense.size()} : dense.shape();
  const int64_t* index = indices.data<int64_t>() + entry * std::ssize(bounds);
  int64_t position = 0;
  for (size_t axis = 0; axis < bounds.size(); ++axis) {
    if (index[axis] < 0 || index[axis] >= bounds[axis]) {
      fail(kInvalidModel, "the sparse index ", std::span(index, bounds.size()), " is outside ",
           bounds);
    }
    position = position * bounds[axis] + index[axis];
  }
  return position;
}

}  // namespace

ElementType element_type_from(int64_t number) {
  if (number <= 0) fail(kInvalidModel, "element type ", number, " is not a type");
  if (number > static_cast<int64_t>(kInt2)) fail(kUnsupported, "unknown element type ", number);
  return static_cast<ElementType>(number);
}

Tensor read_tensor(const onnx::TensorProto& proto, const ExternalDataReader& external_data) {
  const ElementType type = element_type_from(proto.data_type());
  const Shape shape = shape_from(proto.dims());
  if (proto.has_segment()) fail(kUnsupported, "tensors in segments are not supported");
  if (type == kString) return read_strings(shape, proto);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    return read_external(type, shape, proto, external_data);
  }
  const std::string& raw = proto.raw_data();
  if (raw.empty()) return read_fields(type, shape, proto);
  expect_amount(type, shape, packed_byte_size(type, shape), raw.size(), "bytes");
  return tensor_from_bytes(type, shape, [&](std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), raw.data(), raw.size());
  });
}

Tensor take_tensor(onnx::TensorProto& proto, const ExternalDataReader& external_data) {
  // A short string is stored inside its object, with no alignment to rely on.
  constexpr size_t kShortString = 256;
  const ElementType type = element_type_from(proto.data_type());
  if (!is_stored_as_used(proto, type) || proto.raw_data().size() < kShortString) {
    Tensor tensor = read_tensor(proto, external_data);
    onnx::TensorProto emptied;
    emptied.mutable_name()->swap(*proto.mutable_name());
    proto.Swap(&emptied);
    return tensor;
  }
  const Shape shape = shape_from(proto.dims());
  expect_amount(type, shape, checked_byte_size(type, shape), proto.raw_data().size(), "bytes");
  const std::shared_ptr<std::string> raw(proto.release_raw_data());
  return {type, shape, std::shared_ptr<void>(raw, raw->data())};
}

std::optional<Tensor> room_for_raw_data(const onnx::TensorProto& proto, uint64_t size) try {
  const ElementType type = element_type_from(proto.data_type());
  const Shape shape = shape_from(proto.dims());
  if (!is_stored_as_used(proto, type) || checked_byte_size(type, shape) != size) return {};
  return allocate_tensor(type, shape);
} catch (const Error& error) {
  // The importer will say what is wrong, and where.
  if (error.code() == kOutOfMemory) throw;
  return {};
}

Tensor read_sparse_tensor(const onnx::SparseTensorProto& proto,
                          const ExternalDataReader& external_data) {
  const Tensor values = read_tensor(proto.values(), external_data);
  const Shape shape = shape_from(proto.dims());
  if (checked_byte_size(values.type(), shape) > kMaxSparseBytes) {
    fail(kUnsupported, "a sparse tensor of shape ", shape, " takes more than 2 GB when dense");
  }
  Tensor dense(values.type(), shape);
  if (values.size() == 0) return dense;

  const Tensor indices = read_tensor(proto.indices(), external_data);
  if (indices.type() != kInt64 || (indices.shape() != Shape{values.size()} &&
                                   indices.shape() != Shape{values.size(), std::ssize(shape)})) {
    fail(kInvalidModel, values.size(), " sparse values of rank ", shape.size(), " cannot have ",
         indices.type(), " indices of shape ", indices.shape());
  }
  const size_t width = size_of(values.type());
  for (int64_t entry = 0; entry < values.size(); ++entry) {
    const int64_t position = sparse_position(indices, entry, dense);
    if (values.type() == kString) {
      dense.data<std::string>()[position] = values.data<std::string>()[entry];
    } else {
      std::memcpy(dense.data<char>() + position * width, values.data<char>() + entry * width,
                  width);
    }
  }
  return dense;
}

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(static_cast<int32_t>(tensor.type()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  if (tensor.type() == kString) {
    for (const std::string& text : tensor.values<std::string>()) proto.add_string_data(text);
    return;
  }
  std::string& raw = *proto.mutable_raw_data();
  raw.resize(packed_byte_size(tensor.type(), tensor.shape()));
  pack_bits(with_canonical_nans(tensor), std::as_writable_bytes(std::span(raw)));
}

}  // namespace isonnx
