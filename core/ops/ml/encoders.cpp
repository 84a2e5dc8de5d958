// Operators on categories and maps.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "base/shared_sequence.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/elementwise/number_text.h"
#include "ops/indexing/vocabulary.h"
#include "ops/ml/lists.h"
#include "ops/shape/regions.h"
#include "ops/tensor_work.h"

namespace isonnx {
namespace {

Tensor default_of(const Node& node, ElementType type) {
  if (const auto* given = node.find_attribute<Tensor>("default_tensor")) return *given;
  if (type == ElementType::kString) {
    return Tensor::copy_of<std::string>({}, {node.attribute<std::string>("default_string")});
  }
  if (!is_float(type))
    return Tensor::copy_of<int64_t>({}, {node.attribute<int64_t>("default_int64")});
  return Tensor::copy_of<float>({}, {node.attribute<float>("default_float")});
}

Operator mapper(const Node& node, const Tensor& keys, const Tensor& values) {
  const Tensor fallback = default_of(node, values.type());
  const bool are_strings = values.type() == ElementType::kString;
  if (keys.size() != values.size() || fallback.size() != 1 ||
      (fallback.type() == ElementType::kString) != are_strings) {
    fail(ErrorCode::kInvalidModel, keys.size(), " keys do not fit ", values.size(), " ",
         values.type(), " values and a ", fallback.type(), " default of shape ", fallback.shape());
  }
  return [vocabulary = Vocabulary(keys), values, fallback](Context& context) {
    const Tensor& x = context.input(0);
    const Tensor positions = vocabulary.find_all(context, x);
    const Tensor unknown = converted(context, fallback, values.type());
    Tensor y = context.scratch(values.type(), x.shape());
    for (const int64_t i : Paced(y.size(), 8)) {
      const int64_t position = positions.data<int64_t>()[i];
      const bool known = position < values.size();
      copy_elements(known ? values : unknown, known ? position : 0, y, i, 1);
    }
    context.set_output(0, std::move(y));
  };
}

// From strings to integers or back, whichever the input is.
Operator two_way_mapper(const Node& node, const Tensor& strings, const Tensor& integers) {
  return node.input_type(0) == ElementType::kString ? mapper(node, strings, integers)
                                                    : mapper(node, integers, strings);
}

Operator make_category_mapper(const Node& node) {
  return two_way_mapper(node, first_list(node, {"cats_strings"}),
                        first_list(node, {"cats_int64s"}));
}

Operator make_label_encoder(const Node& node) {
  if (node.version >= 2) {
    return mapper(
        node, first_list(node, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"}),
        first_list(node, {"values_tensor", "values_strings", "values_int64s", "values_floats"}));
  }
  const Tensor classes = first_list(node, {"classes_strings"});
  Tensor numbers(ElementType::kInt64, classes.shape());
  std::iota(numbers.data<int64_t>(), numbers.data<int64_t>() + numbers.size(), 0);
  return two_way_mapper(node, classes, numbers);
}

Tensor categories_of(const Node& node) { return first_list(node, {"cats_strings", "cats_int64s"}); }

Operator make_one_hot_encoder(const Node& node) {
  return [categories = Vocabulary(categories_of(node)),
          allows_unknown = node.flag("zeros")](Context& context) {
    const Tensor& given = context.input(0);
    const bool are_strings = given.type() == ElementType::kString;
    const Tensor x = are_strings ? given : converted(context, given, ElementType::kInt64);
    const Tensor positions = categories.find_all(context, x);
    Shape shape = x.shape();
    shape.push_back(categories.size());
    Tensor& y = context.output(0, shape);
    fill(context.kernels(), y, 0);
    for (const int64_t i : Paced(x.size(), 16)) {
      const int64_t position = positions.data<int64_t>()[i];
      // NaN has no integer, so it is no category.
      const bool is_nan = is_float(given.type()) && std::isnan(real_at(given, i));
      if (position < categories.size() && !is_nan) {
        y.data<float>()[i * categories.size() + position] = 1;
      } else if (!allows_unknown) {
        fail(ErrorCode::kInvalidArgument, "'",
             are_strings ? x.data<std::string>()[i] : text_of(real_at(given, i)),
             "' is not among the categories");
      }
    }
  };
}

Tensor words_of(const Node& node) {
  return first_list(node, {"string_vocabulary", "int64_vocabulary"});
}

Operator make_dict_vectorizer(const Node& node) {
  return [words = Vocabulary(words_of(node))](Context& context) {
    const Map& map = context.input_value(0).map();
    const Tensor positions = words.find_all(context, map.keys);
    Tensor y(map.values.type(), {1, words.size()});
    for (const int64_t i : Paced(positions.size(), 8)) {
      const int64_t position = positions.data<int64_t>()[i];
      if (position < words.size()) copy_elements(map.values, i, y, position, 1);
    }
    context.set_output(0, std::move(y));
  };
}

Tensor cast_on_host(Context& context, const Tensor& source, ElementType type) {
  const bool from_text = source.type() == ElementType::kString;
  if (from_text == (type == ElementType::kString)) return converted(context, source, type);
  Tensor target = context.scratch(type, source.shape());
  if (from_text) {
    parse_numbers(context, source, {}, target);
  } else {
    print_numbers(context, source, target);
  }
  return target;
}

Operator make_cast_map(const Node& node) {
  return [type = node.output_type(0), length = node.attribute<int64_t>("max_map"),
          is_sparse = choice_index(node, "map_form", {"DENSE", "SPARSE"}) == 1](Context& context) {
    const Map& map = context.input_value(0).map();
    const Tensor values = cast_on_host(context, map.values, type);
    std::vector<Ranked> entries;
    for (const int64_t key : map.keys.values<int64_t>()) {
      entries.push_back({static_cast<uint64_t>(key) ^ kTopBit, std::ssize(entries)});
    }
    sort_ranked(entries);
    Tensor& y = context.output(0, {1, is_sparse ? length : values.size()});
    const Tensor zero = cast_on_host(context, Tensor(ElementType::kFloat32, {}), type);
    fill_region(context.kernels(), {y.size()}, zero, y, {0, {1}});
    for (int64_t i = 0; i < std::ssize(entries); ++i) {
      const int64_t position = is_sparse ? map.keys.data<int64_t>()[entries[i].index] : i;
      if (position < 0 || position >= y.size()) {
        fail(ErrorCode::kIndexOutOfRange, "key ", position, " is out of range for max_map ",
             length);
      }
      copy_elements(values, entries[i].index, y, position, 1);
    }
  };
}

Operator make_zip_map(const Node& node) {
  return
      [keys = first_list(node, {"classlabels_strings", "classlabels_int64s"})](Context& context) {
        const Tensor& x = context.input(0);
        if (x.rank() < 1 || x.rank() > 2 || x.shape().back() != keys.size() || keys.size() == 0) {
          fail(ErrorCode::kShapeMismatch, "cannot pair ", keys.size(), " labels with rows of ",
               x.shape());
        }
        SharedSequence maps;
        for (int64_t at = 0; at < x.size(); at += keys.size()) {
          maps.push_back(Map{keys, x.part(at, keys.shape())});
        }
        context.set_output(0, std::move(maps).as_value());
      };
}

MaybeSizes one_hot_shape(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  if (shape) shape->push_back({categories_of(at.node).size()});
  return shape;
}

MaybeSizes dictionary_shape(Inference& at) { return Sizes{{1}, {words_of(at.node).size()}}; }

MaybeSizes cast_map_shape(Inference& at) {
  const bool is_sparse = at.node.attribute<std::string>("map_form") == "SPARSE";
  return Sizes{{1}, is_sparse ? Size{at.node.attribute<int64_t>("max_map")} : at.unknown()};
}

constexpr OperatorDef kOperators[] = {
    {.name = "CastMap",
     .domain = kMlDomain,
     .shape = cast_map_shape,
     .traits = kSizedByValues,
     .make = make_cast_map},
    {.name = "CategoryMapper",
     .domain = kMlDomain,
     .shape = same_shape_as<0>,
     .make = make_category_mapper},
    {.name = "DictVectorizer",
     .domain = kMlDomain,
     .shape = dictionary_shape,
     .make = make_dict_vectorizer},
    {.name = "LabelEncoder",
     .domain = kMlDomain,
     .shape = same_shape_as<0>,
     .make = make_label_encoder},
    {.name = "OneHotEncoder",
     .domain = kMlDomain,
     .shape = one_hot_shape,
     .make = make_one_hot_encoder},
    {.name = "ZipMap", .domain = kMlDomain, .shape = no_tensors, .make = make_zip_map},
};

}  // namespace

OperatorTable encoders_operators() { return kOperators; }

}  // namespace isonnx
