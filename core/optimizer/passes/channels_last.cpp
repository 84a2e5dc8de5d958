// Stores images as [N, ..., C], which is how the convolution and pooling kernels read them.
// Each such node is put between two transposes, and the second moves down past every node that can
// work on the stored form. Transposes that no node needs in the end are dead code, so a whole
// region is left with one at each border.
//
// Keeps bits: each element is computed from the same elements. A reduction moves only if its axes
// keep their order, so that it numbers its terms as before.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ops/registry.h"
#include "ops/shape/axes.h"
#include "ops/tensor_work.h"
#include "optimizer/passes/passes.h"

namespace isonnx::optimizer {
namespace {

// By variable id. Logical axis i is axis permutation[i] of the stored form.
using StoredForms = std::unordered_map<size_t, Transposed>;

Axes inverse_of(const Axes& permutation) {
  Axes inverse = permutation;
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    inverse[permutation[axis]] = static_cast<int64_t>(axis);
  }
  return inverse;
}

// The layout of what is left when some logical axes go.
Axes without(const Axes& layout, const Axes& dropped) {
  const Axes stored = permuted(layout, dropped);
  Axes rest;
  for (const int64_t place : layout) {
    if (std::ranges::count(stored, place) > 0) continue;
    rest.push_back(place -
                   std::ranges::count_if(stored, [&](int64_t gone) { return gone < place; }));
  }
  return rest;
}

// The attempt to run one node on stored forms.
class Move {
 public:
  Move(const Node& node, Rewriter& rewriter, StoredForms& forms)
      : node_(node),
        rewriter_(rewriter),
        analysis_(rewriter.analysis()),
        forms_(forms),
        map_(operator_of(node).axes) {}

  bool attempt() {
    if (map_.kind == Kind::kWindow) return window();
    if (map_.kind == Kind::kElementwise || map_.kind == Kind::kJoins) return combination();
    const Transposed* form = node_.has_input(0) ? form_of(node_.inputs[0]) : nullptr;
    if (form == nullptr) return false;
    layout_ = form->permutation;
    moved_ = node_;
    moved_.inputs[0] = form->source;
    if (node_.is("Shape") || node_.is("Size")) return measurement();
    if (node_.is("Reshape")) return reshape();
    const std::optional<Axes> axes = move_axes();
    return axes && arrange_result(*axes) && finish();
  }

 private:
  using Kind = AxisMap::Kind;

  const Transposed* form_of(const Variable* variable) const {
    const auto found = variable != nullptr ? forms_.find(variable->id) : forms_.end();
    if (found == forms_.end() || rewriter_.producer(found->second.source) == nullptr)
      return nullptr;
    return &found->second;
  }

  bool is_channels_last() const {
    return layout_.size() >= 3 && layout_ == to_channels_first(layout_.size());
  }

  Variable* stored(Variable* variable) {
    const Transposed* form = form_of(variable);
    if (form != nullptr && form->permutation == layout_) return form->source;
    const ElementType type = variable->type.element;
    const Sizes* shape = analysis_.shape(variable);
    if (shape != nullptr && shape->size() < layout_.size()) {
      if (std::ranges::all_of(*shape, [](const Size& size) { return size.is(1); })) return variable;
      Variable* axes = rewriter_.integers(node_, axis_range(0, layout_.size() - shape->size()));
      variable =
          rewriter_.emit_value(rewriter_.make_node("Unsqueeze", node_, {variable, axes}), type);
    }
    return rewriter_.emit_value(rewriter_.transpose(node_, variable, inverse_of(layout_)), type);
  }

  // Emits the moved node, and the transposes that give the original's outputs.
  bool finish() {
    if (std::ranges::is_sorted(layout_)) {
      rewriter_.emit(std::move(moved_));
      return true;
    }
    for (Variable*& output : moved_.outputs) {
      if (output != nullptr) output = rewriter_.variable(node_, output->type.element);
    }
    const std::vector<Variable*> results = moved_.outputs;
    rewriter_.emit(std::move(moved_));
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i] == nullptr) continue;
      Variable* source = rewriter_.resolve(results[i]);
      Node restore = rewriter_.transpose(node_, source, layout_);
      restore.outputs = {node_.outputs[i]};
      rewriter_.emit(std::move(restore));
      const Variable* logical = rewriter_.resolve(node_.outputs[i]);
      if (logical != source) forms_.insert({logical->id, {source, layout_}});
    }
    return true;
  }

  bool window() {
    const Sizes* x = analysis_.input_shape(node_, 0);
    const Sizes* y = analysis_.shape(node_.outputs[0]);
    if (y == nullptr || y->size() < 3 || (x != nullptr && x->size() != y->size()) ||
        !map_.named(node_, y->size(), analysis_)) {
      return false;
    }
    layout_ = to_channels_first(y->size());
    moved_ = node_;
    moved_.inputs[0] = stored(node_.inputs[0]);
    moved_.attributes["channels_last"] = int64_t{1};
    return finish();
  }

  bool combination() {
    const Sizes* y = analysis_.shape(node_.outputs[0]);
    if (y == nullptr) return false;
    const auto leader = std::ranges::find_if(node_.inputs, [&](const Variable* input) {
      const Transposed* form = form_of(input);
      return form != nullptr && form->permutation.size() == y->size();
    });
    if (leader == node_.inputs.end()) return false;
    layout_ = form_of(*leader)->permutation;
    moved_ = node_;
    if (!move_axes()) return false;
    for (Variable*& input : moved_.inputs) {
      if (input != nullptr) input = stored(input);
    }
    return finish();
  }

  // Returns the logical axes that the node names.
  std::optional<Axes> move_axes() {
    std::optional<Axes> axes = map_.named(node_, layout_.size(), analysis_);
    if (axes) map_.rename(moved_, permuted(layout_, *axes));
    return axes;
  }

  // Finds the layout of the result. False if the move would change bits, or gain nothing.
  bool arrange_result(Axes axes) {
    switch (map_.kind) {
      case Kind::kImage: moved_.attributes["channels_last"] = int64_t{1}; return is_channels_last();
      case Kind::kRows: return layout_[axes[0]] == std::ssize(layout_) - 1;
      case Kind::kReduces:
        std::ranges::sort(axes);
        if (axes.empty() || axes.size() == layout_.size() ||
            !std::ranges::is_sorted(permuted(layout_, axes)))
          return false;
        if (!node_.flag("keepdims")) layout_ = without(layout_, axes);
        return true;
      case Kind::kDrops: layout_ = without(layout_, axes); return true;
      default: return true;
    }
  }

  bool measurement() {
    if (node_.is("Shape")) {
      Variable* sizes = rewriter_.emit_value(
          rewriter_.make_node("Shape", node_, {moved_.inputs[0]}), ElementType::kInt64);
      Variable* places =
          rewriter_.integers(node_, permuted(layout_, ReportedAxes(node_).of_rank(layout_.size())));
      moved_ = rewriter_.make_node("Gather", node_, {sizes, places});
      moved_.attributes["axis"] = int64_t{0};
    }
    rewriter_.emit_instead(std::move(moved_), node_);
    return true;
  }

  // One that only regroups the pixels, as before a vision transformer.
  bool reshape() {
    const Sizes* x = analysis_.input_shape(node_, 0);
    const Sizes* y = analysis_.shape(node_.outputs[0]);
    std::optional<std::vector<int64_t>> target = analysis_.list(node_, "shape", 1);
    if (!is_channels_last() || x == nullptr || y == nullptr || !target || y->size() < 3)
      return false;
    const Size channels = (*x)[1];
    if ((*y)[0] != (*x)[0] || (*y)[1] != channels || !channels.known() || channels.is(0) ||
        std::count(target->begin() + 2, target->end(), 0) > 0) {
      return false;
    }
    (*target)[0] = 0;
    (*target)[1] = channels.value;
    moved_ = rewriter_.reshape(node_, moved_.inputs[0],
                               permuted(Shape(*target), to_channels_last(y->size())));
    moved_.outputs = node_.outputs;
    layout_ = to_channels_first(y->size());
    return finish();
  }

  const Node& node_;
  Rewriter& rewriter_;
  Analysis& analysis_;
  StoredForms& forms_;
  const AxisMap& map_;
  Axes layout_;
  Node moved_;
};

}  // namespace

Rule channels_last() {
  return [forms = StoredForms()](const Node& node, Rewriter& rewriter) mutable {
    return !node.outputs.empty() && !node.flag("channels_last") &&
           Move(node, rewriter, forms).attempt();
  };
}

}  // namespace isonnx::optimizer
