// Messages between JavaScript's arrays and the C API.
#pragma once

#include <napi.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "isonnx/c_api.h"

namespace addon {

// Shared, as a call in the background may outlive the JavaScript object.
using Context = std::shared_ptr<isonnx_context>;
using Reply = std::unique_ptr<const isonnx_message, decltype(&isonnx_reply_free)>;

// Reading an array may run JavaScript, so that is over before any address is taken.
std::vector<Napi::Value> items_of(const Napi::Value& array);
std::vector<isonnx_buffer> borrow_buffers(const std::vector<Napi::Value>& views);
// JavaScript can detach or shrink a buffer whenever it runs.
bool is_intact(const Napi::Value& view, const isonnx_buffer& borrowed);

Reply send(const Context& context, const std::vector<isonnx_buffer>& buffers,
           const isonnx_reader* reader);
// Of a reply that nobody wants any more, only the outline.
Napi::Value to_array_buffers(Napi::Env env, const Reply& reply, bool is_wanted = true);

// The most that read_part() takes.
inline constexpr size_t kPartBytes = size_t{1} << 22;
// Calls read(location, offset, destination), which tells whether it succeeded.
bool read_part(const Napi::Function& read, std::string_view location, uint64_t offset,
               std::span<char> destination, Napi::ArrayBuffer buffer);

}  // namespace addon
