#include "background.h"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "runners.h"

namespace addon {
namespace {

// What both threads see of a call. They take turns with it.
struct Call {
  struct Reading {
    std::string_view location;
    uint64_t offset;
    std::span<char> destination;
    std::optional<bool> has_succeeded;
  };

  Context context;
  std::vector<isonnx_buffer> request;
  std::vector<std::vector<char>> copies;
  bool has_reader = false;
  Reading* reading = nullptr;  // What it waits for. Null once it has its reply.
  Reply reply{nullptr, isonnx_reply_free};
};

// The calls of one thread of JavaScript.
class Switchboard : public std::enable_shared_from_this<Switchboard> {
 public:
  void open(Napi::Env env) {
    bell_ = Bell::New(
        env, "isonnx", 0, 1, this,
        [](Napi::Env, std::shared_ptr<Switchboard>* self, Switchboard*) {
          (*self)->close();
          delete self;
        },
        new std::shared_ptr(shared_from_this()));
    bell_.Unref(env);
  }

  Napi::Promise start(Napi::Env env, const std::shared_ptr<Call>& call, Napi::Value read) {
    Pending pending{call, Napi::Promise::Deferred(env)};
    if (call->has_reader) pending.read = Napi::Persistent(read.As<Napi::Function>());
    const Napi::Promise promise = pending.deferred.Promise();
    run_aside([self = shared_from_this(), call] { self->work(*call); });
    if (pending_.empty()) bell_.Ref(env);
    pending_.emplace(call.get(), std::move(pending));
    return promise;
  }

  void abandon(const Context& context) {
    for (auto& [call, pending] : pending_) pending.is_wanted &= call->context != context;
  }

 private:
  struct Pending {
    std::shared_ptr<Call> call;
    Napi::Promise::Deferred deferred;
    Napi::FunctionReference read;
    bool is_wanted = true;
  };

  static void answer(Napi::Env env, Napi::Function /*none*/, Switchboard* self, Call* call) {
    // Without an environment, the bell is only being emptied.
    if (env == nullptr) return;
    call->reading != nullptr ? self->read_for(env, *call) : self->finish(env, *call);
  }
  using Bell = Napi::TypedThreadSafeFunction<Switchboard, Call, answer>;

  // These run on the call's thread.

  void work(Call& call) {
    struct Reader {
      Switchboard& board;
      Call& call;
    } user{*this, call};
    const isonnx_reader reader{[](void* data, const char* location, size_t location_size,
                                  uint64_t offset, void* destination, size_t size) {
                                 auto& [board, asker] = *static_cast<Reader*>(data);
                                 return board.ask(asker, {location, location_size}, offset,
                                                  {static_cast<char*>(destination), size});
                               },
                               &user};
    call.reply = send(call.context, call.request, call.has_reader ? &reader : nullptr);
    call.copies.clear();  // Room for the reply's copy.
    const std::lock_guard lock(mutex_);
    call.reading = nullptr;
    if (!is_closed_) bell_.NonBlockingCall(&call);
  }

  bool ask(Call& call, std::string_view location, uint64_t offset, std::span<char> destination) {
    for (size_t done = 0; done < destination.size(); done += kPartBytes) {
      Call::Reading part{
          location, offset + done,
          destination.subspan(done, std::min(destination.size() - done, kPartBytes))};
      std::unique_lock lock(mutex_);
      call.reading = &part;
      if (is_closed_ || bell_.NonBlockingCall(&call) != napi_ok) return false;
      has_read_.wait(lock, [&] { return is_closed_ || part.has_succeeded.has_value(); });
      if (!part.has_succeeded.value_or(false)) return false;
    }
    return true;
  }

  // These run on JavaScript's.

  void read_for(Napi::Env env, Call& call) {
    Call::Reading& part = *call.reading;
    bool has_succeeded = false;
    try {
      has_succeeded =
          read_part(pending_.at(&call).read.Value(), part.location, part.offset, part.destination,
                    Napi::ArrayBuffer::New(env, part.destination.size()));
    } catch (const Napi::Error&) {
      has_succeeded = false;  // The core reports it.
    }
    const std::lock_guard lock(mutex_);
    part.has_succeeded = has_succeeded;
    has_read_.notify_all();
  }

  void finish(Napi::Env env, Call& call) {
    const Pending pending = std::move(pending_.extract(&call).mapped());
    const Reply reply = std::move(call.reply);
    if (pending_.empty()) bell_.Unref(env);
    napi_value result = nullptr;
    try {
      result = to_array_buffers(env, reply, pending.is_wanted);
    } catch (const Napi::Error&) {
      result = env.Null();  // No memory.
    }
    try {
      pending.deferred.Resolve(result);
    } catch (const Napi::Error&) {
      return;  // The thread's JavaScript is being ended.
    }
  }

  void close() {
    for (const auto& [call, pending] : pending_) isonnx_set_aborted(call->context.get(), true);
    pending_.clear();
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    has_read_.notify_all();
  }

  Bell bell_;
  std::map<Call*, Pending> pending_;  // Only JavaScript's thread uses it.
  std::mutex mutex_;                  // Keeps the bell from being destroyed while it is rung.
  std::condition_variable has_read_;
  bool is_closed_ = false;
};

Switchboard& switchboard_of(Napi::Env env) {
  return **env.GetInstanceData<std::shared_ptr<Switchboard>>();
}

}  // namespace

void prepare_background(Napi::Env env) {
  auto board = std::make_shared<Switchboard>();
  board->open(env);
  env.SetInstanceData(new std::shared_ptr(std::move(board)));
}

Napi::Promise call_in_background(Napi::Env env, Context context, std::vector<isonnx_buffer> request,
                                 Napi::Value read) {
  const auto call = std::make_shared<Call>(std::move(context), std::move(request));
  for (isonnx_buffer& buffer : call->request) {
    const auto* bytes = static_cast<const char*>(buffer.data);
    buffer.data = call->copies.emplace_back(bytes, bytes + buffer.size).data();
  }
  call->has_reader = read.IsFunction();
  return switchboard_of(env).start(env, call, read);
}

void abandon_calls(Napi::Env env, const Context& context) { switchboard_of(env).abandon(context); }

}  // namespace addon
