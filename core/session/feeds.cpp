#include "session/feeds.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>

#include "base/deferred_copy.h"
#include "base/elements.h"
#include "base/fail.h"

namespace isonnx {
namespace {

using enum ErrorCode;

std::string text_of_shape(const std::vector<Dimension>& shape) {
  std::string text;
  for (const Dimension& dimension : shape) {
    if (!text.empty()) text += ',';
    if (dimension.size >= 0) {
      text += text_of(dimension.size);
    } else {
      text += dimension.name.empty() ? "?" : dimension.name;
    }
  }
  return "[" + text + "]";
}

const char* kind_of(const Value& value) {
  if (value.is_none()) return "nothing";
  if (value.is_tensor()) return "a tensor";
  return value.is_sequence() ? "a sequence" : "a map";
}

// Kernels rely on each byte of a narrow element being one of its type's values.
Tensor with_valid_elements(const Tensor& tensor) {
  const ElementType type = tensor.type();
  const int bits = bits_of(type);
  if (type == ElementType::kString || tensor.location() != Location::kHost) return tensor;
  if (type == ElementType::kBool) return with_plain_truths(tensor);
  if (bits >= 8) return tensor;
  const int least = is_signed_integer(type) ? -(1 << (bits - 1)) : 0;
  const std::span bytes(tensor.data<int8_t>(), tensor.byte_size());
  const auto odd = std::ranges::find_if(
      bytes, [&](int8_t byte) { return byte < least || byte >= least + (1 << bits); });
  if (odd != bytes.end()) fail(kInvalidInput, *odd, " is not a value of ", type);
  return tensor;
}

Tensor checked_tensor(const Tensor& fed, ElementType type, bool may_be_on_device) {
  const Tensor tensor = DeferredCopy::resolve(fed);
  if (tensor.type() != type) fail(kInvalidInput, "expected ", type, ", but got ", tensor.type());
  if (tensor.location() == Location::kCache) return tensor.clone();
  if (tensor.data() == nullptr) {
    if (tensor.size() > 0) fail(kInvalidInput, "the tensor has no data");
    return {type, tensor.shape()};  // Kernels add offsets to its address.
  }
  if (tensor.location() == Location::kDevice &&
      (!may_be_on_device || type == ElementType::kString)) {
    fail(kInvalidInput, "the tensor is on a device, but must be on the host");
  }
  return with_valid_elements(tensor);
}

Value checked_value(const Value& value, ValueType type, bool has_device) {
  if (value.is_none() && type.optional) return value;
  if (value.is_tensor() && type.kind == ValueKind::kTensor) {
    return checked_tensor(value.tensor(), type.element, has_device);
  }
  if (value.is_map() && type.kind == ValueKind::kMap) {
    const auto& [keys, values] = value.map();
    if (keys.rank() != 1 || keys.shape() != values.shape()) {
      fail(kInvalidInput, "a map cannot have keys of shape ", keys.shape(), " and values of shape ",
           values.shape());
    }
    return Map{checked_tensor(keys, type.key, false), checked_tensor(values, type.element, false)};
  }
  const bool is_sequence =
      type.kind == ValueKind::kSequence || type.kind == ValueKind::kSequenceOfMaps;
  if (!is_sequence || !value.is_sequence()) {
    fail(kInvalidInput, "expected ", name_of(type), type.is_tensor() ? " tensor" : "", ", but got ",
         kind_of(value));
  }
  type.kind = type.kind == ValueKind::kSequence ? ValueKind::kTensor : ValueKind::kMap;
  type.optional = false;
  Sequence items;
  for (const Value& item : value.sequence()) items.push_back(checked_value(item, type, false));
  return items;
}

// A cache goes into a run as it is, unless it is part of another value.
Value checked_input(const Value& value, ValueType type, bool has_device) {
  if (value.is_tensor() && type.is_tensor() && value.tensor().type() == type.element) {
    Tensor tensor = DeferredCopy::resolve(value.tensor());
    if (tensor.location() == Location::kCache) return tensor;
  }
  return checked_value(value, type, has_device);
}

// Sizes that share a symbolic name need not agree: exporters reuse names carelessly.
void check_shape(const Tensor& tensor, const std::vector<Dimension>& declared) {
  // As in ONNX Runtime, a scalar may come as a vector of one element, and then stays one.
  if (declared.empty() && tensor.shape() == Shape{1}) return;
  const auto fits = [](int64_t size, const Dimension& dimension) {
    return dimension.size < 0 || dimension.size == size;
  };
  if (!std::ranges::equal(tensor.shape(), declared, fits)) {
    fail(kInvalidInput, "expected shape ", text_of_shape(declared), ", but got ", tensor.shape());
  }
}

template <typename Items, typename NameOf>
[[noreturn]] void fail_unknown(const char* what, std::string_view name, const Items& items,
                               const NameOf& name_of_item) {
  constexpr size_t kEnough = 400;
  std::string known;
  for (const auto& item : items) {
    known += known.empty() ? "" : ", ";
    const bool is_full = known.size() > kEnough;
    known += is_full ? "..." : text_of("'", name_of_item(item), "'");
    if (is_full) break;
  }
  fail(kInvalidInput, "the model has no ", what, " '", name, "'; it has ",
       known.empty() ? "none" : known);
}

}  // namespace

void check_input_names(const Model& model, const NamedValues& feeds) {
  const auto is_fed = [&](const ModelInput& input) { return feeds.contains(input.info.name); };
  if (std::ranges::count_if(model.inputs, is_fed) == std::ssize(feeds)) return;
  std::set<std::string_view> unknown;
  for (const auto& [name, value] : feeds) unknown.insert(name);
  for (const ModelInput& input : model.inputs) unknown.erase(input.info.name);
  if (unknown.empty()) return;
  fail_unknown("input", *unknown.begin(), model.inputs,
               [](const ModelInput& input) -> const std::string& { return input.info.name; });
}

OutputChoice::OutputChoice(const Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::map<std::string_view, bool> is_found;
  for (const std::string& name : names) is_found[name] = false;
  for (const ValueInfo& output : model.outputs) {
    const auto entry = is_found.find(output.name);
    is_chosen_.push_back(entry != is_found.end());
    if (entry != is_found.end()) entry->second = true;
  }
  for (const std::string& name : names) {
    if (is_found[name]) continue;
    fail_unknown("output", name, model.outputs,
                 [](const ValueInfo& output) -> const std::string& { return output.name; });
  }
}

Value input_value(const ModelInput& input, const NamedValues& feeds, bool has_device) {
  const ValueInfo& info = input.info;
  const auto fed = feeds.find(info.name);
  if (fed == feeds.end() && !input.default_value) {
    if (info.type.optional) return {};
    fail(kInvalidInput, "input '", info.name, "' is missing");
  }
  try {
    Value value = fed == feeds.end() ? *input.default_value
                                     : checked_input(fed->second, info.type, has_device);
    if (value.is_tensor() && info.shape) check_shape(value.tensor(), *info.shape);
    return value;
  } catch (...) {
    rethrow_at(text_of("input '", info.name, "'"));
  }
}

}  // namespace isonnx
