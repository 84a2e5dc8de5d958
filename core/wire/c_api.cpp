#include "isonnx/c_api.h"

#include <atomic>
#include <memory>
#include <new>

#include "base/fail.h"
#include "wire/commands.h"

struct isonnx_context {
  isonnx::SharedSession session;
  isonnx::KeptCaches caches;
  std::atomic<bool> aborted = false;
  std::atomic<bool> is_busy = false;
};

namespace isonnx {
namespace {

// A call that overlapped another could free the model under it.
class Turn {
 public:
  explicit Turn(isonnx_context& context) : is_busy_(context.is_busy) {
    if (is_busy_.exchange(true)) {
      fail(ErrorCode::kInvalidArgument, "the context is still serving another call");
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { is_busy_ = false; }

 private:
  std::atomic<bool>& is_busy_;
};

// Throws only Error.
void serve(isonnx_context& context, const isonnx_message& message, const isonnx_reader* reader,
           MessageWriter& reply) try {
  const Turn turn(context);
  MessageReader request(message);
  reply.text("");
  reply.text("");
  serve_command({context.session, context.caches, context.aborted, reader}, request, reply);
} catch (const Error&) {
  throw;
} catch (...) {
  rethrow_at("call");
}

}  // namespace
}  // namespace isonnx

isonnx_context* isonnx_context_new() { return new (std::nothrow) isonnx_context; }

isonnx_context* isonnx_context_share(const isonnx_context* context) {
  isonnx_context* other = isonnx_context_new();
  if (other != nullptr) other->session.set(context->session.get());
  return other;
}

void isonnx_context_free(isonnx_context* context) { delete context; }

void isonnx_set_aborted(isonnx_context* context, bool aborted) { context->aborted = aborted; }

const isonnx_message* isonnx_call(isonnx_context* context, const isonnx_message* request,
                                  const isonnx_reader* reader) try {
  auto reply = std::make_unique<isonnx::MessageWriter>();
  try {
    isonnx::serve(*context, *request, reader, *reply);
  } catch (const isonnx::Error& error) {
    *reply = {};
    reply->text(name_of(error.code()));
    reply->text(error.cause());
  }
  reply->finish();
  return reply.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

void isonnx_reply_free(const isonnx_message* reply) {
  delete static_cast<const isonnx::MessageWriter*>(reply);
}
