#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "backend/provider.h"
#include "graph/model.h"
#include "isonnx/session.h"
#include "ops/context.h"

namespace isonnx {

// Where a run keeps one variable.
struct Slot {
  Value value;
  Tensor mirror;  // The same tensor on the other side of host and device, once that needed it.
                  // For a cache, its dense copy.
};

using SlotIndex = uint32_t;
inline constexpr SlotIndex kNoSlot = UINT32_MAX;

struct Read {
  SlotIndex slot = kNoSlot;
  bool is_last = false;      // Nothing else reads the slot from now on, in this step either.
  bool keeps_cache = false;  // A subgraph returns it as it is, even if it is a cache.
};

struct Write {
  SlotIndex slot = kNoSlot;
  ValueType type;
  bool is_result = false;     // The model returns it.
  bool may_be_cache = false;  // The model returns it, or its widening.
};

struct Step {
  Operator run;
  const Node* node;
  bool on_device;
  bool repeats;  // It is in a Loop or a Scan.
  std::vector<Read> inputs;
  std::vector<Write> outputs;
  std::vector<SlotIndex> releases;  // Those that are dead after this step.
};

// One graph.
struct Block {
  std::vector<SlotIndex> inputs;
  std::vector<Step> steps;
  std::vector<Read> outputs;
  std::vector<SlotIndex> releases;
};

// What all runs of a model share. It refers to the model's nodes.
struct Plan {
  const Graph* main_graph = nullptr;
  std::map<const Graph*, Block> blocks;
  std::vector<Slot> slots;  // As a run starts: constants are there, and all else is empty.
  std::vector<NodePlacement> placement;
};

// Prepares the operators, and uploads the constants that the provider reads, if there is one.
// The model has been lowered.
Plan make_plan(const Model& model, Provider* provider);

}  // namespace isonnx
