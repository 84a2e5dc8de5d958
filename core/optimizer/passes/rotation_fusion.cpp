// Joins the two Slices, the Neg and the Concat with which a rotary embedding turns a head's halves.
//
// Keeps bits: elements only move, or change their sign.
#include <optional>
#include <string>
#include <vector>

#include "base/elements.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pattern.h"

namespace isonnx::optimizer {
namespace {

enum Role : uint8_t { kFront, kBack };

struct Cut {
  int64_t start;
  int64_t end;
};

bool is_last_axis(int64_t axis, const Sizes& shape) {
  return axis == -1 || axis == std::ssize(shape) - 1;
}

std::optional<Cut> cut_of(const Node& slice, const Sizes& shape, Analysis& analysis) {
  const auto only = [&](const char* name, size_t input) {
    const auto list = analysis.list(slice, name, input);
    return list && list->size() == 1 ? std::optional(list->front()) : std::nullopt;
  };
  const auto start = only("starts", 1);
  const auto end = only("ends", 2);
  const auto axis = only("axes", 3);
  if (!start || !end || !axis || !is_last_axis(*axis, shape)) return std::nullopt;
  if (slice.has_input(4) && only("steps", 4) != 1) return std::nullopt;
  return Cut{*start, *end};
}

std::optional<Node> fuse(const Match& match) {
  Variable* x = match[kFront]->inputs[0];
  const Sizes* shape = match.analysis->shape(x);
  if (x != match[kBack]->inputs[0] || shape == nullptr || shape->empty() ||
      !(x->type.element == ElementType::kFloat32 || is_half(x->type.element)) ||
      match.last().inputs.size() != 2 ||
      !is_last_axis(match.last().attribute_or<int64_t>("axis", 1), *shape)) {
    return std::nullopt;
  }
  const std::optional<Cut> front = cut_of(*match[kFront], *shape, *match.analysis);
  const std::optional<Cut> back = cut_of(*match[kBack], *shape, *match.analysis);
  if (!front || !back || front->start != 0 || front->end != back->start || back->start < 0 ||
      back->end < (shape->back().known() ? shape->back().value : INT64_MAX)) {
    return std::nullopt;
  }
  Node node{.op_type = "TurnHalves", .domain = std::string(kInternalDomain), .inputs = {x}};
  node.attributes["cut"] = back->start;
  return node;
}

}  // namespace

int64_t fuse_rotations(Model& model, Analysis& analysis) {
  const Pattern turned = op("Concat", {op("Neg", {op("Slice").as(kBack)}), op("Slice").as(kFront)});
  return fuse_matches(model, analysis, turned, fuse);
}

}  // namespace isonnx::optimizer
