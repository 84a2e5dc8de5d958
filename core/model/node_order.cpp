#include "model/node_order.h"

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/fail.h"

namespace isonnx {
namespace {

using Names = std::vector<std::string_view>;

void collect_reads(const onnx::NodeProto& node, Names& reads);

void collect_outer_reads(const onnx::GraphProto& graph, Names& reads) {
  std::unordered_set<std::string_view> defined;
  Names all;
  for (const auto& input : graph.input()) defined.insert(input.name());
  for (const auto& tensor : graph.initializer()) defined.insert(tensor.name());
  for (const auto& tensor : graph.sparse_initializer()) defined.insert(tensor.values().name());
  for (const onnx::NodeProto& node : graph.node()) {
    defined.insert(node.output().begin(), node.output().end());
    collect_reads(node, all);
  }
  for (const auto& output : graph.output()) all.push_back(output.name());
  for (const std::string_view name : all) {
    if (defined.insert(name).second) reads.push_back(name);
  }
}

void collect_reads(const onnx::NodeProto& node, Names& reads) {
  reads.insert(reads.end(), node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) collect_outer_reads(attribute.g(), reads);
  }
}

}  // namespace

std::vector<const onnx::NodeProto*> in_running_order(const NodeProtos& nodes) {
  std::unordered_map<std::string_view, int> producers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (!name.empty()) producers.emplace(name, i);
    }
  }

  // Depth first, on a stack of its own, as a chain may be as long as the graph.
  enum class State : uint8_t { kNew, kWaiting, kPlaced };
  struct Visit {
    int node;
    Names reads;
  };
  std::vector<State> states(nodes.size(), State::kNew);
  std::vector<Visit> stack;
  const auto visit = [&](int node) {
    states[node] = State::kWaiting;
    stack.push_back({node, {}});
    collect_reads(nodes[node], stack.back().reads);
  };

  std::vector<const onnx::NodeProto*> order;
  for (int first = 0; first < nodes.size(); ++first) {
    if (states[first] == State::kNew) visit(first);
    while (!stack.empty()) {
      Visit& top = stack.back();
      if (top.reads.empty()) {
        states[top.node] = State::kPlaced;
        order.push_back(&nodes[top.node]);
        stack.pop_back();
        continue;
      }
      const auto producer = producers.find(top.reads.back());
      top.reads.pop_back();
      if (producer == producers.end()) continue;
      if (states[producer->second] == State::kWaiting) {
        fail(ErrorCode::kInvalidModel, "the graph has a cycle through '", producer->first, "'");
      }
      if (states[producer->second] == State::kNew) visit(producer->second);
    }
  }
  return order;
}

}  // namespace isonnx
