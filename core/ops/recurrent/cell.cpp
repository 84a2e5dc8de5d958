#include "ops/recurrent/cell.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "base/fail.h"
#include "ops/elementwise/expression.h"

namespace isonnx {
namespace {

using enum Opcode;

struct Activation {
  std::string_view name;
  int parameters;  // How many of alpha and beta it takes.
  float alpha;
  float beta;
  Expression (*emit)(Expression x, double alpha, double beta);

  Expression operator()(Expression x) const { return emit(x, alpha, beta); }
};

// clang-format off
constexpr Activation kActivations[] = {
    {"relu", 0, 0, 0, [](Expression x, double, double) { return x.apply(kMax, 0.0); }},
    {"tanh", 0, 0, 0, [](Expression x, double, double) { return x.apply(kTanh); }},
    {"sigmoid", 0, 0, 0, [](Expression x, double, double) { return x.apply(kSigmoid); }},
    {"softplus", 0, 0, 0, [](Expression x, double, double) { return x.apply(kSoftplus); }},
    {"softsign", 0, 0, 0, [](Expression x, double, double) { return x / (x.apply(kAbs) + 1.0); }},
    {"affine", 2, 1, 0, [](Expression x, double a, double b) { return x * a + b; }},
    {"scaledtanh", 2, 1, 1,
     [](Expression x, double a, double b) { return (x * b).apply(kTanh) * a; }},
    {"hardsigmoid", 2, 0.2f, 0.5f,
     [](Expression x, double a, double b) { return (x * a + b).apply(kMax, 0.0).apply(kMin, 1.0); }},
    {"leakyrelu", 1, 0.01f, 0,
     [](Expression x, double a, double) { return (x < 0.0).select(x * a, x); }},
    {"elu", 1, 1, 0,
     [](Expression x, double a, double) { return (x < 0.0).select(x.apply(kExpm1) * a, x); }},
    {"thresholdedrelu", 1, 1, 0,
     [](Expression x, double a, double) { return (x.constant(a) < x).select(x, x.constant(0)); }},
};
// clang-format on

Activation activation_named(const std::string& name) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  for (const Activation& activation : kActivations) {
    if (std::ranges::equal(name, activation.name, {}, lower)) return activation;
  }
  fail(ErrorCode::kInvalidModel, "there is no activation '", name, "'");
}

// The lists of alphas and betas have values only for the activations that take them.
std::vector<Activation> activations_of(const Node& node, size_t each, size_t directions) {
  std::vector<std::string> names = node.attribute_or("activations", std::vector<std::string>());
  if (names.empty()) {
    for (size_t i = 0; i < each * directions; ++i) {
      names.emplace_back(each > 1 && i % each == 0 ? "Sigmoid" : "Tanh");
    }
  }
  // RNN's default has two names whatever the direction.
  if (names.size() != each * directions && names.size() != each * 2) {
    fail(ErrorCode::kInvalidModel, "expected ", each * directions, " activations, not ",
         names.size());
  }
  const auto alphas = node.attribute_or("activation_alpha", std::vector<float>());
  const auto betas = node.attribute_or("activation_beta", std::vector<float>());
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    Activation& activation = activations.emplace_back(activation_named(name));
    if (activation.parameters >= 1 && alpha != alphas.end()) activation.alpha = *alpha++;
    if (activation.parameters >= 2 && beta != betas.end()) activation.beta = *beta++;
  }
  return activations;
}

class CellWriter {
 public:
  CellWriter(const Node& node, const Activation* activations)
      : node_(node), activations_(activations), builder_(node.input_type(0)) {}

  Program finish(Expression result) const { return builder_.finish(result.term()); }

  Expression simple_hidden() { return gate(0, input(0) + input(1)); }

  Expression gru_reset() { return gate(0, input(0) + input(1)) * input(2); }

  Expression gru_hidden(bool resets_product) {
    const Expression past = resets_product ? gate(0, input(5) + input(6)) * input(3) : input(3);
    const Expression candidate = gate(1, input(2) + past);
    const Expression update = gate(0, input(0) + input(1));
    const Expression fresh = (update.constant(1) - update) * candidate;
    return fresh + update * input(4);
  }

  Expression lstm_memory() {
    const Expression admit = peeping_gate(0, 3, 4);
    const Expression fresh = admit * gate(1, input(2));
    const Expression keep =
        node_.flag("input_forget") ? admit.constant(1) - admit : peeping_gate(1, 3, 5);
    return keep * input(3) + fresh;
  }

  Expression lstm_hidden() {
    const Expression show = peeping_gate(0, 1, 2);
    return show * activations_[2](input(1));
  }

 private:
  Expression input(size_t index) { return {builder_, ProgramBuilder::input(index)}; }

  Expression gate(size_t activation, Expression sum) const {
    if (const auto* clip = node_.find_attribute<float>("clip")) {
      if (!(*clip > 0)) fail(ErrorCode::kInvalidModel, "clip must be positive, not ", *clip);
      sum = sum.apply(kMax, -*clip).apply(kMin, *clip);
    }
    return activations_[activation](sum);
  }

  Expression peeping_gate(size_t sum, size_t memory, size_t peephole) {
    return gate(0, node_.has_input(7) ? input(sum) + input(peephole) * input(memory) : input(sum));
  }

  const Node& node_;
  const Activation* activations_;
  ProgramBuilder builder_;
};

Cell make_cell(const Node& node, const Activation* activations) {
  CellWriter inner(node, activations);
  CellWriter hidden(node, activations);
  switch (cell_kind_of(node)) {
    case CellKind::kSimple: return {{}, hidden.finish(hidden.simple_hidden())};
    case CellKind::kGru:
      return {inner.finish(inner.gru_reset()), hidden.finish(hidden.gru_hidden(false))};
    case CellKind::kGruLinearBeforeReset: return {{}, hidden.finish(hidden.gru_hidden(true))};
    default: return {inner.finish(inner.lstm_memory()), hidden.finish(hidden.lstm_hidden())};
  }
}

}  // namespace

CellKind cell_kind_of(const Node& node) {
  if (node.is("RNN")) return CellKind::kSimple;
  if (!node.is("GRU")) return CellKind::kLstm;
  return node.flag("linear_before_reset") ? CellKind::kGruLinearBeforeReset : CellKind::kGru;
}

int64_t gate_count(CellKind kind) {
  if (kind == CellKind::kSimple) return 1;
  return kind == CellKind::kLstm ? 4 : 3;
}

std::vector<Cell> make_cells(const Node& node, int64_t directions) {
  const auto each = static_cast<size_t>(std::max<int64_t>(gate_count(cell_kind_of(node)) - 1, 1));
  const std::vector<Activation> activations =
      activations_of(node, each, static_cast<size_t>(directions));
  std::vector<Cell> cells = {make_cell(node, activations.data())};
  if (directions == 2) cells.push_back(make_cell(node, &activations[each]));
  return cells;
}

}  // namespace isonnx
