#include "optimizer/pattern.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

bool has_one_output(const Node& node) { return node.outputs.size() == 1 && node.has_output(0); }

// For one graph, whose nodes lie in running order, so that their addresses compare as they run.
class Matcher {
 public:
  Matcher(Graph& graph, const UseCounts& uses) : uses_(uses), producers_(graph) {}

  // Adds the node and what the pattern has before it. If that fails, `match` stays as it was.
  bool add(const Pattern& pattern, const Node& node, Match& match) const {
    if (!pattern.op_type.empty() && !node.is(pattern.op_type)) return false;
    Match longer = match;
    if (!insert(node, longer) || !fits(pattern, node, longer)) return false;
    match = longer;
    return true;
  }

 private:
  static bool insert(const Node& node, Match& match) {
    const auto place = std::ranges::lower_bound(match.nodes, &node);
    if (place != match.nodes.end() && *place == &node) return true;
    if (match.nodes.size() == Match::kMaxNodes) return false;
    match.nodes.insert(static_cast<size_t>(place - match.nodes.begin()), &node);
    return true;
  }

  bool fits(const Pattern& pattern, const Node& node, Match& match) const {
    if (pattern.role) match.roles.at(*pattern.role) = &node;
    for (size_t i = 0; i < pattern.inputs.size(); ++i) {
      const Node* before = node.has_input(i) ? producers_.of(node.inputs[i]) : nullptr;
      if (before == nullptr || uses_of(*before) != 1 || !add(pattern.inputs[i], *before, match))
        return false;
    }
    const auto is_source = [&](const Pattern& source) { return add_source(source, node, match); };
    const auto passes = [&](Test test) { return test(node, match); };
    const auto is_chosen = [&](const Pattern& choice) { return add(choice, node, match); };
    if (!std::ranges::all_of(pattern.tests, passes) ||
        !std::ranges::all_of(pattern.sources, is_source) ||
        !(pattern.choices.empty() || std::ranges::any_of(pattern.choices, is_chosen))) {
      return false;
    }
    if (pattern.growth != nullptr) grow(any_op().where(pattern.growth), node, match);
    return true;
  }

  bool add_source(const Pattern& source, const Node& node, Match& match) const {
    const Node* const readers[] = {&node};
    for (const Node* before = &node; (before = next_private(readers, before)) != nullptr;) {
      if (add(source, *before, match)) return true;
    }
    return false;
  }

  void grow(const Pattern& member, const Node& node, Match& match) const {
    for (const Node* before = &node; (before = next_private(match.nodes, before)) != nullptr;) {
      add(member, *before, match);
    }
  }

  // The last node before `end` whose output these nodes read, and nothing else does.
  const Node* next_private(std::span<const Node* const> readers, const Node* end) const {
    const Node* last = nullptr;
    for (const Node* reader : readers) {
      for (const Variable* input : reader->inputs) {
        const Node* before = producers_.of(input);
        if (before == nullptr || before >= end || (last != nullptr && before <= last)) continue;
        int64_t reads = 0;
        for (const Node* other : readers) reads += std::ranges::count(other->inputs, input);
        if (reads == uses_of(*before)) last = before;
      }
    }
    return last;
  }

  int64_t uses_of(const Node& node) const { return uses_[node.outputs[0]->id]; }

  const UseCounts& uses_;
  Producers producers_;
};

}  // namespace

Pattern Pattern::where(Test test) const {
  Pattern result = *this;
  result.tests.push_back(test);
  return result;
}

Pattern Pattern::as(size_t number) const {
  Pattern result = *this;
  result.role = number;
  return result;
}

Pattern Pattern::after(Pattern source) const {
  Pattern result = *this;
  result.sources.push_back(std::move(source));
  return result;
}

Pattern Pattern::grown(Test joins) const {
  Pattern result = *this;
  result.growth = joins;
  return result;
}

Pattern op(std::string_view op_type, std::vector<Pattern> inputs) {
  return {op_type, std::move(inputs)};
}

Pattern any_op() { return {}; }

Pattern operator|(Pattern first, Pattern second) {
  return {.choices = {std::move(first), std::move(second)}};
}

int64_t fuse_matches(Model& model, Analysis& analysis, const Pattern& pattern,
                     const std::function<std::optional<Node>(const Match&)>& fuse) {
  const UseCounts uses = count_uses(model);
  int64_t count = 0;
  for_each_graph(model.graph, [&](Graph& graph) {
    const Matcher matcher(graph, uses);
    const auto place_of = [&](const Node* node) {
      return static_cast<size_t>(node - graph.nodes.data());
    };
    std::vector<bool> is_matched(graph.nodes.size());
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      Node& last = graph.nodes[i];
      Match match{&analysis};
      if (is_matched[i] || !has_one_output(last) || !matcher.add(pattern, last, match)) continue;
      for (const Node* node : match.nodes) is_matched[place_of(node)] = true;
      std::optional<Node> fused = fuse(match);
      if (!fused) continue;
      if (fused->name.empty()) fused->name = last.label();
      fused->outputs = last.outputs;
      for (const Node* node : match.nodes) graph.nodes[place_of(node)] = Node();
      last = std::move(*fused);
      ++count;
    }
    std::erase_if(graph.nodes, [](const Node& node) { return node.op_type.empty(); });
  });
  return count;
}

}  // namespace isonnx::optimizer
