#include "executor/plan.h"

#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "executor/placement.h"
#include "executor/slot_sharing.h"
#include "ops/registry.h"

namespace isonnx {
namespace {

class Planner {
 public:
  Planner(const Model& model, Provider* provider)
      : provider_(provider), placement_(model, provider), facts_(model.variables.size()) {
    for (const Variable* output : model.graph.outputs) {
      facts_[output->id].is_result = facts_[output->id].may_be_cache = true;
    }
    trace_results(model.graph);
    plan_.main_graph = &model.graph;
    add_block(model.graph, false);
    add_releases(model.graph);
    share_slots(plan_);
    if (queue_ != nullptr) queue_->finish();
  }

  Plan take_plan() { return std::move(plan_); }

 private:
  struct Facts {
    SlotIndex slot = kNoSlot;
    const Graph* owner = nullptr;  // Null for a constant.
    bool is_result = false;
    bool may_be_cache = false;
    bool is_live = false;
    int reads = 0;  // By the step that is last to read it.
    const Step* last_reader = nullptr;
  };

  // Back through the nodes that pass a value on as it is.
  void trace_results(const Graph& graph) {
    for (const Node& node : std::views::reverse(graph.nodes)) {
      if (node.is("Identity") || widens_halves(node)) {
        facts_[node.inputs[0]->id].may_be_cache |=
            node.has_output(0) && facts_[node.outputs[0]->id].may_be_cache;
      }
      if (!node.is("If")) continue;
      for (const Graph* branch : node.subgraphs()) {
        branches_.insert(branch);
        for (size_t i = 0; i < node.outputs.size(); ++i) {
          if (!node.has_output(i)) continue;
          Facts& inner = facts_[branch->outputs[i]->id];
          inner.is_result |= facts_[node.outputs[i]->id].is_result;
          inner.may_be_cache |= facts_[node.outputs[i]->id].may_be_cache;
        }
        trace_results(*branch);
      }
    }
  }

  SlotIndex define(const Variable& variable, const Graph* owner) {
    Facts& facts = facts_[variable.id];
    facts.owner = owner;
    facts.slot = plan_.slots.size();
    plan_.slots.emplace_back();
    return facts.slot;
  }

  SlotIndex slot_of(const Variable& variable) {
    if (facts_[variable.id].slot != kNoSlot) return facts_[variable.id].slot;
    if (!variable.constant) fail(ErrorCode::kInternal, "'", variable.name, "' has no producer");
    const SlotIndex slot = define(variable, nullptr);
    plan_.slots[slot].value = *variable.constant;
    return slot;
  }

  void upload_constant(Slot& slot) {
    if (slot.mirror.type() != ElementType::kUndefined) return;
    if (queue_ == nullptr) queue_ = provider_->make_queue();
    const Tensor& host = slot.value.tensor();
    slot.mirror = {host.type(), host.shape(), provider_->allocate(host.byte_size()),
                   Location::kDevice};
    queue_->upload(slot.mirror.data(), host.data(), host.byte_size());
  }

  Step make_step(const Node& node, const Graph& graph, bool repeats) try {
    check_abort();
    Step step{operator_of(node).make(node), &node, placement_.place(node), repeats};
    plan_.placement.push_back({node.reported_type(), node.label(),
                               std::string(step.on_device ? provider_->name() : "cpu"),
                               computes_floats(node)});
    for (const Variable* input : node.inputs) {
      step.inputs.push_back({input != nullptr ? slot_of(*input) : kNoSlot});
      if (step.on_device && input != nullptr && facts_[input->id].owner == nullptr) {
        upload_constant(plan_.slots[step.inputs.back().slot]);
      }
    }
    for (const Graph* subgraph : node.subgraphs()) add_block(*subgraph, repeats || !node.is("If"));
    for (const Variable* output : node.outputs) {
      step.outputs.push_back(output == nullptr ? Write()
                                               : Write{define(*output, &graph), output->type,
                                                       facts_[output->id].is_result,
                                                       facts_[output->id].may_be_cache});
    }
    return step;
  } catch (...) {
    rethrow_at(node.describe());
  }

  void add_block(const Graph& graph, bool repeats) {
    Block& block = plan_.blocks[&graph];
    for (const Variable* input : graph.inputs) block.inputs.push_back(define(*input, &graph));
    block.steps.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) block.steps.push_back(make_step(node, graph, repeats));
    for (const Variable* output : graph.outputs) {
      block.outputs.push_back(
          {.slot = slot_of(*output), .keeps_cache = branches_.contains(&graph)});
    }
  }

  // Going backwards, the first sight of a variable is where it dies. A graph frees only its own.
  void add_releases(const Graph& graph) {
    Block& block = plan_.blocks.at(&graph);
    const auto dies = [&](const Variable* variable, std::vector<SlotIndex>& releases) {
      Facts& facts = facts_[variable->id];
      if (facts.owner != &graph || std::exchange(facts.is_live, true)) return false;
      releases.push_back(facts.slot);
      return true;
    };
    for (size_t i = graph.outputs.size(); i-- > 0;) {
      block.outputs[i].is_last = dies(graph.outputs[i], block.releases);
    }
    for (size_t index = block.steps.size(); index-- > 0;) {
      Step& step = block.steps[index];
      for (const Variable* output : step.node->outputs) {
        if (output != nullptr) dies(output, step.releases);
      }
      const std::vector<Graph*> subgraphs = step.node->subgraphs();
      const bool is_if = step.node->is("If");
      std::vector<Facts*> handed_down;
      for_each_use(*step.node, [&](const Variable* used) {
        Facts& facts = facts_[used->id];
        if (dies(used, step.releases)) {
          facts.last_reader = &step;
          if (is_if) handed_down.push_back(&facts);
        }
        if (facts.last_reader == &step) ++facts.reads;
      });
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        if (!step.node->has_input(i)) continue;
        const Facts& facts = facts_[step.node->inputs[i]->id];
        step.inputs[i].is_last = facts.last_reader == &step && facts.reads == 1;
      }
      // A branch runs once at most, so what dies with the If dies in there, and may be reused.
      for (const Graph* subgraph : subgraphs) {
        for (Facts* facts : handed_down) *facts = {.slot = facts->slot, .owner = subgraph};
        add_releases(*subgraph);
      }
      for (Facts* facts : handed_down)
        *facts = {.slot = facts->slot, .owner = &graph, .is_live = true};
    }
    for (const Variable* input : graph.inputs) dies(input, block.releases);
  }

  Provider* provider_;
  std::unique_ptr<Queue> queue_;
  Placement placement_;
  std::vector<Facts> facts_;         // By variable.
  std::set<const Graph*> branches_;  // Of the Ifs that are in no loop.
  Plan plan_;
};

}  // namespace

Plan make_plan(const Model& model, Provider* provider) {
  return Planner(model, provider).take_plan();
}

}  // namespace isonnx
