// Computes each expression once, and keeps each constant once.
//
// Keeps bits: operators are functions of their attributes and inputs, which are compared by their
// bits, so 0 and -0 stay apart. Random nodes are never merged. The first of equals is the one that
// stays, so the order of the tables never shows.
#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>

#include "ops/registry.h"
#include "optimizer/passes/passes.h"
#include "optimizer/signature.h"

namespace isonnx::optimizer {
namespace {

// Unequal weights differ early, so ordering them reads far less than hashing them would.
struct ByBits {
  bool operator()(const Variable* first, const Variable* second) const {
    const Tensor& left = first->constant.value();
    const Tensor& right = second->constant.value();
    if (left.type() != right.type()) return left.type() < right.type();
    if (!(left.shape() == right.shape())) {
      return std::ranges::lexicographical_compare(left.shape(), right.shape());
    }
    if (left.type() == ElementType::kString) {
      return std::ranges::lexicographical_compare(left.values<std::string>(),
                                                  right.values<std::string>());
    }
    return first != second && left.size() > 0 &&
           std::memcmp(left.data(), right.data(), left.byte_size()) < 0;
  }
};

bool is_mergeable(const Node& node) {
  // Old opsets have no Identity for sequences, which a saved model would need to return one twice.
  const auto is_tensor = [](const Variable* output) { return !output || output->type.is_tensor(); };
  // Tree ensembles and their like hold a whole model in their attributes.
  return node.domain != kMlDomain && node.has_output(0) &&
         std::ranges::all_of(node.outputs, is_tensor);
}

}  // namespace

Rule common_subexpressions() {
  using Table = std::unordered_map<std::string, const Variable*>;  // To the first output.
  return [seen = Table()](const Node& node, Rewriter& rewriter) mutable {
    if (!is_mergeable(node)) return false;
    std::optional<std::string> signature = signature_of(node);
    if (!signature || is_random(node)) return false;
    const Variable*& known = seen[std::move(*signature)];
    const Node* equal = rewriter.producer(known);
    if (equal == nullptr) {
      known = node.outputs[0];
      return false;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.has_output(i)) rewriter.replace(node.outputs[i], equal->outputs[i]);
    }
    return true;
  };
}

int64_t merge_constants(Model& model) {
  std::set<Variable*, ByBits> distinct;
  std::vector<Variable*> merged_into(model.variables.size());
  int64_t merged = 0;
  const auto merge = [&](Variable*& variable) {
    if (variable == nullptr) return;
    Variable*& first = merged_into[variable->id];
    if (first == nullptr) {
      first = variable->constant ? *distinct.insert(variable).first : variable;
      if (first != variable) {
        variable->constant.reset();
        ++merged;
      }
    }
    variable = first;
  };
  for_each_graph(model.graph, [&](Graph& graph) {
    for (Node& node : graph.nodes) std::ranges::for_each(node.inputs, merge);
    std::ranges::for_each(graph.outputs, merge);
  });
  return merged;
}

}  // namespace isonnx::optimizer
