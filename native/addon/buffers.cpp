#include "buffers.h"

#include <algorithm>
#include <cstring>

#include "base/os/huge_pages.h"

namespace addon {
namespace {

isonnx_buffer borrow_buffer(const Napi::Value& value) {
  const auto view = value.As<Napi::Uint8Array>();
  return {view.Data(), view.ElementLength()};
}

}  // namespace

std::vector<Napi::Value> items_of(const Napi::Value& array) {
  const auto list = array.As<Napi::Array>();
  std::vector<Napi::Value> items;
  for (uint32_t index = 0, length = list.Length(); index < length; ++index) {
    items.push_back(list.Get(index));
    if (!items.back().IsTypedArray()) throw Napi::TypeError::New(array.Env(), "expected bytes");
  }
  return items;
}

std::vector<isonnx_buffer> borrow_buffers(const std::vector<Napi::Value>& views) {
  std::vector<isonnx_buffer> buffers(views.size());
  std::ranges::transform(views, buffers.begin(), borrow_buffer);
  return buffers;
}

bool is_intact(const Napi::Value& view, const isonnx_buffer& borrowed) {
  const isonnx_buffer now = borrow_buffer(view);
  return now.data == borrowed.data && now.size >= borrowed.size;
}

Reply send(const Context& context, const std::vector<isonnx_buffer>& buffers,
           const isonnx_reader* reader) {
  const isonnx_message request{buffers.data(), buffers.size()};
  return {isonnx_call(context.get(), &request, reader), isonnx_reply_free};
}

// Copies, because external buffers are freed only when the event loop turns, and Electron has none.
Napi::Value to_array_buffers(Napi::Env env, const Reply& reply, bool is_wanted) {
  if (!reply) return env.Null();
  const size_t count = is_wanted ? reply->count : 1;
  auto result = Napi::Array::New(env, count);
  for (uint32_t index = 0; index < count; ++index) {
    const isonnx_buffer& buffer = reply->buffers[index];
    // Unlike a new ArrayBuffer, a Buffer's own is not cleared first.
    const bool is_large = buffer.size >= 4096;
    auto copy = is_large ? Napi::Buffer<uint8_t>::New(env, buffer.size).ArrayBuffer()
                         : Napi::ArrayBuffer::New(env, buffer.size);
    if (is_large) isonnx::ask_for_huge_pages(copy.Data(), buffer.size);
    if (buffer.size > 0) std::memcpy(copy.Data(), buffer.data, buffer.size);
    result.Set(index, copy);
  }
  return result;
}

bool read_part(const Napi::Function& read, std::string_view location, uint64_t offset,
               std::span<char> destination, Napi::ArrayBuffer buffer) {
  const Napi::Env env = read.Env();
  const auto part = Napi::Uint8Array::New(env, destination.size(), buffer, 0);
  const isonnx_buffer bytes = borrow_buffer(part);
  const auto name = Napi::String::New(env, location.data(), location.size());
  const auto position = Napi::Number::New(env, static_cast<double>(offset));
  if (!read({name, position, part}).ToBoolean() || !is_intact(part, bytes)) return false;
  std::memcpy(destination.data(), bytes.data, bytes.size);
  return true;
}

}  // namespace addon
