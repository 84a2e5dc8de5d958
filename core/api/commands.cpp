// The C API. Each command reads its arguments and writes its results in the order given here.
#include <atomic>
#include <memory>
#include <new>
#include <optional>

#include "api/fields.h"
#include "api/kept_caches.h"
#include "api/tool_commands.h"
#include "base/fail.h"
#include "isonnx/c_api.h"
#include "runtime/model_source.h"

struct isonnx_context {
  std::optional<isonnx::Session> session;
  isonnx::KeptCaches caches;
  std::atomic<bool> aborted = false;
  std::atomic<bool> is_busy = false;
};

namespace isonnx {
namespace {

void write_report(const SessionReport& report, MessageWriter& reply) {
  reply.text(report.provider);
  reply.texts(report.skipped_providers);
  reply.text(report.instruction_set);
  reply.integer(report.threads);
  reply.integer(report.passes.size());
  for (const PassReport& pass : report.passes) {
    reply.text(pass.pass);
    reply.integer(pass.rewrites);
  }
  reply.integer(report.placement.size());
  for (const NodePlacement& node : report.placement) {
    reply.text(node.op_type);
    reply.text(node.name);
    reply.text(node.provider);
    reply.integer(node.computes_floats);
  }
  reply.texts(report.batch_dependent_nodes);
  write_counts(report.operator_counts, reply);
  write_counts(report.opsets, reply);
  reply.texts(report.skipped_instruction_sets);
}

void load(isonnx_context& context, const SessionOptions& options, MessageReader& request,
          MessageWriter& reply) {
  const Session& session = context.session.emplace(load_session(read_model(request), options));
  write_infos(session.inputs(), reply);
  write_infos(session.outputs(), reply);
  write_report(session.report(), reply);
}

void run(isonnx_context& context, MessageReader& request, MessageWriter& reply) {
  if (!context.session) fail(ErrorCode::kInvalidArgument, "no model is loaded");
  std::vector<NodeTime> profile;
  RunOptions options;
  options.outputs = request.texts();
  options.abort = &context.aborted;
  if (request.flag()) options.profile = &profile;
  options.keep_caches = true;
  NamedValues feeds = request.named_values();
  context.caches.feed(request, feeds);

  NamedValues results = context.session->run(feeds, options);
  context.caches.replace(results, reply);
  reply.named_values(results);
  reply.integer(profile.size());
  for (const NodeTime& node : profile) {
    reply.text(node.op_type);
    reply.text(node.name);
    reply.shape(node.output_shape);
    for (const double number : {node.seconds, node.start_seconds, node.operations, node.bytes}) {
      reply.real(number);
    }
  }
}

void optimize(const SessionOptions& options, MessageReader& request, MessageWriter& reply) {
  write_bytes(optimize_model(request.buffer(), options), reply);
}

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
  switch (const int64_t command = request.integer()) {
    case ISONNX_LOAD: return load(context, read_options(request, reader), request, reply);
    case ISONNX_RUN: return run(context, request, reply);
    case ISONNX_UNLOAD: context.caches = {}; return context.session.reset();
    case ISONNX_OPTIMIZE: return optimize(read_options(request, reader), request, reply);
    case ISONNX_FINGERPRINT: return reply.text(fingerprint(request.named_values()));
    case ISONNX_INSTRUCTION_SETS: return reply.texts(instruction_sets());
    default: return serve_tool(command, {request, reader, context.aborted}, reply);
  }
} catch (const Error&) {
  throw;
} catch (...) {
  rethrow_at("call");
}

}  // namespace
}  // namespace isonnx

isonnx_context* isonnx_context_new() { return new (std::nothrow) isonnx_context; }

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
