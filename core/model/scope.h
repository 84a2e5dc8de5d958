#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/fail.h"
#include "graph/graph.h"
#include "model/catalog.h"

namespace isonnx {

struct Scope;

// An attribute, and where it was written. That is where a subgraph's names are looked up.
struct BoundAttribute {
  const onnx::AttributeProto* proto;
  const Scope* scope;
};

// What one call of a function passes to its body, or the model to its graph.
struct Call {
  Opsets opsets;
  std::map<std::string_view, BoundAttribute> attributes;
  // Sets the body's names apart. It comes from the call's own names, so the order of the nodes
  // cannot change it, nor the streams of random nodes.
  std::string prefix;
  std::map<std::string_view, std::string> result_names;
};

// The names of one graph or function body.
struct Scope {
  const Call& call;
  const Scope* outer;
  int depth;
  // Otherwise the protos may be read again, and must keep their tensors.
  bool is_read_once;
  // Null for an optional input that the call leaves out.
  std::unordered_map<std::string_view, Variable*> variables;

  Variable* find(std::string_view name) const {
    if (name.empty()) return nullptr;
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      const auto found = scope->variables.find(name);
      if (found != scope->variables.end()) return found->second;
    }
    fail(ErrorCode::kInvalidModel, "'", name, "' is not an input, initializer or node output");
  }

  void define(std::string_view name, Variable* variable) {
    if (!name.empty() && !variables.emplace(name, variable).second) {
      fail(ErrorCode::kInvalidModel, "'", name, "' is defined twice");
    }
  }

  std::string full_name(const std::string& name) const {
    const auto result = call.result_names.find(name);
    return result != call.result_names.end() ? result->second : call.prefix + name;
  }
};

}  // namespace isonnx
