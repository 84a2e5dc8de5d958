// The Node-API addon. It moves messages between JavaScript and isonnx/c_api.h.
#include <napi.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "background.h"
#include "buffers.h"

namespace addon {
namespace {

// Tells a context from what other addons hand to JavaScript.
constexpr napi_type_tag kContextTag = {0x6f1d'52c8'9a3e'47b1, 0xb04c'e7a5'318f'd926};

const Context& context_of(const Napi::CallbackInfo& call) {
  const auto handle = call[0].As<Napi::External<Context>>();
  if (!handle.IsExternal() || !handle.CheckTypeTag(&kContextTag)) {
    throw Napi::TypeError::New(call.Env(), "expected a context");
  }
  return *handle.Data();
}

struct CallHere {
  Napi::Function read;
  std::vector<Napi::Value> views;
  std::vector<isonnx_buffer> buffers;
};

bool read_in_javascript(void* user, const char* location, size_t location_size, uint64_t offset,
                        void* destination, size_t size) {
  const auto& [read, views, buffers] = *static_cast<const CallHere*>(user);
  const Napi::HandleScope scope(read.Env());
  const auto chunk = Napi::ArrayBuffer::New(read.Env(), std::min(size, kPartBytes));
  for (size_t done = 0; done < size; done += kPartBytes) {
    const std::span part(static_cast<char*>(destination) + done, std::min(size - done, kPartBytes));
    if (!read_part(read, {location, location_size}, offset + done, part, chunk)) return false;
    if (!std::ranges::equal(views, buffers, is_intact)) return false;
  }
  return true;
}

// With a context, the new one shares its model.
Napi::Value new_context(const Napi::CallbackInfo& call) {
  isonnx_context* made =
      call[0].IsUndefined() ? isonnx_context_new() : isonnx_context_share(context_of(call).get());
  if (made == nullptr) throw std::bad_alloc();
  auto context = std::make_unique<Context>(made, isonnx_context_free);
  const auto handle = Napi::External<Context>::New(
      call.Env(), context.release(), [](Napi::Env, Context* unused) { delete unused; });
  handle.TypeTag(&kContextTag);
  return handle;
}

Napi::Value call_here(const Napi::CallbackInfo& call) {
  CallHere here{call[2].As<Napi::Function>(), items_of(call[1]), {}};
  here.buffers = borrow_buffers(here.views);
  const isonnx_reader reader{read_in_javascript, &here};
  return to_array_buffers(call.Env(), send(context_of(call), here.buffers, &reader));
}

Napi::Value call_aside(const Napi::CallbackInfo& call) {
  return call_in_background(call.Env(), context_of(call), borrow_buffers(items_of(call[1])),
                            call[2]);
}

void set_aborted(const Napi::CallbackInfo& call) {
  const bool is_aborted = call[1].ToBoolean();
  isonnx_set_aborted(context_of(call).get(), is_aborted);
  if (is_aborted) abandon_calls(call.Env(), context_of(call));
}

}  // namespace
}  // namespace addon

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  addon::prepare_background(env);
  exports["newContext"] = Napi::Function::New(env, addon::new_context);
  exports["call"] = Napi::Function::New(env, addon::call_here);
  exports["callInBackground"] = Napi::Function::New(env, addon::call_aside);
  exports["setAborted"] = Napi::Function::New(env, addon::set_aborted);
  return exports;
}

}  // namespace

NODE_API_MODULE(isonnx, initialize)
