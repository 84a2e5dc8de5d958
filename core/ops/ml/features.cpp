// Operators that prepare numeric features.
#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/expression.h"
#include "ops/ml/lists.h"
#include "ops/ml/scores.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

ElementType real_type_for(const Node& node) {
  return node.input_type(0) == ElementType::kFloat32 ? ElementType::kFloat32
                                                     : ElementType::kFloat64;
}

// Runs a program on the input and on lists that have one entry, or one for each feature.
Operator per_feature(const Program& program, std::vector<Tensor> lists) {
  for (Tensor& list : lists) {
    if (list.size() == 1) list = list.reshaped({});
  }
  return [program, lists = std::move(lists)](Context& context) {
    InlineVector<const Tensor*, 3> inputs{&context.input(0)};
    for (const Tensor& list : lists) inputs.push_back(&list);
    run_program(context.kernels(), program, inputs, context.output(0, inputs[0]->shape()));
  };
}

Operator make_scaler(const Node& node) {
  const auto list_or = [&](std::string_view name, double fallback) {
    std::vector<double> values = real_attribute(node, name);
    if (values.empty()) values.push_back(fallback);
    return tensor_of_reals(values, ElementType::kFloat32);
  };
  const auto formula = [](Expression x, Expression offset, Expression scale) {
    return (x - offset) * scale;
  };
  return per_feature(make_program<3>(real_type_for(node), formula),
                     {list_or("offset", 0), list_or("scale", 1)});
}

Operator make_binarizer(const Node& node) {
  const auto formula = [&](Expression x) {
    return x.constant(node.attribute<float>("threshold")) < x;
  };
  return per_feature(make_program<1>(real_type_for(node), formula), {});
}

Operator make_imputer(const Node& node) {
  const bool is_real = is_float(node.input_type(0));
  const auto formula = [&](Expression x, Expression imputed) {
    const auto real = node.attribute<float>("replaced_value_float");
    if (is_real && std::isnan(real)) return x.apply(Opcode::kEqual, x).select(x, imputed);
    const Expression replaced =
        is_real ? x.constant(real) : x.integer(node.attribute<int64_t>("replaced_value_int64"));
    return x.apply(Opcode::kEqual, replaced).select(imputed, x);
  };
  return per_feature(
      make_program<2>(compute_type_of(node.input_type(0)), formula),
      {first_list(node, {is_real ? "imputed_value_floats" : "imputed_value_int64s"})});
}

enum class Norm : uint8_t { kMax, kL1, kL2 };

double norm_of(std::span<const double> row, Norm norm) {
  double total = 0;
  for (const double value : row) {
    if (norm != Norm::kMax) {
      total += norm == Norm::kL1 ? std::abs(value) : value * value;
    } else if (std::isnan(value) || std::abs(value) > total) {
      total = std::abs(value);
    }
  }
  return norm == Norm::kL2 ? std::sqrt(total) : total;
}

Operator make_normalizer(const Node& node) {
  return [norm = choice<Norm>(node, "norm", {"MAX", "L1", "L2"})](Context& context) {
    const Tensor x = feature_rows(context, ElementType::kFloat64);
    const std::span<const double> all = x.values<double>();
    const auto length = static_cast<size_t>(x.shape()[1]);
    auto* y = context.output(0, context.input_shape(0)).data<float>();
    Pace pace;
    for (size_t at = 0; at < all.size(); at += length) {
      pace(8 + 2 * static_cast<int64_t>(length));
      const double divisor = norm_of(all.subspan(at, length), norm);
      for (const double value : all.subspan(at, length)) {
        *y++ = static_cast<float>(divisor == 0 ? value : value / divisor);
      }
    }
  };
}

// Each input is cut, or padded with zeros, to its stated width.
Operator make_feature_vectorizer(const Node& node) {
  const auto listed = integer_attribute(node, "inputdimensions", node.inputs.size());
  int64_t total = 0;
  for (const int64_t width : listed) {
    if (width < 0) fail(ErrorCode::kInvalidModel, "inputdimensions holds ", width);
    total = checked_add(total, width);
  }
  return [widths = std::vector<int64_t>(listed.begin(), listed.end()), total](Context& context) {
    const auto as_rows = [&](size_t input) {
      const Shape& shape = context.input_shape(input);
      return split_at_axes(shape, shape.size() > 1 ? 1 : 0, shape.size());
    };
    const int64_t rows = as_rows(0).outer;
    Tensor& y = context.output(0, {rows, total});
    fill(context.kernels(), y, 0);
    Region to{0, {total, 1}};
    for (size_t i = 0; i < widths.size(); ++i) {
      const AxisSplit part = as_rows(i);
      if (part.outer != rows) {
        fail(ErrorCode::kShapeMismatch, "input ", i, " has ", part.outer, " rows, not ", rows);
      }
      copy_region(context.kernels(), {rows, std::min(part.length, widths[i])},
                  converted(context, context.input(i), y.type()), {0, {part.length, 1}}, y, to);
      to.offset += widths[i];
    }
  };
}

Operator make_array_feature_extractor(const Node&) {
  return [](Context& context) {
    const Tensor& x = context.input(0);
    const Tensor& indices = context.input(1);
    const AxisSplit split = split_at_axis(x.shape(), -1);
    Shape shape = x.rank() == 1 ? Shape{1, 0} : x.shape();
    shape.back() = indices.size();
    context.set_output(0, gathered(context, x, split, indices, shape));
  };
}

MaybeSizes vectorized_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  Size total;
  for (const int64_t width : integer_attribute(at.node, "inputdimensions"))
    total = at.sum(total, {width});
  return Sizes{x != nullptr && x->empty() ? Size{1} : row_count(at), total};
}

MaybeSizes extracted_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  const Sizes* indices = at.shape(1);
  const Size count = indices != nullptr ? at.product(*indices) : at.unknown();
  return x->size() == 1 ? Sizes{{1}, count} : with_axis_replaced(*x, -1, {count});
}

constexpr OperatorDef kOperators[] = {
    {.name = "ArrayFeatureExtractor",
     .domain = kMlDomain,
     .shape = extracted_shape,
     .traits = kNoArithmetic,
     .make = make_array_feature_extractor},
    {.name = "Binarizer", .domain = kMlDomain, .shape = same_shape_as<0>, .make = make_binarizer},
    {.name = "FeatureVectorizer",
     .domain = kMlDomain,
     .shape = vectorized_shape,
     .make = make_feature_vectorizer},
    {.name = "Imputer", .domain = kMlDomain, .shape = same_shape_as<0>, .make = make_imputer},
    {.name = "Normalizer", .domain = kMlDomain, .shape = same_shape_as<0>, .make = make_normalizer},
    {.name = "Scaler", .domain = kMlDomain, .shape = same_shape_as<0>, .make = make_scaler},
};

}  // namespace

OperatorTable features_operators() { return kOperators; }

}  // namespace isonnx
