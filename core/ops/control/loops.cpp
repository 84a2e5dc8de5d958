// Loop and Scan. The importer has matched the bodies' inputs and outputs with the node's.
#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Shape with_first_axis(int64_t length, Shape shape) {
  shape.insert(0, length);
  return shape;
}

// Item `index` along the first axis.
Tensor item_of(const Tensor& tensor, int64_t index) {
  const Shape shape = tensor.shape().slice(1, tensor.rank());
  return tensor.part(index * element_count(shape), shape);
}

// The values of one scan output. They are copied as they come, since a tensor of its own would cost
// a small one many times its size.
class Pile {
 public:
  void add(Context& context, const Tensor& item) {
    if (chunks_.empty()) item_shape_ = item.shape();
    expect_shape(item.shape(), item_shape_, "a scan output");
    if (free_ == 0) {
      // Strings are paid for when the node that made their tensor is done.
      free_ = item.type() == ElementType::kString ? 1 : 1 + size_ / 4;
      chunks_.push_back(context.scratch(item.type(), with_first_axis(free_, item_shape_)));
    }
    Tensor target = item_of(chunks_.back(), chunks_.back().shape()[0] - free_);
    if (item.byte_size() < kSmallItemBytes) {
      copy_elements(item, 0, target, 0, item.size());
    } else {
      copy_into(context.kernels(), item, target);
    }
    --free_;
    ++size_;
  }

  // With a new first axis. The shape is an item's, in case there is none.
  Tensor stack(Context& context, ElementType type, const Shape& declared, bool reversed) && {
    const Shape shape = with_first_axis(size_, size_ > 0 ? item_shape_ : declared);
    Tensor stacked = context.scratch(type, shape);
    const int64_t width = size_ > 0 ? element_count(item_shape_) : 0;
    int64_t first = 0;
    for (Tensor& chunk : chunks_) {
      const int64_t count = std::min(chunk.shape()[0], size_ - first);
      const Region target = reversed ? Region{(size_ - 1 - first) * width, {-width, 1}}
                                     : Region{first * width, {width, 1}};
      copy_region(context.kernels(), {count, width}, std::exchange(chunk, {}), {0, {width, 1}},
                  stacked, target);
      first += count;
    }
    return stacked;
  }

 private:
  static constexpr size_t kSmallItemBytes = 64 << 10;

  Table<Tensor> chunks_;
  Shape item_shape_;
  int64_t size_ = 0;
  int64_t free_ = 0;  // In the last chunk.
};

// Runs a body again and again. Its first outputs are its next first inputs, and the others pile up.
class Iteration {
 public:
  // The states are the body's inputs from `first_state` on.
  Iteration(Context& context, const Graph& body, size_t first_state, size_t states)
      : context_(context),
        body_(body),
        first_state_(first_state),
        states_(states),
        inputs_(body.inputs.size()),
        outputs_(body.outputs.size()),
        piles_(body.outputs.size() - states) {}

  Value& input(size_t index) { return inputs_[index]; }
  Value& state(size_t index) { return inputs_[first_state_ + index]; }
  size_t pile_count() const { return piles_.size(); }

  void step() {
    context_.run_graph(body_, inputs_, outputs_);
    for (size_t i = 0; i < states_; ++i) state(i) = std::exchange(outputs_[i], {});
    for (size_t i = 0; i < piles_.size(); ++i) {
      piles_[i].add(context_, std::exchange(outputs_[states_ + i], {}).tensor());
    }
  }

  // One pile as a tensor with a new first axis.
  Tensor stack(size_t index, bool reversed) {
    const size_t output = states_ + index;
    return std::exchange(piles_[index], {})
        .stack(context_, body_.outputs[output]->type.element,
               body_.declared_output_shapes[output].value_or(Shape()), reversed);
  }

 private:
  Context& context_;
  const Graph& body_;
  size_t first_state_;
  size_t states_;
  std::vector<Value> inputs_;
  std::vector<Value> outputs_;
  std::vector<Pile> piles_;
};

template <typename T>
Tensor scalar(Context& context, T value) {
  Tensor tensor = context.host_scratch(element_type_of<T>(), {});
  *tensor.data<T>() = value;
  return tensor;
}

// A body takes its iteration number and its first condition as a scalar or as a vector.
Tensor as_declared(const Tensor& single, const Graph& body, size_t input) {
  const std::optional<Shape>& declared = body.declared_input_shapes[input];
  if (!declared || single.size() != 1) return single;
  return single.reshaped(declared->empty() ? Shape() : Shape{1});
}

Operator make_loop(const Node& node) {
  return [body = node.subgraph("body")](Context& context) {
    const size_t carried = body->inputs.size() - 2;
    const int64_t trips =
        context.has_input(0) ? scalar_integer(context.host_input(0), "the trip count") : INT64_MAX;

    Iteration loop(context, *body, 1, 1 + carried);
    loop.state(0) = as_declared(
        context.has_input(1) ? context.take_input(1).tensor() : scalar(context, true), *body, 1);
    for (size_t i = 1; i <= carried; ++i) loop.state(i) = context.take_input(1 + i);
    for (int64_t trip = 0; trip < trips; ++trip) {
      if (scalar_integer(loop.state(0).tensor(), "the condition") == 0) break;
      loop.input(0) = as_declared(scalar(context, trip), *body, 0);
      loop.step();
    }
    for (size_t i = 0; i < carried; ++i) context.set_output(i, std::move(loop.state(1 + i)));
    for (size_t i = 0; i < loop.pile_count(); ++i) {
      context.set_output(carried + i, loop.stack(i, false));
    }
  };
}

// An attribute with an item for each scan input or output, which are 0 if it is left out.
std::vector<int64_t> list_or_zeros(const Node& node, std::string_view attribute, size_t count) {
  auto list = node.attribute_or(attribute, std::vector<int64_t>(count, 0));
  if (list.size() != count) {
    fail(ErrorCode::kInvalidModel, "attribute '", attribute, "' must have ", count, " items, not ",
         list.size());
  }
  return list;
}

Tensor with_axis_moved(Context& context, const Tensor& tensor, int64_t from, int64_t to) {
  const size_t source = normalize_axis(from, tensor.rank());
  Axes permutation;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (axis != source) permutation.push_back(static_cast<int64_t>(axis));
  }
  permutation.insert(normalize_axis(to, tensor.rank()), static_cast<int64_t>(source));
  return transposed(context, tensor, permutation);
}

struct Scan {
  const Graph* body;
  size_t states;
  std::vector<int64_t> input_directions;

  Scan(const Node& node, std::string_view directions)
      : body(node.subgraph("body")),
        states(body->inputs.size() - node.attribute<int64_t>("num_scan_inputs")),
        input_directions(list_or_zeros(node, directions, body->inputs.size() - states)) {}

  size_t input_count() const { return input_directions.size(); }
  size_t pile_count() const { return body->outputs.size() - states; }

  // Over the first `length` items of each input.
  void run(Iteration& iteration, const std::vector<Tensor>& inputs, int64_t length) const {
    for (int64_t step = 0; step < length; ++step) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const int64_t index = input_directions[i] != 0 ? length - 1 - step : step;
        iteration.input(states + i) = item_of(inputs[i], index);
      }
      iteration.step();
    }
  }
};

// Opset 8 scans each item of a batch on its own, and pads the shorter sequences with zeros.
Operator make_batched_scan(const Node& node) {
  return [scan = Scan(node, "directions")](Context& context) {
    const Shape& first = context.input_shape(1 + scan.states);
    expect_least_rank(first, 2, "a scan input");
    const Shape leading = first.slice(0, 2);
    for (size_t i = 1; i < context.input_count(); ++i) {
      const size_t axes = i <= scan.states ? 1 : 2;
      expect_least_rank(context.input_shape(i), axes, "an input");
      expect_shape(context.input_shape(i).slice(0, axes), leading.slice(0, axes), "the first axes");
    }
    if (context.has_input(0)) expect_shape(context.input_shape(0), {leading[0]}, "sequence_lens");

    std::vector<Table<Tensor>> results(context.output_count());
    for (int64_t item = 0; item < leading[0]; ++item) {
      check_abort();
      const int64_t length = context.has_input(0) ? integer_at(context.input(0), item) : leading[1];
      if (length < 0 || length > leading[1]) {
        fail(ErrorCode::kInvalidArgument, "the length ", length, " is not in [0,", leading[1], "]");
      }
      Iteration iteration(context, *scan.body, 0, scan.states);
      std::vector<Tensor> inputs;
      for (size_t i = 1; i < context.input_count(); ++i) {
        if (i <= scan.states) {
          iteration.state(i - 1) = item_of(context.input(i), item);
        } else {
          inputs.push_back(item_of(context.input(i), item));
        }
      }
      scan.run(iteration, inputs, length);
      for (size_t i = 0; i < results.size(); ++i) {
        results[i].push_back(i < scan.states ? iteration.state(i).tensor()
                                             : iteration.stack(i - scan.states, false));
      }
    }

    for (size_t i = 0; i < results.size(); ++i) {
      const bool is_state = i < scan.states;
      const auto largest = std::ranges::max_element(results[i], {}, &Tensor::size);
      const Shape declared = scan.body->declared_output_shapes[i].value_or(Shape());
      Shape shape = is_state ? declared : with_first_axis(0, declared);
      if (largest != results[i].end()) shape = largest->shape();
      if (!is_state) shape[0] = leading[1];
      Tensor output(scan.body->outputs[i]->type.element, with_first_axis(leading[0], shape));
      for (int64_t item = 0; item < leading[0]; ++item) {
        const Tensor& result = results[i][item];
        if (!is_state && result.shape()[0] == 0) continue;
        Shape expected = shape;
        if (!is_state) expected[0] = result.shape()[0];
        expect_shape(result.shape(), expected, "an output of the body");
        Tensor target = item_of(output, item).part(0, expected);
        copy_into(context.kernels(), result, target);
      }
      context.set_output(i, std::move(output));
    }
  };
}

Operator make_scan(const Node& node) {
  if (node.version < 9) return make_batched_scan(node);
  const Scan scan(node, "scan_input_directions");
  return [scan, input_axes = list_or_zeros(node, "scan_input_axes", scan.input_count()),
          output_axes = list_or_zeros(node, "scan_output_axes", scan.pile_count()),
          output_directions =
              list_or_zeros(node, "scan_output_directions", scan.pile_count())](Context& context) {
    Iteration iteration(context, *scan.body, 0, scan.states);
    for (size_t i = 0; i < scan.states; ++i) iteration.state(i) = context.take_input(i);
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < scan.input_count(); ++i) {
      inputs.push_back(with_axis_moved(context, context.input(scan.states + i), input_axes[i], 0));
      if (inputs[i].shape()[0] != inputs[0].shape()[0]) {
        fail(ErrorCode::kShapeMismatch, "the scan inputs have the lengths ", inputs[0].shape()[0],
             " and ", inputs[i].shape()[0]);
      }
    }
    scan.run(iteration, inputs, inputs[0].shape()[0]);
    for (size_t i = 0; i < scan.states; ++i) context.set_output(i, std::move(iteration.state(i)));
    for (size_t i = 0; i < scan.pile_count(); ++i) {
      const Tensor stacked = iteration.stack(i, output_directions[i] != 0);
      context.set_output(scan.states + i, with_axis_moved(context, stacked, 0, output_axes[i]));
    }
  };
}

constexpr OperatorDef kOperators[] = {
    {.name = "Loop", .traits = kNoArithmetic | kSizedByValues, .make = make_loop},
    {.name = "Scan", .traits = kNoArithmetic | kSizedByValues, .make = make_scan},
};

}  // namespace

OperatorTable loop_operators() { return kOperators; }

}  // namespace isonnx
