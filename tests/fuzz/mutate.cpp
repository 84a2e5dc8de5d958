#include "mutate.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "model/schemas.h"
#include "model/tensor_proto.h"

namespace isonnx::fuzz {
namespace {

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, unsigned seed) : model_(model), random_(seed) {
    collect(*model.mutable_graph());
  }

  void run() {
    do {
      const size_t kind = below(20);
      if (kind < 9 && !tensors_.empty()) change_tensor(*pick(tensors_));
      if (kind >= 9 && kind < 17 && !nodes_.empty()) change_attribute(*pick(nodes_));
      if (kind == 17 && !nodes_.empty()) change_edges(*pick(nodes_));
      if (kind == 18) change_opset();
      // As constants, they reach the folding, packing and fusion.
      if (kind == 19 && model_.graph().input_size() > 0) {
        model_.mutable_graph()->mutable_input()->DeleteSubrange(below(model_.graph().input_size()),
                                                                1);
      }
    } while (below(2) == 0);
  }

 private:
  int below(size_t bound) { return static_cast<int>(random_() % bound); }
  template <typename List>
  auto pick(const List& list) -> std::remove_cvref_t<decltype(list[0])> {
    return list[below(std::size(list))];
  }

  int64_t odd_integer(int64_t near) {
    static constexpr int64_t kEdges[] = {INT64_MIN, INT64_MIN + 1, INT64_MAX, INT64_MAX / 2 + 1,
                                         INT32_MIN, INT32_MAX,     1LL << 31, 1LL << 32,
                                         1LL << 40, 65536,         1000,      -1000};
    switch (below(4)) {
      case 0: return pick(kEdges);
      case 1: return near / 2 + below(5) - 2;
      default: return below(12) - 4;
    }
  }

  float odd_real() {
    using Limits = std::numeric_limits<float>;
    const float edges[] = {0,
                           Limits::quiet_NaN(),
                           Limits::infinity(),
                           Limits::max(),
                           Limits::denorm_min(),
                           1e-9F,
                           0.5F,
                           1,
                           2.5F,
                           1e4F,
                           3e9F,
                           1e19F};
    return below(3) == 0 ? -pick(edges) : pick(edges);
  }

  void collect(onnx::GraphProto& graph) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) tensors_.push_back(&tensor);
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      nodes_.push_back(&node);
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_t()) tensors_.push_back(attribute.mutable_t());
        if (attribute.has_g()) collect(*attribute.mutable_g());
      }
    }
  }

  Shape changed(Shape shape) {
    const int64_t sizes[] = {0, 0, 1, 1, 2, 3, 5, 17, 33, 1LL << 31, 1LL << 40};
    const int kind = below(5);
    if (kind == 0 || shape.empty()) {
      shape.insert(below(shape.size() + 1), pick(sizes));
    } else if (kind == 1) {
      shape.erase(below(shape.size()));
    } else {
      shape[below(shape.size())] = pick(sizes);
    }
    return shape;
  }

  void change_element(Tensor& tensor) {
    const int index = below(tensor.size());
    switch (tensor.type()) {
      case ElementType::kInt64:
        tensor.data<int64_t>()[index] = odd_integer(tensor.data<int64_t>()[index]);
        break;
      case ElementType::kInt32:
        tensor.data<int32_t>()[index] = static_cast<int32_t>(odd_integer(4));
        break;
      case ElementType::kFloat32: tensor.data<float>()[index] = odd_real(); break;
      case ElementType::kFloat64: tensor.data<double>()[index] = odd_real(); break;
      case ElementType::kString: tensor.data<std::string>()[index].resize(below(4), '\xe2'); break;
      default: tensor.data<uint8_t>()[below(tensor.byte_size())] = below(256);
    }
  }

  void change_tensor(onnx::TensorProto& proto) try {
    Tensor tensor = read_tensor(proto);
    if (tensor.size() > 0 && below(2) == 0) {
      change_element(tensor);
    } else {
      const Shape shape = changed(tensor.shape());
      if (element_count(shape) > 2000) return;
      const Tensor old = std::exchange(tensor, Tensor(tensor.type(), shape));
      const size_t bytes = old.type() == ElementType::kString ? 0 : old.byte_size();
      for (size_t i = 0; bytes > 0 && i < tensor.byte_size(); ++i) {
        tensor.data<char>()[i] = old.data<char>()[i % bytes];
      }
    }
    onnx::TensorProto fresh;
    fresh.set_name(proto.name());
    write_tensor(tensor, fresh);
    proto = fresh;
  } catch (const Error&) {
    proto.clear_dims();
  }

  template <typename Field, typename Make>
  void change_list(Field& list, const Make& make) {
    const int kind = below(6);
    if (kind == 0 || list.empty()) {
      list.Add(make());
    } else if (kind == 1) {
      list.RemoveLast();
    } else {
      *list.Mutable(below(list.size())) = make();
    }
  }

  // One that the node has, or else any that its schema declares.
  onnx::AttributeProto* some_attribute(onnx::NodeProto& node) {
    const auto import =
        std::ranges::find(model_.opset_import(), node.domain(), &onnx::OperatorSetIdProto::domain);
    const int opset =
        import != model_.opset_import().end() ? static_cast<int>(import->version()) : 1;
    const onnx::OpSchema* schema = find_schema(node.domain(), node.op_type(), opset);
    if (schema == nullptr || schema->attributes().empty()) return nullptr;
    const auto& declared =
        std::next(schema->attributes().begin(), below(schema->attributes().size()))->second;
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.name() == declared.name) return &attribute;
    }
    onnx::AttributeProto* added = node.add_attribute();
    *added = declared.default_value;
    added->set_name(declared.name);
    added->set_type(declared.type);
    return added;
  }

  void change_attribute(onnx::NodeProto& node) {
    onnx::AttributeProto* attribute = some_attribute(node);
    if (attribute == nullptr) return;
    const auto word = [&] {
      static constexpr const char* kWords[] = {"SAME_UPPER",
                                               "SAME_LOWER",
                                               "VALID",
                                               "linear",
                                               "cubic",
                                               "nearest",
                                               "reflect",
                                               "edge",
                                               "wrap",
                                               "max",
                                               "add",
                                               "align_corners",
                                               "tf_crop_and_resize",
                                               "not_larger",
                                               "bidirectional",
                                               "reverse",
                                               "LEAF",
                                               "BRANCH_EQ",
                                               "SOFTMAX",
                                               "PROBIT",
                                               "Relu",
                                               "none",
                                               "...i,i->...",
                                               ""};
      return std::string(pick(kWords));
    };
    using Proto = onnx::AttributeProto;
    switch (attribute->type()) {
      case Proto::INT: return attribute->set_i(odd_integer(attribute->i()));
      case Proto::FLOAT: return attribute->set_f(odd_real());
      case Proto::STRING: return attribute->set_s(word());
      case Proto::INTS:
        return change_list(*attribute->mutable_ints(), [&] { return odd_integer(4); });
      case Proto::FLOATS:
        return change_list(*attribute->mutable_floats(), [&] { return odd_real(); });
      case Proto::STRINGS: return change_list(*attribute->mutable_strings(), word);
      default: return;
    }
  }

  void change_edges(onnx::NodeProto& node) {
    if (below(2) == 0) {
      const std::string name = "extra" + std::to_string(random_());
      change_list(*node.mutable_output(), [&] { return name; });
      if (std::ranges::count(node.output(), name) > 0)
        model_.mutable_graph()->add_output()->set_name(name);
    } else {
      change_list(*node.mutable_input(),
                  [&] { return tensors_.empty() || below(3) == 0 ? "" : pick(tensors_)->name(); });
    }
  }

  void change_opset() {
    for (onnx::OperatorSetIdProto& entry : *model_.mutable_opset_import()) {
      entry.set_version(1 + below(std::max(newest_opset(entry.domain()), 1)));
    }
  }

  onnx::ModelProto& model_;
  std::mt19937 random_;
  std::vector<onnx::NodeProto*> nodes_;
  std::vector<onnx::TensorProto*> tensors_;
};

}  // namespace

void mutate(onnx::ModelProto& model, unsigned seed) { Mutator(model, seed).run(); }

}  // namespace isonnx::fuzz
