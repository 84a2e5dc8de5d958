#include <algorithm>

#include <numeric>
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"

namespace isonnx {

namespace {

struct Stretch {
  int64_t first;
  int64_t count;
};

Stretch clamp_slice(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (step == 0) fail(ErrorCode::kInvalidArgument, "a step is 0");
  if (size == 0) return {0, 0};
  if (start < 0) start += size;
  if (end < 0) end += size;
  const int64_t backwards = step < 0 ? 1 : 0;
  start = std::clamp<int64_t>(start, 0, size - backwards);
  end = std::clamp<int64_t>(end, -backwards, size - backwards);
  if (step > 0) return {start, end > start ? (end - start - 1) / step + 1 : 0};
  return {start, end < start ? (end - start + 1) / step + 1 : 0};
}

Operator make_slice(const Node& node) {
  return [listed_starts = ListArgument(node, "starts", 1),
          listed_ends = ListArgument(node, "ends", 2), listed_axes = ListArgument(node, "axes", 3),
          listed_steps = ListArgument(node, "steps", 4)](Context& context) {
    const Tensor& x = context.input(0);
    const Shape starts = listed_starts.get(context).value_or(Shape());
    const Shape ends = listed_ends.get(context).value_or(Shape());
    const Shape steps = listed_steps.get(context).value_or(Shape(starts.size(), 1));
    const Axes axes =
        normalize_axes(listed_axes.get(context).value_or(axis_range(0, starts.size())), x.rank());
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size()) {
      fail(ErrorCode::kInvalidArgument, "starts ", starts, ", ends ", ends, ", axes ", axes,
           " and steps ", steps, " differ in length");
    }
    Shape shape = x.shape();
    Region region = Region::dense(shape);
    for (size_t i = 0; i < axes.size(); ++i) {
      const auto axis = static_cast<size_t>(axes[i]);
      const Stretch stretch = clamp_slice(starts[i], ends[i], steps[i], shape[axis]);
      shape[axis] = stretch.count;
      if (stretch.count > 0) region.offset += stretch.first * region.strides[axis];
      if (stretch.count > 1) region.strides[axis] *= steps[i];
    }
    context.set_output(0, extracted(context, x, shape, region));
  };
}

struct Cut {
  int64_t axis;
  int64_t start;
  int64_t end;
  int64_t step;

  Stretch of(int64_t size) const { return clamp_slice(start, end, step, size); }
};

// Nothing unless all of the node's arguments are known and fit together.
std::optional<std::vector<Cut>> known_cuts(const Node& node, size_t rank, Analysis& analysis) {
  const auto starts = analysis.list(node, "starts", 1);
  const auto ends = analysis.list(node, "ends", 2);
  auto given_axes = analysis.list(node, "axes", 3);
  auto steps = analysis.list(node, "steps", 4);
  if (!starts || !ends || !given_axes || !steps) return std::nullopt;
  const size_t count = starts->size();
  if (node.find("axes") == nullptr && !node.has_input(3)) {
    given_axes->resize(count);
    std::iota(given_axes->begin(), given_axes->end(), 0);
  }
  if (!node.has_input(4)) steps->assign(count, 1);
  const std::optional<Axes> axes = valid_axes(*given_axes, rank);
  if (!axes || axes->size() != count || ends->size() != count || steps->size() != count) {
    return std::nullopt;
  }
  std::vector<Cut> cuts(count);
  for (size_t i = 0; i < count; ++i) cuts[i] = {(*axes)[i], (*starts)[i], (*ends)[i], (*steps)[i]};
  return cuts;
}

MaybeSizes sliced_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (!shape) return std::nullopt;
  const auto cuts = known_cuts(at.node, shape->size(), at.analysis);
  if (!cuts) {
    const auto axes = at.list("axes", 3);
    if (!axes || axes->empty()) return at.unknown(shape->size());
    for (const int64_t axis : normalize_axes(*axes, shape->size())) (*shape)[axis] = at.unknown();
    return shape;
  }
  for (const Cut& cut : *cuts) {
    if (cut.start == 0 && cut.step == 1 && cut.end == INT64_MAX) continue;
    Size& size = (*shape)[cut.axis];
    size = at.apply(size, [&](int64_t length) { return cut.of(length).count; });
  }
  return shape;
}

MaybeSizes sliced_values(Inference& at) {
  const Sizes* x = at.analysis.values(at.node.inputs[0]);
  const auto cuts = x != nullptr ? known_cuts(at.node, 1, at.analysis) : std::nullopt;
  if (!cuts || cuts->size() != 1 || cuts->front().step != 1) return std::nullopt;
  const auto [first, count] = cuts->front().of(std::ssize(*x));
  return Sizes(x->data() + first, x->data() + first + count);
}

std::optional<Axes> sliced_axes(const Node& node, size_t rank, Analysis& analysis) {
  const auto cuts = known_cuts(node, rank, analysis);
  if (!cuts) return std::nullopt;
  Axes axes;
  for (const Cut& cut : *cuts) axes.push_back(cut.axis);
  return axes;
}

std::optional<size_t> takes_all(const Node& node, Analysis& analysis) {
  if (!if_shape_stays(node, analysis)) return std::nullopt;
  const auto cuts = known_cuts(node, analysis.shape(node.inputs[0])->size(), analysis);
  if (!cuts || std::ranges::any_of(*cuts, [](const Cut& cut) { return cut.step != 1; }))
    return std::nullopt;
  return 0;
}

constexpr OperatorDef kOperators[] = {
    {.name = "Slice",
     .shape = sliced_shape,
     .values = sliced_values,
     .axes = {AxisMap::Kind::kAlong, "axes", sliced_axes},
     .traits = kMoves,
     .unchanged_input = takes_all,
     .make = make_slice},
};

}  // namespace

OperatorTable slice_operators() { return kOperators; }

}  // namespace isonnx
