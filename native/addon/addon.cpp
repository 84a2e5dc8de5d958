// The Node-API addon. It moves messages between JavaScript and isonnx/c_api.h.
#include <napi.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "base/os/huge_pages.h"
#include "isonnx/c_api.h"

namespace {

// Shared, as a call in the background may outlive the JavaScript object.
using Context = std::shared_ptr<isonnx_context>;
using Reply = std::unique_ptr<const isonnx_message, decltype(&isonnx_reply_free)>;

// Tells a context from what other addons hand to JavaScript.
constexpr napi_type_tag kContextTag = {0x6f1d'52c8'9a3e'47b1, 0xb04c'e7a5'318f'd926};

const Context& context_of(const Napi::CallbackInfo& call) {
  const auto handle = call[0].As<Napi::External<Context>>();
  if (!handle.IsExternal() || !handle.CheckTypeTag(&kContextTag)) {
    throw Napi::TypeError::New(call.Env(), "expected a context");
  }
  return *handle.Data();
}

// Reading an array may run JavaScript, so that is over before any address is taken.
std::vector<Napi::Value> items_of(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<Napi::Value> items;
  for (uint32_t index = 0, length = array.Length(); index < length; ++index) {
    items.push_back(array.Get(index));
    if (!items.back().IsTypedArray()) throw Napi::TypeError::New(value.Env(), "expected bytes");
  }
  return items;
}

isonnx_buffer borrow_buffer(const Napi::Value& value) {
  const auto view = value.As<Napi::Uint8Array>();
  return {view.Data(), view.ElementLength()};
}

std::vector<isonnx_buffer> borrow_buffers(const std::vector<Napi::Value>& views) {
  std::vector<isonnx_buffer> buffers(views.size());
  std::ranges::transform(views, buffers.begin(), borrow_buffer);
  return buffers;
}

// JavaScript can detach or shrink a buffer whenever it runs.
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
Napi::Value to_array_buffers(Napi::Env env, const Reply& reply) {
  if (!reply) return env.Null();
  auto result = Napi::Array::New(env, reply->count);
  for (uint32_t index = 0; index < reply->count; ++index) {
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

struct CallHere {
  // (location, offset, destination), which tells whether it succeeded.
  Napi::Function read;
  std::vector<Napi::Value> views;
  std::vector<isonnx_buffer> buffers;
};

bool read_in_javascript(void* user, const char* location, size_t location_size, uint64_t offset,
                        void* destination, size_t size) {
  const auto& [read, views, buffers] = *static_cast<const CallHere*>(user);
  const Napi::Env env = read.Env();
  const Napi::HandleScope scope(env);
  constexpr size_t kChunkSize = size_t{1} << 22;
  const auto chunk = Napi::ArrayBuffer::New(env, std::min(size, kChunkSize));
  const auto name = Napi::String::New(env, location, location_size);
  for (size_t done = 0; done < size; done += kChunkSize) {
    const auto part = Napi::Uint8Array::New(env, std::min(size - done, kChunkSize), chunk, 0);
    const isonnx_buffer bytes = borrow_buffer(part);
    const auto position = Napi::Number::New(env, static_cast<double>(offset + done));
    if (!read({name, position, part}).ToBoolean()) return false;
    if (!is_intact(part, bytes) || !std::ranges::equal(views, buffers, is_intact)) return false;
    std::memcpy(static_cast<char*>(destination) + done, bytes.data, bytes.size);
  }
  return true;
}

// Works on a copy of the request, since JavaScript may change or detach the original meanwhile.
class BackgroundCall : public Napi::AsyncWorker {
 public:
  explicit BackgroundCall(const Napi::CallbackInfo& call)
      : Napi::AsyncWorker(call.Env(), "isonnx"),
        context_(context_of(call)),
        buffers_(borrow_buffers(items_of(call[1]))),
        deferred_(call.Env()) {
    for (isonnx_buffer& buffer : buffers_) {
      const auto* bytes = static_cast<const char*>(buffer.data);
      buffer.data = copies_.emplace_back(bytes, bytes + buffer.size).data();
    }
  }

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override {
    reply_ = send(context_, buffers_, nullptr);
    copies_.clear();  // Room for the reply's copy.
  }

  void OnOK() override {
    try {
      deferred_.Resolve(to_array_buffers(Env(), reply_));
    } catch (const Napi::Error& error) {
      deferred_.Reject(error.Value());
    }
  }

  Context context_;
  std::vector<isonnx_buffer> buffers_;
  std::vector<std::vector<char>> copies_;
  Napi::Promise::Deferred deferred_;
  Reply reply_{nullptr, isonnx_reply_free};
};

Napi::Value new_context(const Napi::CallbackInfo& call) {
  auto context = std::make_unique<Context>(isonnx_context_new(), isonnx_context_free);
  if (*context == nullptr) throw std::bad_alloc();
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

Napi::Value call_in_background(const Napi::CallbackInfo& call) {
  auto* work = new BackgroundCall(call);  // It deletes itself when it is done.
  work->Queue();
  return work->promise();
}

void set_aborted(const Napi::CallbackInfo& call) {
  isonnx_set_aborted(context_of(call).get(), call[1].ToBoolean());
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["newContext"] = Napi::Function::New(env, new_context);
  exports["call"] = Napi::Function::New(env, call_here);
  exports["callInBackground"] = Napi::Function::New(env, call_in_background);
  exports["setAborted"] = Napi::Function::New(env, set_aborted);
  return exports;
}

}  // namespace

NODE_API_MODULE(isonnx, initialize)
