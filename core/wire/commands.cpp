#include "wire/commands.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/job.h"
#include "session/cast.h"
#include "session/loaded_model.h"
#include "session/model_source.h"
#include "wire/layouts.h"

namespace isonnx {
namespace {

using namespace wire;

SessionOptions with_reader(SessionOptions options, const Call& call) {
  if (call.reader == nullptr) return options;
  options.external_data = [reader = call.reader](const std::string& location, uint64_t offset,
                                                 std::span<std::byte> destination) {
    if (!reader->read(reader->user, location.data(), location.size(), offset, destination.data(),
                      destination.size())) {
      fail(ErrorCode::kIoError, "cannot read the external data '", location, "'");
    }
  };
  return options;
}

// Only this call could replace it.
const Session& session_of(const Call& call) {
  const Session* session = call.session.get().get();
  if (session == nullptr) fail(ErrorCode::kInvalidArgument, "no model is loaded");
  return *session;
}

std::optional<Job::Clock::time_point> deadline_in(std::optional<int64_t> milliseconds) {
  if (!milliseconds) return std::nullopt;
  return Job::Clock::now() +
         std::chrono::milliseconds(std::clamp<int64_t>(*milliseconds, 0, INT32_MAX));
}

OwnBytes::Type owned(std::vector<std::byte> bytes) {
  return std::make_shared<std::vector<std::byte>>(std::move(bytes));
}

void serve(const Call& call, LoadRequest& request, LoadReply& reply) {
  request.options.receipts = request.receipts.value_or(false);
  const auto loaded = std::make_shared<const Session>(
      load_session(request.model, with_reader(request.options, call)));
  const Session& session = *loaded;
  call.session.set(loaded);
  for (const ValueInfo& input : session.inputs_with_defaults()) {
    reply.inputs_with_defaults.push_back(input.name);
  }
  reply.inputs = session.inputs();
  reply.outputs = session.outputs();
  reply.report = session.report();
}

void serve(const Call& call, RunRequest& request, RunReply& reply) {
  const Session& session = session_of(call);
  const Job job({.process_memory = LoadedModel::of(session).settings().memory_limit.value_or(0)});
  RunOptions options{
      .outputs = std::move(request.outputs), .seed = request.seed, .number = request.number};
  if (request.profiles) options.profile = &reply.profile;
  options.keep_caches = true;
  call.caches.feed(request.caches, request.inputs);
  {
    // Not for what follows: a run that gives up must leave the caches as they were.
    const Job timed({.deadline = deadline_in(request.milliseconds)});
    reply.outputs = session.run(request.inputs, options);
  }
  reply.caches = call.caches.replace(request.caches, reply.outputs);
}

void serve(const Call& call, UnloadRequest& /*request*/, UnloadReply& /*reply*/) {
  call.caches = {};
  call.session.set(nullptr);
}

void serve(const Call& call, OptimizeRequest& request, OptimizeReply& reply) {
  reply.model = owned(optimize_model(request.model, with_reader(request.options, call)));
}

void serve(const Call& call, ConvertToIntegerRequest& request, ConvertToIntegerReply& reply) {
  reply.model = owned(convert_to_integer(request.model, with_reader(request.options, call)));
}

void serve(const Call& /*call*/, FingerprintRequest& request, FingerprintReply& reply) {
  reply.fingerprint = fingerprint(request.values);
}

void serve(const Call& /*call*/, InstructionSetsRequest& /*request*/, InstructionSetsReply& reply) {
  reply.names = instruction_sets();
}

void serve(const Call& call, RunWithReceiptRequest& request, RunWithReceiptReply& reply) {
  ReceiptOptions options{.session = with_reader(request.options, call)};
  options.hash_values = request.hash_values;
  RunWithReceipt run = run_with_receipt(request.model, request.inputs, options);
  reply.receipt = std::move(run.receipt);
  reply.outputs = std::move(run.outputs);
}

void serve(const Call& call, VerifyReceiptRequest& request, VerifyReceiptReply& reply) {
  const ReceiptOptions options{.session = with_reader(request.options, call)};
  reply.differences =
      verify_receipt(request.model, request.receipt, {request.inputs, request.outputs}, options);
}

void serve(const Call& call, RecordRunRequest& request, RecordRunReply& reply) {
  RunWithReceipt run = run_with_receipt(session_of(call), request.inputs,
                                        {.seed = request.seed, .hash_values = request.hash_values});
  reply.receipt = std::move(run.receipt);
  reply.outputs = std::move(run.outputs);
}

void serve(const Call& call, CheckRunRequest& request, CheckRunReply& reply) {
  reply.differences =
      verify_receipt(session_of(call), request.receipt, {request.inputs, request.outputs});
}

void serve(const Call& /*call*/, RandomInputRequest& request, RandomInputReply& reply) {
  reply.tensor = random_input(request.name, request.type, request.shape, request.seed);
}

void serve(const Call& /*call*/, OutlineModelRequest& request, ModelOutline& reply) {
  reply = outline_model(request.model);
}

void serve(const Call& call, FindNonFiniteRequest& request, FindNonFiniteReply& reply) {
  reply.findings =
      find_non_finite(request.model, with_reader(request.options, call), request.inputs);
}

void serve(const Call& call, ExposeValuesRequest& request, ExposeValuesReply& reply) {
  reply.model =
      owned(expose_values(request.model, with_reader(request.options, call).external_data));
}

void serve(const Call& /*call*/, ParseTensorRequest& request, ParseTensorReply& reply) {
  std::tie(reply.name, reply.tensor) = parse_tensor_file(request.file);
}

void serve(const Call& /*call*/, CastRequest& request, CastReply& reply) {
  reply.tensor = cast_tensor(request.tensor, request.type);
}

template <typename Request, typename Reply>
void answer(const Call& call, MessageReader& in, MessageWriter& out) {
  typename Request::Type request{};
  typename Reply::Type reply{};
  Request::read(in, request);
  serve(call, request, reply);
  Reply::write(out, reply);
}

}  // namespace

void serve_command(const Call& call, MessageReader& request, MessageWriter& reply) {
  const Job job({.abort = &call.aborted});
  const auto answer_for = [](int64_t command) {
    switch (command) {
      case ISONNX_LOAD: return answer<LoadRequest, LoadReply>;
      case ISONNX_RUN: return answer<RunRequest, RunReply>;
      case ISONNX_UNLOAD: return answer<UnloadRequest, UnloadReply>;
      case ISONNX_OPTIMIZE: return answer<OptimizeRequest, OptimizeReply>;
      case ISONNX_FINGERPRINT: return answer<FingerprintRequest, FingerprintReply>;
      case ISONNX_INSTRUCTION_SETS: return answer<InstructionSetsRequest, InstructionSetsReply>;
      case ISONNX_RUN_WITH_RECEIPT: return answer<RunWithReceiptRequest, RunWithReceiptReply>;
      case ISONNX_VERIFY_RECEIPT: return answer<VerifyReceiptRequest, VerifyReceiptReply>;
      case ISONNX_RANDOM_INPUT: return answer<RandomInputRequest, RandomInputReply>;
      case ISONNX_OUTLINE_MODEL: return answer<OutlineModelRequest, OutlineModelReply>;
      case ISONNX_FIND_NON_FINITE: return answer<FindNonFiniteRequest, FindNonFiniteReply>;
      case ISONNX_EXPOSE_VALUES: return answer<ExposeValuesRequest, ExposeValuesReply>;
      case ISONNX_PARSE_TENSOR: return answer<ParseTensorRequest, ParseTensorReply>;
      case ISONNX_CAST: return answer<CastRequest, CastReply>;
      case ISONNX_CONVERT_TO_INTEGER: return answer<ConvertToIntegerRequest, ConvertToIntegerReply>;
      case ISONNX_RECORD_RUN: return answer<RecordRunRequest, RecordRunReply>;
      case ISONNX_CHECK_RUN: return answer<CheckRunRequest, CheckRunReply>;
      default: fail(ErrorCode::kInvalidArgument, "there is no command ", command);
    }
  };
  answer_for(request.integer())(call, request, reply);
}

}  // namespace isonnx
