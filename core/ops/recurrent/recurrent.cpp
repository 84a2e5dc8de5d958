// RNN, GRU, LSTM and DynamicQuantizeLSTM.
#include <span>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/recurrent/cell.h"
#include "ops/recurrent/gate_weights.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

enum class Direction : uint8_t { kForward, kReverse, kBidirectional };
enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kInitialHidden, kInitialMemory, kPeepholes };

struct Network {
  explicit Network(const Node& node)
      : kind(cell_kind_of(node)),
        direction(choice<Direction>(node, "direction", {"forward", "reverse", "bidirectional"})),
        directions(direction == Direction::kBidirectional ? 2 : 1),
        is_batch_first(node.flag("layout")),
        hidden_size(node.attribute_or<int64_t>("hidden_size", -1)),
        input_weights(node, kW),
        hidden_weights(node, kR),
        cells(make_cells(node, directions)),
        add(make_program<2>(node.input_type(kX), [](Expression a, Expression b) { return a + b; })),
        select(make_program<3>(
            node.input_type(kX),
            [](Expression mask, Expression yes, Expression no) { return mask.select(yes, no); })) {}

  CellKind kind;
  Direction direction;
  int64_t directions;
  bool is_batch_first;
  int64_t hidden_size;
  GateWeights input_weights;
  GateWeights hidden_weights;
  std::vector<Cell> cells;
  Program add;
  Program select;
};

class NetworkRun {
 public:
  NetworkRun(const Network& network, Context& context)
      : network_(network), context_(context), x_(context.input(kX)) {
    expect_rank(x_.shape(), 3, "X");
    steps_ = x_.shape()[network.is_batch_first ? 1 : 0];
    batch_ = x_.shape()[network.is_batch_first ? 0 : 1];
    size_ = network.hidden_size >= 0 ? network.hidden_size : network.hidden_weights.depth(context);
    columns_ = checked_multiply(gate_count(network.kind), size_);
    check_shapes();
  }

  void run() {
    const int64_t directions = network_.directions;
    if (context_.has_output(0) && network_.is_batch_first) {
      y_ = View(context_.output(0, {batch_, steps_, directions, size_})).swapped(0, 2);
    } else if (context_.has_output(0)) {
      y_ = View(context_.output(0, {steps_, directions, batch_, size_})).swapped(0, 1);
    }
    View finals[2];
    for (size_t i = 0; i < 2; ++i) {
      if (context_.has_output(i + 1))
        finals[i] = by_direction(context_.output(i + 1, state_shape()));
    }
    if (batch_ == 0 || size_ == 0) return;

    mark_live_rows();
    NetworkRun runs[] = {*this, *this};
    for (int64_t i = 0; i < directions; ++i) runs[i].prepare(i);
    const auto run_one = [&](int64_t i, int /*worker*/, Kernels& kernels) {
      runs[i].run_direction(kernels, finals);
    };
    // The others take scratch memory in each step.
    if (!is_ragged_ && !network_.input_weights.is_quantized()) {
      const double step_cost = 0.02 * static_cast<double>(batch_ * columns_ * size_);
      return context_.kernels().side_by_side(directions, step_cost, run_one);
    }
    for (int64_t i = 0; i < directions; ++i) run_one(i, 0, context_.kernels());
  }

 private:
  Shape state_shape() const {
    return network_.is_batch_first ? Shape{batch_, network_.directions, size_}
                                   : Shape{network_.directions, batch_, size_};
  }
  View by_direction(const View& states) const {
    return network_.is_batch_first ? states.swapped(0, 1) : states;
  }

  void check_shapes() const {
    const int64_t directions = network_.directions;
    network_.input_weights.expect_sizes(context_, directions, columns_, x_.shape()[2]);
    network_.hidden_weights.expect_sizes(context_, directions, columns_, size_);
    const auto expect = [&](Input input, const Shape& shape, const char* name) {
      if (context_.has_input(input)) expect_shape(context_.input_shape(input), shape, name);
    };
    expect(kBias, {directions, checked_multiply(2, columns_)}, "B");
    expect(kLengths, {batch_}, "sequence_lens");
    expect(kInitialHidden, state_shape(), "initial_h");
    expect(kInitialMemory, state_shape(), "initial_c");
    expect(kPeepholes, {directions, checked_multiply(3, size_)}, "P");
  }

  void mark_live_rows() {
    if (!context_.has_input(kLengths)) return;
    const std::span lengths = context_.host_input(kLengths).values<int32_t>();
    for (const int32_t length : lengths) {
      if (length < 0 || length > steps_) {
        fail(ErrorCode::kInvalidArgument, "sequence_lens has ", length, ", but X has ", steps_,
             " steps");
      }
      is_ragged_ = is_ragged_ || length < steps_;
    }
    if (!is_ragged_) return;
    Tensor live = context_.host_scratch(ElementType::kBool, {steps_, batch_, 1});
    for (int64_t i = 0; i < live.size(); ++i)
      live.data<bool>()[i] = i / batch_ < lengths[i % batch_];
    live_ = context_.for_kernels(live);
    zero_ = context_.scratch(x_.type(), {});
    fill(context_.kernels(), zero_, 0);
  }

  Tensor initial_state(Input input) const {
    if (context_.has_input(input)) {
      return copied(context_, by_direction(context_.input(input)).at(0, direction_), x_.type());
    }
    Tensor state = context_.scratch(x_.type(), {batch_, size_});
    fill(context_.kernels(), state, 0);
    return state;
  }

  const void* bias(int64_t first) const {
    if (!context_.has_input(kBias)) return nullptr;
    return View(context_.input(kBias)).at(0, direction_).at(0, first).data;
  }

  // Takes from the context all that the direction needs, so that another thread can run it.
  void prepare(int64_t direction) {
    direction_ = direction;
    projected_ = context_.scratch(x_.type(), {steps_ * batch_, columns_});
    products_ = context_.scratch(x_.type(), {batch_, columns_});
    hidden_ = initial_state(kInitialHidden);
    if (network_.kind == CellKind::kLstm) memory_ = initial_state(kInitialMemory);
    for (const Input input : {kW, kR, kBias, kPeepholes}) {
      if (context_.has_input(input)) context_.input(input);
    }
  }

  void run_direction(Kernels& kernels, const View (&finals)[2]) {
    kernels_ = &kernels;
    if (steps_ > 0) run_steps();
    for (size_t i = 0; i < 2; ++i) {
      // As in ONNX Runtime, a sequence of length 0 ends in a state of zeros.
      if (context_.has_output(i + 1))
        write(0, i == 0 ? hidden_ : memory_, finals[i].at(0, direction_));
    }
  }

  void run_steps() {
    network_.input_weights.project(context_, *kernels_, direction_, 0,
                                   View(x_, {steps_ * batch_, x_.shape()[2]}), bias(0), projected_);
    const View by_step = network_.is_batch_first
                             ? View(projected_, {batch_, steps_, columns_}).swapped(0, 1)
                             : View(projected_, {steps_, batch_, columns_});
    const bool is_reversed = network_.direction == Direction::kReverse || direction_ == 1;
    for (int64_t i = 0; i < steps_; ++i) {
      step_ = is_reversed ? steps_ - 1 - i : i;
      advance(by_step.at(0, step_));
      if (context_.has_output(0)) write(step_, hidden_, y_.at(0, direction_).at(0, step_));
    }
  }

  View gate(const View& gates, int64_t index) const { return gates.range(1, index * size_, size_); }

  void advance(const View& x) {
    const Cell& cell = network_.cells[direction_];
    if (network_.kind == CellKind::kGru) return advance_resetting_first(cell, x);
    const View r = products_;
    network_.hidden_weights.project(context_, *kernels_, direction_, 0, hidden_, bias(columns_), r);
    if (network_.kind == CellKind::kSimple) return update(hidden_, cell.hidden, {x, r});
    if (network_.kind == CellKind::kGruLinearBeforeReset) {
      return update(
          hidden_, cell.hidden,
          {gate(x, 0), gate(r, 0), gate(x, 2), gate(r, 2), hidden_, gate(x, 1), gate(r, 1)});
    }
    compute(*kernels_, network_.add, {x, r}, r);
    // Without peepholes, any view will do in their place.
    const View p = context_.has_input(kPeepholes)
                       ? View(context_.input(kPeepholes)).range(0, direction_, 1)
                       : r;
    update(memory_, cell.inner,
           {gate(r, 0), gate(r, 2), gate(r, 3), memory_, gate(p, 0), gate(p, 2)});
    update(hidden_, cell.hidden, {gate(r, 1), memory_, gate(p, 1)});
  }

  void advance_resetting_first(const Cell& cell, const View& x) {
    const View r(products_, {3, batch_, size_});
    const auto product = [&](int64_t index, const View& state) {
      network_.hidden_weights.project(context_, *kernels_, direction_, index, state,
                                      bias(columns_ + index * size_), r.at(0, index));
      return r.at(0, index);
    };
    const View reset = product(1, hidden_);
    compute(*kernels_, cell.inner, {gate(x, 1), reset, hidden_}, reset);
    update(hidden_, cell.hidden,
           {gate(x, 0), product(0, hidden_), gate(x, 2), product(2, reset), hidden_});
  }

  // Rows whose sequences do not reach this step keep their state.
  void update(const Tensor& state, const Program& program, std::initializer_list<View> inputs) {
    if (!is_ragged_) return compute(*kernels_, program, inputs, state);
    const Tensor next = context_.scratch(state.type(), state.shape());
    compute(*kernels_, program, inputs, next);
    compute(*kernels_, network_.select, {View(live_).at(0, step_), next, state}, state);
  }

  // With zeros for the rows whose sequences do not reach `step`.
  void write(int64_t step, const Tensor& state, const View& target) {
    if (!is_ragged_) return copy(*kernels_, state, target);
    const Tensor shown = context_.scratch(state.type(), state.shape());
    compute(*kernels_, network_.select, {View(live_).at(0, step), state, zero_}, shown);
    copy(*kernels_, shown, target);
  }

  const Network& network_;
  Context& context_;
  const Tensor& x_;
  int64_t steps_;
  int64_t batch_;
  int64_t size_;
  int64_t columns_;
  View y_;  // [directions, steps, batch, size]

  bool is_ragged_ = false;
  Tensor live_;  // [steps, batch, 1]
  Tensor zero_;

  Kernels* kernels_ = nullptr;
  int64_t direction_ = 0;
  int64_t step_ = 0;
  Tensor projected_;
  Tensor products_;
  Tensor hidden_;
  Tensor memory_;
};

Operator make_recurrent(const Node& node) {
  return [network = Network(node)](Context& context) { NetworkRun(network, context).run(); };
}

MaybeSizes recurrent_shapes(Inference& at) {
  const Sizes x = at.shape(kX, 3);
  const auto stated = at.node.attribute_or<int64_t>("hidden_size", -1);
  const Size size =
      stated >= 0 ? Size{stated} : at.size(kR, is_integer(at.node.input_type(kR)) ? 1 : 2);
  const Size directions{at.node.attribute<std::string>("direction") == "bidirectional" ? 2 : 1};
  const bool is_batch_first = at.node.flag("layout");
  for (const size_t state : {1, 2}) {
    at.set_shape(state,
                 is_batch_first ? Sizes{x[0], directions, size} : Sizes{directions, x[1], size});
  }
  return is_batch_first ? Sizes{x[0], x[1], directions, size} : Sizes{x[0], directions, x[1], size};
}

constexpr OperatorDef recurrent(std::string_view name) {
  return {.name = name,
          .shape = recurrent_shapes,
          .traits = kPortable | kWidensHalves,
          .pack = GateWeights::pack,
          .make = make_recurrent};
}

constexpr VendorSchema kQuantizedLstm{
    .inputs =
        "X:float W:Q R:Q B:float? sequence_lens:int32? initial_h:float? initial_c:float? P:float? "
        "W_scale:float W_zero_point:Q R_scale:float R_zero_point:Q",
    .outputs = "Y:float? Y_h:float? Y_c:float?",
    .attributes =
        "direction:string=forward hidden_size:int? input_forget:int=0 clip:float? "
        "activations:strings? activation_alpha:floats? activation_beta:floats?",
    .types = "Q=uint8,int8",
};

constexpr OperatorDef kOperators[] = {
    recurrent("GRU"),
    recurrent("LSTM"),
    recurrent("RNN"),
    {.name = "DynamicQuantizeLSTM",
     .domain = kMicrosoftDomain,
     .schema = &kQuantizedLstm,
     .shape = recurrent_shapes,
     .traits = kPortable,
     .mixes_rows = always,
     .pack = GateWeights::pack,
     .make = make_recurrent},
};

}  // namespace

OperatorTable recurrent_operators() { return kOperators; }

}  // namespace isonnx
