#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isonnx/receipt.h"
#include "wire/message.h"

// The forms that a field of messages.inc can have. Each goes only the ways that some message needs.
namespace isonnx::wire {

// A member of any arithmetic type. The core reads only whole numbers.
struct Number {
  using Type = int64_t;
  template <typename T>
  static void read(MessageReader& in, T& value) {
    value = static_cast<T>(in.integer());
  }
  static void write(MessageWriter& out, auto value) { out.integer(value); }
};

struct Flag {
  using Type = bool;
  template <typename T>
  static void read(MessageReader& in, T& value) {
    value = static_cast<T>(in.flag());
  }
  static void write(MessageWriter& out, bool value) { out.integer(value); }
};

// A count of bytes, or a negative number for the default.
struct Limit {
  using Type = std::optional<size_t>;
  static void read(MessageReader& in, Type& value) {
    const int64_t bytes = in.integer();
    if (bytes >= 0) value = std::min<uint64_t>(bytes, SIZE_MAX);
  }
};

struct Halves {
  using Type = uint64_t;
  static void read(MessageReader& in, Type& value) { value = in.halves(); }
};

struct Element {
  using Type = ElementType;
  static void read(MessageReader& in, Type& value) { value = in.element_type(); }
};

struct Text {
  using Type = std::string;
  static void read(MessageReader& in, Type& value) { value = in.text(); }
  static void write(MessageWriter& out, const Type& value) { out.text(value); }
};

struct Sizes {
  using Type = Shape;
  static void read(MessageReader& in, Type& value) { value = in.shape(); }
  static void write(MessageWriter& out, const Type& value) { out.shape(value); }
};

struct Array {
  using Type = Tensor;
  static void read(MessageReader& in, Type& value) { value = in.tensor(); }
  static void write(MessageWriter& out, const Type& value) { out.tensor(value); }
};

struct Values {
  using Type = NamedValues;
  static void read(MessageReader& in, Type& value) { value = in.named_values(); }
  static void write(MessageWriter& out, const Type& value) { out.named_values(value); }
};

// The next buffer of a request.
struct Bytes {
  using Type = std::span<const std::byte>;
  static void read(MessageReader& in, Type& value) { value = in.buffer(); }
};

// The next buffer of a reply.
struct OwnBytes {
  using Type = std::shared_ptr<std::vector<std::byte>>;
  static void write(MessageWriter& out, const Type& value) {
    out.buffer({value, value->data()}, value->size());
  }
};

// A path, or an empty text and the next buffer.
struct Source {
  using Type = ModelSource;
  static void read(MessageReader& in, Type& value) {
    const std::string path = in.text();
    value = path.empty() ? ModelSource(in.buffer()) : path;
  }
};

template <typename Item>
struct List {
  using Type = std::vector<typename Item::Type>;
  static void read(MessageReader& in, Type& items) {
    items.clear();
    for (size_t left = in.count(); left > 0; --left) Item::read(in, items.emplace_back());
  }
  static void write(MessageWriter& out, const Type& items) {
    out.integer(items.size());
    for (const auto& item : items) Item::write(out, item);
  }
  // One that is not there is empty.
  static void write(MessageWriter& out, const std::optional<Type>& items) {
    write(out, items.value_or(Type()));
  }
};

// A flag, and if that is set an item. At the end of a request it may be left out.
template <typename Item>
struct Optional {
  using Type = std::optional<typename Item::Type>;
  static void read(MessageReader& in, Type& value) {
    if (!in.is_at_end() && in.flag()) Item::read(in, value.emplace());
  }
};

// A list of texts, each with an item.
template <typename Item>
struct Table {
  using Type = std::map<std::string, typename Item::Type>;
  static void read(MessageReader& in, auto& items) {
    for (size_t left = in.count(); left > 0; --left) Item::read(in, items[in.text()]);
  }
  static void write(MessageWriter& out, const auto& items) {
    out.integer(items.size());
    for (const auto& [name, item] : items) {
      out.text(name);
      Item::write(out, item);
    }
  }
};

}  // namespace isonnx::wire
