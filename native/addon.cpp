// The Node-API addon. It moves messages between JavaScript and isonnx/c_api.h.
#include <napi.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "isonnx/c_api.h"

namespace {

// Shared, as a call in the background may outlive the JavaScript object.
using Context = std::shared_ptr<isonnx_context>;
using Reply = std::unique_ptr<const isonnx_message, decltype(&isonnx_reply_free)>;

const Context& context_of(const Napi::CallbackInfo& call) {
  return *call[0].As<Napi::External<Context>>().Data();
}

std::vector<isonnx_buffer> borrow_buffers(const Napi::Value& value) {
  const auto views = value.As<Napi::Array>();
  std::vector<isonnx_buffer> buffers(views.Length());
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    const auto view = views.Get(index).As<Napi::Uint8Array>();
    buffers[index] = {view.Data(), view.ElementLength()};
  }
  return buffers;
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
    auto copy = Napi::ArrayBuffer::New(env, buffer.size);
    if (buffer.size > 0) std::memcpy(copy.Data(), buffer.data, buffer.size);
    result.Set(index, copy);
  }
  return result;
}

// `user` is a JavaScript function (location, offset, destination) that tells whether it succeeded.
bool read_in_javascript(void* user, const char* location, size_t location_size, uint64_t offset,
                        void* destination, size_t size) {
  const auto& read = *static_cast<Napi::Function*>(user);
  const Napi::Env env = read.Env();
  const Napi::HandleScope scope(env);
  constexpr size_t kChunkSize = size_t{1} << 22;
  const auto chunk = Napi::ArrayBuffer::New(env, std::min(size, kChunkSize));
  const auto name = Napi::String::New(env, location, location_size);
  for (size_t done = 0; done < size; done += kChunkSize) {
    auto part = Napi::Uint8Array::New(env, std::min(size - done, kChunkSize), chunk, 0);
    const auto position = Napi::Number::New(env, static_cast<double>(offset + done));
    if (!read({name, position, part}).ToBoolean()) return false;
    std::memcpy(static_cast<char*>(destination) + done, part.Data(), part.ByteLength());
  }
  return true;
}

// Works on a copy of the request, since JavaScript may change or detach the original meanwhile.
class BackgroundCall : public Napi::AsyncWorker {
 public:
  explicit BackgroundCall(const Napi::CallbackInfo& call)
      : Napi::AsyncWorker(call.Env(), "isonnx"),
        context_(context_of(call)),
        buffers_(borrow_buffers(call[1])),
        deferred_(call.Env()) {
    for (isonnx_buffer& buffer : buffers_) {
      const auto* bytes = static_cast<const char*>(buffer.data);
      buffer.data = copies_.emplace_back(bytes, bytes + buffer.size).data();
    }
  }

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override { reply_ = send(context_, buffers_, nullptr); }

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
  return Napi::External<Context>::New(call.Env(), context.release(),
                                      [](Napi::Env, Context* unused) { delete unused; });
}

Napi::Value call_here(const Napi::CallbackInfo& call) {
  auto read = call[2].As<Napi::Function>();
  const isonnx_reader reader{read_in_javascript, &read};
  return to_array_buffers(call.Env(), send(context_of(call), borrow_buffers(call[1]), &reader));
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
