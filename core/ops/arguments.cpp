#include "ops/arguments.h"

#include <algorithm>
#include <string>

#include "math/formats.h"

namespace isonnx {
namespace {

void expect_one_element(const Tensor& tensor, std::string_view what) {
  if (tensor.size() != 1) {
    fail(ErrorCode::kShapeMismatch, what, " must have one element, but has shape ", tensor.shape());
  }
}

template <typename Stored>
double widened(const Tensor& tensor, int64_t index) {
  return math::convert<float>(tensor.data<Stored>()[index]);
}

}  // namespace

double real_at(const Tensor& tensor, int64_t index) {
  using enum ElementType;
  switch (tensor.type()) {
    case kFloat64: return tensor.data<double>()[index];
    case kFloat32: return tensor.data<float>()[index];
    case kFloat16: return widened<Float16>(tensor, index);
    case kBFloat16: return widened<BFloat16>(tensor, index);
    case kFloat8E4M3FN: return widened<Float8E4M3FN>(tensor, index);
    case kFloat8E4M3FNUZ: return widened<Float8E4M3FNUZ>(tensor, index);
    case kFloat8E5M2: return widened<Float8E5M2>(tensor, index);
    case kFloat8E5M2FNUZ: return widened<Float8E5M2FNUZ>(tensor, index);
    case kFloat8E8M0: return widened<Float8E8M0>(tensor, index);
    case kFloat4E2M1: return widened<Float4E2M1>(tensor, index);
    case kUint64: return static_cast<double>(tensor.data<uint64_t>()[index]);
    default: return static_cast<double>(integer_at(tensor, index));
  }
}

Tensor as_scalar(const Tensor& tensor, std::string_view what) {
  expect_one_element(tensor, what);
  return tensor.reshaped({});
}

int64_t scalar_integer(const Tensor& tensor, std::string_view what) {
  expect_one_element(tensor, what);
  return integer_at(tensor, 0);
}

double scalar_real(const Tensor& tensor, std::string_view what) {
  expect_one_element(tensor, what);
  return real_at(tensor, 0);
}

Shape integer_list(const Tensor& tensor) {
  Shape list;
  for (int64_t i = 0; i < tensor.size(); ++i) list.push_back(integer_at(tensor, i));
  return list;
}

void expect_rank(const Shape& shape, size_t rank, std::string_view what) {
  if (shape.size() != rank) {
    fail(ErrorCode::kShapeMismatch, what, " must have rank ", rank, ", but has shape ", shape);
  }
}

void expect_least_rank(const Shape& shape, size_t rank, std::string_view what) {
  if (shape.size() < rank) {
    fail(ErrorCode::kShapeMismatch, what, " must have rank ", rank, " or more, but has shape ",
         shape);
  }
}

void expect_shape(const Shape& shape, const Shape& expected, std::string_view what) {
  if (shape != expected) {
    fail(ErrorCode::kShapeMismatch, what, " must have shape ", expected, ", not ", shape);
  }
}

size_t choice_index(const Node& node, std::string_view attribute,
                    std::initializer_list<std::string_view> choices) {
  const auto& value = node.attribute<std::string>(attribute);
  const auto* found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  std::string known;
  for (const std::string_view option : choices) {
    known += text_of(known.empty() ? "'" : ", '", option, "'");
  }
  fail(ErrorCode::kInvalidModel, "attribute '", attribute, "' is '", value,
       "', but must be one of ", known);
}

std::optional<Shape> fixed_list(const Node& node, std::string_view attribute) {
  const auto* list = node.find_attribute<std::vector<int64_t>>(attribute);
  return list != nullptr ? std::optional(Shape(*list)) : std::nullopt;
}

ListArgument::ListArgument(const Node& node, std::string_view attribute, size_t input)
    : fixed_(fixed_list(node, attribute)), input_(input) {}

std::optional<Shape> ListArgument::get(Context& context) const {
  if (fixed_ || !context.has_input(input_)) return fixed_;
  return integer_list(context.host_input(input_));
}

}  // namespace isonnx
