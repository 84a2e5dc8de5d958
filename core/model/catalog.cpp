#include "model/catalog.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "model/limits.h"
#include "model/node_order.h"
#include "ops/registry.h"

namespace isonnx {

Opsets with_imports(Opsets outer,
                    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const onnx::OperatorSetIdProto& entry : imports) {
    int& version = opsets[std::string(normalized_domain(entry.domain()))];
    version = static_cast<int>(std::clamp<int64_t>(entry.version(), version, INT32_MAX));
  }
  opsets.merge(outer);
  return opsets;
}

bool has_function_body(const onnx::OpSchema& schema, int opset) {
  const std::vector<int> built = schema.context_dependent_function_opset_versions();
  return schema.GetFunction(opset) != nullptr || (!built.empty() && built.front() <= opset);
}

// Visits each node that can run, once.
class Catalog::Survey {
 public:
  explicit Survey(const Catalog& catalog) : catalog_(catalog) {}

  // Both return how many nodes there are after inlining.
  size_t visit(const NodeProtos& nodes, const Opsets& opsets, int depth) {
    check_nesting(depth);
    size_t count = nodes.size();
    for (const onnx::NodeProto& node : nodes) {
      const Definition definition = catalog_.find(node, opsets);
      if (definition.function != nullptr) {
        count += visit(*definition.function, opsets, depth + 1);
      } else {
        note_operator(node, definition);
      }
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) count += visit(attribute.g().node(), opsets, depth + 1);
      }
      check_node_count(count);
    }
    return count;
  }

  void report() const {
    std::string list;
    for (const SchemaName& name : missing_) {
      list += text_of(list.empty() ? "" : ", ", name.op_type, " (", displayed_domain(name.domain));
      list += name.version > 0 ? text_of(", opset ", name.version, ")") : ", not imported)";
    }
    if (!list.empty()) fail(ErrorCode::kUnsupported, "the model needs these operators: ", list);
  }

 private:
  size_t visit(const onnx::FunctionProto& function, const Opsets& opsets, int depth) {
    constexpr size_t kUnfinished = SIZE_MAX;
    const auto [entry, is_new] = sizes_.emplace(&function, kUnfinished);
    size_t& size = entry->second;
    if (is_new) size = visit(function.node(), with_imports(opsets, function.opset_import()), depth);
    if (size == kUnfinished) {
      fail(ErrorCode::kInvalidModel, "function '", function.name(), "' calls itself");
    }
    return size;
  }

  void note_operator(const onnx::NodeProto& node, const Definition& definition) {
    const SchemaName name{normalized_domain(node.domain()), node.op_type(), definition.opset};
    if (!seen_.insert(name).second) return;
    const int newest = newest_opset(name.domain);
    if (newest > 0 && name.version > newest) {
      fail(ErrorCode::kUnsupported, "the model imports opset ", name.version, " of ",
           displayed_domain(name.domain), ", but the newest that isonnx knows is ", newest);
    }
    const bool runs = definition.has_kernel || node.op_type() == "Constant" ||
                      (definition.schema && has_function_body(*definition.schema, name.version));
    if (definition.schema == nullptr || !runs) missing_.insert(name);
  }

  const Catalog& catalog_;
  std::map<const onnx::FunctionProto*, size_t> sizes_;
  std::set<SchemaName> seen_;
  std::set<SchemaName> missing_;
};

Catalog::Catalog(const onnx::ModelProto& model) : opsets_(with_imports({}, model.opset_import())) {
  if (opsets_.empty()) {
    // Imports came with IR version 3. They follow the graph, so a cut-off file can lack just them.
    if (model.ir_version() >= 3) {
      fail(ErrorCode::kInvalidModel, "the model imports no opset; is it cut off?");
    }
    opsets_.emplace("", 1);
  }
  for (const onnx::FunctionProto& function : model.functions()) {
    const FunctionKey key{normalized_domain(function.domain()), function.name(),
                          function.overload()};
    if (!functions_.emplace(key, &function).second) {
      fail(ErrorCode::kInvalidModel, "function '", function.name(), "' is defined twice");
    }
  }
  Survey survey(*this);
  survey.visit(model.graph().node(), opsets_, 0);
  survey.report();
}

Definition Catalog::find(const onnx::NodeProto& node, const Opsets& opsets) const {
  const std::string_view domain = normalized_domain(node.domain());
  const auto function = functions_.find({domain, node.op_type(), node.overload()});
  if (function != functions_.end()) return {.function = function->second};

  const auto opset = opsets.find(domain);
  if (opset == opsets.end()) return {};
  const onnx::OpSchema* schema = find_schema(domain, node.op_type(), opset->second);
  const bool has_kernel = schema != nullptr &&
                          find_operator(domain, node.op_type(), schema->since_version()) != nullptr;
  return {.schema = schema, .opset = opset->second, .has_kernel = has_kernel};
}

}  // namespace isonnx
