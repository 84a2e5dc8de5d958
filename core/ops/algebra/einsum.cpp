// Einsum, as matrix products of the operands from left to right.
#include <algorithm>
#include <array>
#include <bitset>
#include <string>

#include "ops/algebra/equation.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/tensor_work.h"
#include "ops/view.h"

namespace isonnx {
namespace {

using LabelSet = std::bitset<kLabelCount>;

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const int64_t label : labels) set[label] = true;
  return set;
}

Labels filtered(const Labels& labels, const LabelSet& kept) {
  Labels result;
  for (const int64_t label : labels) {
    if (kept[label]) result.push_back(label);
  }
  return result;
}

Labels joined(Labels first, const Labels& second, const Labels& third) {
  first.append(second);
  first.append(third);
  return first;
}

// Its labels differ from each other, and none of its axes has size 1.
struct Factor {
  Tensor tensor;
  Labels labels;
  Strides strides;
};

class Contraction {
 public:
  Contraction(Context& context, const Equation& equation, const Program& product)
      : context_(context), equation_(equation), product_(product) {
    sizes_.fill(1);
    last_input_.fill(0);
    size_t ellipsis_rank = 0;
    for (size_t input = 0; input < context.input_count(); ++input) {
      const Shape& shape = context.input_shape(input);
      const Labels labels = equation.input_labels(input, shape);
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto label = static_cast<size_t>(labels[axis]);
        if (label < kMaxRank) ellipsis_rank = std::max(ellipsis_rank, kMaxRank - label);
        const size_t twin = std::ranges::find(labels, labels[axis]) - labels.begin();
        if (shape[axis] != shape[twin] ||
            (shape[axis] != 1 && sizes_[label] != 1 && sizes_[label] != shape[axis])) {
          fail(ErrorCode::kShapeMismatch, "axis ", axis, " of input ", input, ", of shape ", shape,
               ", does not fit an earlier axis with its label");
        }
        if (shape[axis] == 1) continue;
        sizes_[label] = shape[axis];
        last_input_[label] = input;
      }
    }
    output_ = equation.output_labels(ellipsis_rank);
  }

  void run() {
    const Tensor& y = context_.output(0, shape_of(output_));
    if (y.size() == 0) return;
    Factor result = input(0);
    for (size_t next = 1; next < context_.input_count(); ++next) {
      const LabelSet needed = needed_after(next);
      const Factor a = summed(result, needed_after(next - 1));
      result = contracted(a, summed(input(next), needed | set_of(a.labels)), needed);
    }
    result = summed(result, set_of(output_));
    assign(context_, arranged(result, output_), y);
  }

 private:
  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int64_t label : labels) shape.push_back(sizes_[label]);
    return shape;
  }

  LabelSet needed_after(size_t input) const {
    LabelSet needed = set_of(output_);
    for (size_t label = 0; label < kLabelCount; ++label) {
      if (last_input_[label] > input) needed[label] = true;
    }
    return needed;
  }

  // A repeated label walks a diagonal.
  Factor input(size_t index) const {
    Factor factor{converted(context_, context_.input(index), product_type())};
    const Shape& shape = factor.tensor.shape();
    const Labels labels = equation_.input_labels(index, shape);
    const Strides strides = dense_strides(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      const size_t place = std::ranges::find(factor.labels, labels[axis]) - factor.labels.begin();
      if (place == factor.labels.size()) {
        factor.labels.push_back(labels[axis]);
        factor.strides.push_back(0);
      }
      factor.strides[place] += strides[axis];
    }
    return factor;
  }

  // Sums that wrap in 32 bits have the right low bits for narrower types too.
  ElementType product_type() const {
    const ElementType type = context_.input(0).type();
    return size_of(type) < 4 ? ElementType::kInt32 : type;
  }

  // Repeats the elements along the labels that the factor lacks.
  View arranged(const Factor& factor, const Labels& order) const {
    View view(factor.tensor, shape_of(order));
    for (size_t axis = 0; axis < order.size(); ++axis) {
      const size_t place = std::ranges::find(factor.labels, order[axis]) - factor.labels.begin();
      view.strides[axis] = place < factor.labels.size() ? factor.strides[place] : 0;
    }
    return view;
  }

  // [batch..., rows, columns]. If strides cannot express that, `storage` receives a copy.
  View matrices(const Factor& factor, const Labels& batch, const Labels& rows,
                const Labels& columns, Tensor& storage) const {
    View view = arranged(factor, batch);
    for (const Labels* group : {&rows, &columns}) {
      View merged = arranged(factor, *group);
      Strides* const lists[] = {&merged.strides};
      merge_axes(merged.shape, lists);
      view.shape.push_back(element_count(merged.shape));
      view.strides.push_back(merged.strides[0]);
      if (merged.shape.size() > 1 && storage.type() == ElementType::kUndefined) {
        storage = copied(context_, arranged(factor, joined(batch, rows, columns)), view.type);
      }
    }
    return storage.type() == ElementType::kUndefined ? view : View(storage, view.shape);
  }

  // Sums over the labels that are not needed, which both factors have.
  Factor contracted(const Factor& a, const Factor& b, const LabelSet& needed) const {
    const Labels batch = filtered(a.labels, set_of(b.labels) & needed);
    const Labels depth = filtered(a.labels, ~needed);
    const Labels rows = filtered(a.labels, ~set_of(b.labels));
    const Labels columns = filtered(b.labels, ~set_of(a.labels));
    const Labels labels = joined(batch, rows, columns);
    const Shape shape = shape_of(labels);
    const Factor result{context_.scratch(product_type(), shape), labels, dense_strides(shape)};
    if (result.tensor.size() == 0) return result;
    if (depth.empty()) {
      compute(context_.kernels(), product_, {arranged(a, labels), arranged(b, labels)},
              result.tensor);
      return result;
    }
    Tensor storage[2];
    const View left = matrices(a, batch, rows, depth, storage[0]);
    multiply(context_.kernels(), left, matrices(b, batch, depth, columns, storage[1]),
             result.tensor);
    return result;
  }

  // A product with ones removes the labels that are not kept.
  Factor summed(const Factor& factor, const LabelSet& kept) const {
    const Labels dropped = filtered(factor.labels, ~kept);
    if (dropped.empty()) return factor;
    Factor ones{context_.scratch(product_type(), {}), dropped, Strides(dropped.size(), 0)};
    fill(context_.kernels(), ones.tensor, 1);
    return contracted(ones, factor, kept);
  }

  Context& context_;
  const Equation& equation_;
  const Program& product_;
  std::array<int64_t, kLabelCount> sizes_;
  std::array<size_t, kLabelCount> last_input_;
  Labels output_;
};

Operator make_einsum(const Node& node) {
  const ElementType type = compute_type_of(node.input_type(0));
  // A chain of one link.
  const Program product =
      make_program<2>(type, [](Expression a, Expression b) { return a * b + 0.0; });
  return
      [product, equation = Equation(node.attribute<std::string>("equation"), node.inputs.size())](
          Context& context) { Contraction(context, equation, product).run(); };
}

// The sizes of one label broadcast.
MaybeSizes einsum_shape(Inference& at) {
  const Equation equation(at.node.attribute<std::string>("equation"), at.node.inputs.size());
  Sizes sizes(kLabelCount, Size{1});
  size_t ellipsis_rank = 0;
  for (size_t input = 0; input < at.node.inputs.size(); ++input) {
    const Sizes* shape = at.shape(input);
    if (shape == nullptr) return std::nullopt;
    const Labels labels = equation.input_labels(input, Shape(shape->size(), 1));
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      const auto label = static_cast<size_t>(labels[axis]);
      if (label < kMaxRank) ellipsis_rank = std::max(ellipsis_rank, kMaxRank - label);
      sizes[label] = at.broadcast({sizes[label]}, {(*shape)[axis]})[0];
    }
  }
  return rearranged(sizes, equation.output_labels(ellipsis_rank));
}

constexpr OperatorDef kOperators[] = {
    {.name = "Einsum",
     .shape = einsum_shape,
     .traits = kPortable | kWidensHalves,
     .make = make_einsum},
};

}  // namespace

OperatorTable einsum_operators() { return kOperators; }

}  // namespace isonnx
