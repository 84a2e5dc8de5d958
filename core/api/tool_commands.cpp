// Each command reads its arguments and writes its results in the order given here.
#include "api/tool_commands.h"

#include "api/fields.h"
#include "base/fail.h"
#include "model/outline.h"
#include "runtime/cast.h"
#include "runtime/non_finite.h"

namespace isonnx {
namespace {

void make_receipt(const ToolCall& call, MessageWriter& reply) {
  ReceiptOptions options{.session = read_options(call.request, call.reader),
                         .abort = &call.aborted};
  const ModelSource model = read_model(call.request);
  options.hash_values = call.request.flag();
  const RunWithReceipt run = run_with_receipt(model, call.request.named_values(), options);
  reply.text(run.receipt);
  reply.named_values(run.outputs);
}

void check_receipt(const ToolCall& call, MessageWriter& reply) {
  const ReceiptOptions options{.session = read_options(call.request, call.reader),
                               .abort = &call.aborted};
  const ModelSource model = read_model(call.request);
  const std::string receipt = call.request.text();
  const Evidence evidence{call.request.named_values(), call.request.named_values()};
  const std::vector<Difference> differences = verify_receipt(model, receipt, evidence, options);
  reply.integer(differences.size());
  for (const Difference& difference : differences) {
    reply.text(difference.part);
    reply.text(difference.name);
    reply.text(difference.message);
  }
}

void draw_input(MessageReader& request, MessageWriter& reply) {
  const std::string name = request.text();
  const ElementType type = request.element_type();
  const Shape shape = request.shape();
  reply.tensor(random_input(name, type, shape, request.halves()));
}

void write_outline(const ModelOutline& outline, MessageWriter& reply) {
  reply.text(outline.producer);
  reply.integer(outline.ir_version);
  write_counts(outline.opsets, reply);
  write_infos(outline.inputs, reply);
  write_infos(outline.outputs, reply);
  write_counts(outline.operator_counts, reply);
  reply.real(outline.parameters);
  write_counts(outline.external_bytes, reply);
  reply.integer(outline.nodes.size());
  for (const ModelOutline::Node& node : outline.nodes) {
    reply.text(node.op_type);
    reply.text(node.name);
    reply.texts(node.outputs);
  }
}

void trace(const ToolCall& call, MessageWriter& reply) {
  const SessionOptions options = read_options(call.request, call.reader);
  const ModelSource model = read_model(call.request);
  const std::vector<NonFinite> findings =
      find_non_finite(model, options, call.request.named_values(), call.aborted);
  reply.integer(findings.size());
  for (const NonFinite& finding : findings) {
    reply.text(finding.op_type);
    reply.text(finding.node);
    reply.text(finding.name);
    reply.shape(finding.shape);
    reply.integer(finding.index);
    reply.real(finding.element);
    reply.integer(finding.count);
  }
}

void expose(const ToolCall& call, MessageWriter& reply) {
  const SessionOptions options = read_options(call.request, call.reader);
  write_bytes(expose_values(call.request.buffer(), options.external_data), reply);
}

void parse_tensor(MessageReader& request, MessageWriter& reply) {
  const auto [name, tensor] = parse_tensor_file(request.buffer());
  reply.text(name);
  reply.tensor(tensor);
}

void cast(MessageReader& request, MessageWriter& reply) {
  const Tensor tensor = request.tensor();
  reply.tensor(cast_tensor(tensor, request.element_type()));
}

}  // namespace

void serve_tool(int64_t command, const ToolCall& call, MessageWriter& reply) {
  switch (command) {
    case ISONNX_RUN_WITH_RECEIPT: return make_receipt(call, reply);
    case ISONNX_VERIFY_RECEIPT: return check_receipt(call, reply);
    case ISONNX_RANDOM_INPUT: return draw_input(call.request, reply);
    case ISONNX_OUTLINE_MODEL: return write_outline(outline_model(call.request.buffer()), reply);
    case ISONNX_FIND_NON_FINITE: return trace(call, reply);
    case ISONNX_EXPOSE_VALUES: return expose(call, reply);
    case ISONNX_PARSE_TENSOR: return parse_tensor(call.request, reply);
    case ISONNX_CAST: return cast(call.request, reply);
    default: fail(ErrorCode::kInvalidArgument, "there is no command ", command);
  }
}

}  // namespace isonnx
