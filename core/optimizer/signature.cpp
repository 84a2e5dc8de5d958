#include "optimizer/signature.h"

#include <span>
#include <string_view>
#include <type_traits>

namespace isonnx::optimizer {
namespace {

// Constants up to this size count by their bits, and larger ones by their variable.
constexpr int64_t kSmallConstant = 32;

// Text and lists are preceded by their lengths, so that different items never read the same.
class Writer {
 public:
  template <typename T>
  bool write(const T& item) {
    if constexpr (std::is_arithmetic_v<T>) {
      text_.append(reinterpret_cast<const char*>(&item), sizeof item);
    } else if constexpr (std::is_same_v<T, Tensor>) {
      write_tensor(item);
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      write_strings(item);
    } else if constexpr (requires { item.data(); }) {
      write_bytes(item.data(), item.size() * sizeof *item.data());
    } else {
      return false;
    }
    return true;
  }

  std::string take() { return std::move(text_); }

 private:
  void write_bytes(const void* data, size_t size) {
    write(size);
    if (size > 0) text_.append(static_cast<const char*>(data), size);
  }

  void write_strings(std::span<const std::string> strings) {
    write(strings.size());
    for (const std::string& text : strings) write(text);
  }

  void write_tensor(const Tensor& tensor) {
    write(static_cast<int>(tensor.type()));
    write(tensor.shape());
    if (tensor.type() == ElementType::kString) {
      write_strings(tensor.values<std::string>());
    } else {
      write_bytes(tensor.data(), tensor.byte_size());
    }
  }

  std::string text_;
};

}  // namespace

std::optional<std::string> signature_of(const Node& node) {
  Writer writer;
  writer.write(node.op_type);
  writer.write(node.domain);
  writer.write(node.version);
  writer.write(node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) writer.write(node.has_output(i));
  writer.write(node.inputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor* constant = node.constant_input(i);
    const bool is_small = constant != nullptr && constant->size() <= kSmallConstant;
    writer.write(is_small);
    if (is_small) {
      writer.write(*constant);
    } else {
      writer.write(node.has_input(i) ? node.inputs[i]->id : SIZE_MAX);
    }
  }
  for (const auto& [key, value] : node.attributes) {
    writer.write(key);
    writer.write(value.index());
    if (!std::visit([&](const auto& item) { return writer.write(item); }, value)) {
      return std::nullopt;
    }
  }
  return writer.take();
}

}  // namespace isonnx::optimizer
