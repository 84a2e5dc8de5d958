// The internal operators that give a spelled-out attention's keys and values as caches.
#include "ops/attention/cache.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"

namespace isonnx {
namespace {

// A Concat of the past and the fresh tokens, along the last axis but one.
Operator make_grow_cache(const Node& node) {
  return [axis = node.attribute<int64_t>("axis")](Context& context) {
    const Tensor& fresh = context.input(1);
    Shape past = context.input_shape(0);
    const bool fits = fresh.rank() >= 3 && past.size() == fresh.rank();
    if (fits) past[past.size() - 2] = fresh.shape()[past.size() - 2];
    if (fits && past == fresh.shape() && context.wants_cache(0)) {
      const Cache grown(context, 0, 0, fresh);
      return;
    }
    const auto part_at = [&](size_t index) { return context.input(index); };
    context.set_output(0, concatenated(context, 2, part_at, axis));
  };
}

// An Identity, for keys or values that later runs will be fed as they are.
Operator make_keep_cache(const Node& /*node*/) {
  return [](Context& context) {
    const Tensor& stored = context.stored_input(0);
    if (stored.location() == Location::kCache || stored.rank() < 3 || !context.wants_cache(0)) {
      return context.set_output(0, stored);
    }
    const Cache kept(context, SIZE_MAX, 0, stored);
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "GrowCache",
     .domain = kInternalDomain,
     .traits = kNoArithmetic,
     .make = make_grow_cache},
    {.name = "KeepCache",
     .domain = kInternalDomain,
     .traits = kNoArithmetic,
     .make = make_keep_cache},
};

}  // namespace

OperatorTable cache_operators() { return kOperators; }

}  // namespace isonnx
