// Sequences and optionals. Their tensors are on the host.
#include <algorithm>
#include <utility>

#include "base/shared_sequence.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/shape/regions.h"
#include "ops/shape/split.h"

namespace isonnx {
namespace {

// The position that an optional input names, or else the last of the `size + spare` places.
int64_t position_in(Context& context, size_t input, const SharedSequence& sequence, int64_t spare) {
  const int64_t size = sequence.size();
  const int64_t given = context.has_input(input) ? scalar_integer(context.input(input), "position")
                                                 : size + spare - 1;
  if (given < -size || given >= size + spare) {
    fail(ErrorCode::kIndexOutOfRange, "position ", given, " is out of range for a sequence of ",
         size, " tensors");
  }
  return given < 0 ? given + size : given;
}

void sequence_construct(Context& context) {
  SharedSequence sequence;
  for (size_t i = 0; i < context.input_count(); ++i) sequence.push_back(context.input_value(i));
  context.set_output(0, std::move(sequence).as_value());
}

void sequence_insert(Context& context) {
  SharedSequence sequence(context.take_input(0));
  sequence.insert(position_in(context, 2, sequence, 1), context.input_value(1));
  context.set_output(0, std::move(sequence).as_value());
}

void sequence_erase(Context& context) {
  SharedSequence sequence(context.take_input(0));
  sequence.erase(position_in(context, 1, sequence, 0));
  context.set_output(0, std::move(sequence).as_value());
}

void sequence_at(Context& context) {
  const SharedSequence sequence(context.input_value(0));
  context.set_output(0, sequence.at(position_in(context, 1, sequence, 0)));
}

void sequence_length(Context& context) {
  *context.output(0, {}).data<int64_t>() = SharedSequence(context.input_value(0)).size();
}

Operator make_split_to_sequence(const Node& node) {
  return [axis = node.attribute<int64_t>("axis"),
          drops_axis = !node.flag("keepdims") && !node.has_input(1)](Context& context) {
    const Tensor& x = context.input(0);
    const size_t index = normalize_axis(axis, x.rank());
    const int64_t length = x.shape()[index];
    const Tensor* sizes = context.has_input(1) ? &context.input(1) : nullptr;
    int64_t even = 1;
    if (sizes != nullptr && sizes->rank() == 0) {
      even = integer_at(*std::exchange(sizes, nullptr), 0);
      if (even < 1) fail(ErrorCode::kInvalidArgument, "cannot split into parts of size ", even);
    } else if (sizes != nullptr) {
      check_split_sizes(*sizes, length);
    }
    const int64_t count =
        sizes != nullptr ? sizes->size() : length / even + (length % even != 0 ? 1 : 0);
    // Even empty parts take memory, so too many of them fail at once.
    static_cast<void>(Charge(checked_byte_size(ElementType::kUint8, {count, sizeof(Value)})));
    SharedSequence parts;
    for (int64_t i = 0, first = 0; i < count; ++i) {
      const int64_t size =
          sizes != nullptr ? integer_at(*sizes, i) : std::min(even, length - first);
      const Tensor part = extracted(context, x, index, first, size);
      Shape shape = part.shape();
      if (drops_axis) shape.erase(index);
      parts.push_back(part.reshaped(shape));
      first += size;
    }
    context.set_output(0, std::move(parts).as_value());
  };
}

Operator make_concat_from_sequence(const Node& node) {
  return [axis = node.attribute<int64_t>("axis"),
          stacks = node.flag("new_axis")](Context& context) {
    const SharedSequence parts(context.input_value(0));
    if (parts.size() == 0) fail(ErrorCode::kInvalidArgument, "the sequence is empty");
    const auto part_at = [&](size_t index) {
      const Tensor& part = parts.at(static_cast<int64_t>(index)).tensor();
      Shape shape = part.shape();
      if (stacks) shape.insert(normalize_axis(axis, shape.size() + 1), 1);
      return part.reshaped(shape);
    };
    context.set_output(0, concatenated(context, static_cast<size_t>(parts.size()), part_at, axis));
  };
}

void optional(Context& context) {
  context.set_output(0, context.has_input(0) ? context.take_input(0) : Value());
}

void optional_has_element(Context& context) {
  *context.output(0, {}).data<bool>() = context.has_input(0) && !context.input_value(0).is_none();
}

void optional_get_element(Context& context) {
  Value value = context.take_input(0);
  if (value.is_none()) fail(ErrorCode::kInvalidArgument, "the optional is empty");
  context.set_output(0, std::move(value));
}

template <void (*kRun)(Context&)>
Operator without_attributes(const Node&) {
  return kRun;
}

constexpr OperatorDef kOperators[] = {
    {.name = "ConcatFromSequence",
     .traits = kNoArithmetic | kSizedByValues,
     .make = make_concat_from_sequence},
    {.name = "Optional",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = without_attributes<optional>},
    {.name = "OptionalGetElement",
     .traits = kNoArithmetic | kSizedByValues,
     .make = without_attributes<optional_get_element>},
    {.name = "OptionalHasElement",
     .shape = scalar_shape,
     .traits = kNoArithmetic,
     .make = without_attributes<optional_has_element>},
    {.name = "SequenceAt",
     .traits = kNoArithmetic | kSizedByValues,
     .make = without_attributes<sequence_at>},
    {.name = "SequenceConstruct",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = without_attributes<sequence_construct>},
    {.name = "SequenceEmpty",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = without_attributes<sequence_construct>},
    {.name = "SequenceErase",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = without_attributes<sequence_erase>},
    {.name = "SequenceInsert",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = without_attributes<sequence_insert>},
    {.name = "SequenceLength",
     .shape = scalar_shape,
     .traits = kNoArithmetic,
     .make = without_attributes<sequence_length>},
    {.name = "SplitToSequence",
     .shape = no_tensors,
     .traits = kNoArithmetic,
     .make = make_split_to_sequence},
};

}  // namespace

OperatorTable sequence_operators() { return kOperators; }

}  // namespace isonnx
