#include "executor/slot_sharing.h"

#include <utility>
#include <vector>

namespace isonnx {
namespace {

class Renumbering {
 public:
  explicit Renumbering(Plan& plan)
      : plan_(plan),
        old_slots_(std::exchange(plan.slots, {})),
        numbers_(old_slots_.size(), kNoSlot),
        owners_(old_slots_.size()) {}

  void renumber(const Graph& graph) {
    Block& block = plan_.blocks.at(&graph);
    for (SlotIndex& slot : block.inputs) define(slot, graph);
    for (Step& step : block.steps) {
      for (Read& read : step.inputs) use(read.slot);
      // First, as an operator may make its outputs while its subgraphs still have to run.
      for (Write& write : step.outputs) define(write.slot, graph);
      for (const Graph* subgraph : step.node->subgraphs()) renumber(*subgraph);
      for (SlotIndex& slot : step.releases) release(slot, graph);
    }
    for (Read& read : block.outputs) use(read.slot);
    for (SlotIndex& slot : block.releases) release(slot, graph);
  }

 private:
  void add(SlotIndex old) {
    numbers_[old] = plan_.slots.size();
    plan_.slots.push_back(std::move(old_slots_[old]));
  }

  // One that has not been defined is a constant.
  void use(SlotIndex& slot) {
    if (slot == kNoSlot) return;
    if (numbers_[slot] == kNoSlot) add(slot);
    slot = numbers_[slot];
  }

  void define(SlotIndex& slot, const Graph& graph) {
    if (slot != kNoSlot) owners_[slot] = &graph;
    if (slot != kNoSlot && !free_.empty()) {
      numbers_[slot] = free_.back();
      free_.pop_back();
    }
    use(slot);
  }

  // A branch may empty an outer slot, which the other branch still needs.
  void release(SlotIndex& slot, const Graph& graph) {
    const bool is_own = owners_[slot] == &graph;
    use(slot);
    if (is_own) free_.push_back(slot);
  }

  Plan& plan_;
  std::vector<Slot> old_slots_;
  std::vector<SlotIndex> numbers_;    // By old slot.
  std::vector<const Graph*> owners_;  // Likewise.
  std::vector<SlotIndex> free_;
};

}  // namespace

void share_slots(Plan& plan) { Renumbering(plan).renumber(*plan.main_graph); }

}  // namespace isonnx
