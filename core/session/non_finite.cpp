#include "session/non_finite.h"

#include <algorithm>
#include <cmath>

#include "session/cast.h"
#include "session/model_source.h"

namespace isonnx {
namespace {

class Search {
 public:
  explicit Search(std::vector<NonFinite>& findings) : findings_(findings) {}

  void visit(const ObservedValue& place, const Value& value) {
    if (value.is_map()) return visit(place, value.map().values);
    if (value.is_sequence()) {
      for (const Value& item : value.sequence()) visit(place, item);
    }
    if (has_nan_ || !value.is_tensor() || !is_float(value.tensor().type())) return;
    const Tensor wide = cast_tensor(value.tensor(), ElementType::kFloat64);
    has_infinity_ = has_infinity_ || find(place, wide, [](double x) { return std::isinf(x); });
    has_nan_ = find(place, wide, [](double x) { return std::isnan(x); });
  }

 private:
  bool find(const ObservedValue& place, const Tensor& wide, bool (*is_wanted)(double)) {
    const std::span<const double> elements = wide.values<double>();
    const auto first = std::ranges::find_if(elements, is_wanted);
    if (first == elements.end()) return false;
    findings_.push_back({place.op_type, place.node, place.name, wide.shape(),
                         first - elements.begin(), *first,
                         std::ranges::count_if(elements, is_wanted)});
    return true;
  }

  std::vector<NonFinite>& findings_;
  bool has_infinity_ = false;
  bool has_nan_ = false;
};

}  // namespace

std::vector<NonFinite> find_non_finite(const ModelSource& model, SessionOptions options,
                                       const NamedValues& inputs) {
  options.optimize = false;
  const Session session = load_session(model, options);
  std::vector<NonFinite> findings;
  Search among_inputs(findings);
  for (const auto& [name, value] : inputs) among_inputs.visit({"", "", name, value}, value);
  Search among_nodes(findings);
  const auto observe = [&](const ObservedValue& output) {
    among_nodes.visit(output, output.value);
  };
  session.run(inputs, {.observe = observe});
  return findings;
}

}  // namespace isonnx
