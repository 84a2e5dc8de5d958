#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/elements.h"
#include "ops/context.h"

// Reading and checking what steers an operator. `what` names the operand in errors.
namespace isonnx {

// Element `index` of a host tensor of any numeric type.
double real_at(const Tensor& tensor, int64_t index);

// As a tensor of rank 0. Throws unless it has one element.
Tensor as_scalar(const Tensor& tensor, std::string_view what);

// The only element of a host tensor, whatever its rank.
int64_t scalar_integer(const Tensor& tensor, std::string_view what);
double scalar_real(const Tensor& tensor, std::string_view what);

// A short list, such as a shape or some axes.
Shape integer_list(const Tensor& tensor);

void expect_rank(const Shape& shape, size_t rank, std::string_view what);
void expect_least_rank(const Shape& shape, size_t rank, std::string_view what);
void expect_shape(const Shape& shape, const Shape& expected, std::string_view what);

// The position of a string attribute's value among `choices`.
size_t choice_index(const Node& node, std::string_view attribute,
                    std::initializer_list<std::string_view> choices);

// `choices` are in the order of the enumerators.
template <typename Enum>
Enum choice(const Node& node, std::string_view attribute,
            std::initializer_list<std::string_view> choices) {
  return static_cast<Enum>(choice_index(node, attribute, choices));
}

// An attribute that is a short list, if the node has it.
std::optional<Shape> fixed_list(const Node& node, std::string_view attribute);

// A short list that older opsets give as an attribute and newer ones as an input.
class ListArgument {
 public:
  ListArgument(const Node& node, std::string_view attribute, size_t input);

  // Nothing if the node has neither.
  std::optional<Shape> get(Context& context) const;

 private:
  std::optional<Shape> fixed_;
  size_t input_;
};

}  // namespace isonnx
