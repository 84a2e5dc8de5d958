// Keeps a large table that only Gather reads in less memory. If a product has packed its transpose,
// as where a decoder's embeddings are tied, that serves both. Or else float32 numbers that fit 16
// bits are stored so, and widened once they are gathered.
//
// Keeps bits: every element is compared with what will be read in its place.
#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/elements.h"
#include "base/memory.h"
#include "ops/narrowing.h"
#include "ops/tensor_work.h"
#include "optimizer/lower/lower.h"
#include "optimizer/passes/passes.h"
#include "optimizer/uses.h"

namespace isonnx::optimizer {
namespace {

using enum ElementType;

const Tensor* table_of(const Node& node) {
  const Tensor* table = node.is("Gather") ? node.constant_input(0) : nullptr;
  const bool fits = table != nullptr && table->rank() == 2 && table->size() >= kLargeMatrix &&
                    (table->type() == kFloat32 || is_half(table->type())) &&
                    node.attribute<int64_t>("axis") == 0;
  return fits ? table : nullptr;
}

// Whether `read` gives all rows of the table, as float32. It is asked for a few at a time.
bool has_rows(const Tensor& table, Kernels& host,
              FunctionRef<void(int64_t first, Tensor& rows)> read) {
  const int64_t width = table.shape()[1];
  const int64_t step = divide_up(8192, width);
  const Tensor room = allocate_tensor(kFloat32, {2, step, width});
  for (int64_t first = 0; first < table.shape()[0]; first += step) {
    const Shape shape{std::min(step, table.shape()[0] - first), width};
    Tensor given = room.part(0, shape);
    Tensor wanted = room.part(step * width, shape);
    read(first, given);
    convert_into(host, table.part(first * width, shape), wanted);
    if (std::memcmp(given.data(), wanted.data(), given.byte_size()) != 0) return false;
  }
  return true;
}

bool is_transpose_of(const Variable& weights, const Tensor& table, Kernels& host) {
  const int64_t rows = table.shape()[0];
  const int64_t width = table.shape()[1];
  const Tensor& packed = weights.constant.value();
  const bool has_size =
      narrowing_of(packed)
          ? packed.size() == round_up(rows, kWordPanel) * width / 2 + 1 && width % 2 == 0
          : packed.shape()[2] == width;
  if (!has_size || element_count(weights.unpacked_shape.value()) != table.size()) return false;
  return has_rows(table, host, [&](int64_t first, Tensor& some) {
    for (int64_t i = 0; i < some.shape()[0]; ++i) {
      read_packed_column(packed, width, first + i, some.data<float>() + i * width);
    }
  });
}

std::optional<Tensor> narrowed(const Tensor& table, ElementType type, Kernels& host) {
  const bool fits = has_rows(table, host, [&](int64_t first, Tensor& rows) {
    const int64_t offset = first * table.shape()[1];
    Tensor part = allocate_tensor(type, rows.shape());
    convert_into(host, table.part(offset, rows.shape()), part);
    convert_into(host, part, rows);
  });
  if (!fits) return std::nullopt;
  Tensor narrow = allocate_tensor(type, table.shape());
  convert_into(host, table, narrow);
  return narrow;
}

class Tables {
 public:
  Tables(Model& model, Kernels& host) : model_(model), host_(host), uses_(count_uses(model)) {
    for_each_graph(model.graph, [&](const Graph& graph) {
      for (const Node& node : graph.nodes) {
        if (table_of(node) != nullptr) --uses_[node.inputs[0]->id];
        const bool is_product = node.is("MatMul") || node.is("Gemm");
        if (is_product && node.inputs[1]->unpacked_shape) packed_.push_back(node.inputs[1]);
      }
    });
  }

  int64_t replace_all() {
    int64_t count = 0;
    for_each_graph(model_.graph, [&](Graph& graph) {
      for (Node& node : std::exchange(graph.nodes, {})) {
        Variable* table = table_of(node) != nullptr ? stand_in_for(*node.inputs[0]) : nullptr;
        count += table != nullptr ? 1 : 0;
        append(std::move(node), table, graph.nodes);
      }
    });
    for (const auto& [table, stand_in] : stand_ins_) {
      if (stand_in != nullptr) table->constant.reset();
    }
    return count;
  }

 private:
  // Null if the table stays.
  Variable* stand_in_for(Variable& variable) {
    const auto [entry, is_new] = stand_ins_.emplace(&variable, nullptr);
    if (!is_new || uses_[variable.id] > 0) return entry->second;
    const Tensor& table = variable.constant.value();
    for (Variable* weights : packed_) {
      if (is_transpose_of(*weights, table, host_)) return entry->second = weights;
    }
    for (const ElementType type : {kBFloat16, kFloat16}) {
      if (table.type() != kFloat32) break;
      if (std::optional<Tensor> narrow = narrowed(table, type, host_)) {
        return entry->second = model_.add_constant(variable.name, std::move(*narrow));
      }
    }
    return nullptr;
  }

  void append(Node node, Variable* table, std::vector<Node>& nodes) {
    if (table == nullptr) return nodes.push_back(std::move(node));
    const Shape shape = std::exchange(node.inputs[0], table)->constant.value().shape();
    if (table->unpacked_shape) {
      node.lowered_from = std::exchange(node.op_type, "TiedEmbedding");
      node.domain = kInternalDomain;
      node.attributes["table"] = std::vector<int64_t>(shape.begin(), shape.end());
      return nodes.push_back(std::move(node));
    }
    node.name = node.label();
    Variable* halves = model_.add_variable(node.name, table->type);
    halves->is_inner = true;
    Node cast = cast_node(node.name, halves, std::exchange(node.outputs[0], halves));
    cast.lowered_from = node.op_type;
    nodes.push_back(std::move(node));
    nodes.push_back(std::move(cast));
  }

  Model& model_;
  Kernels& host_;
  UseCounts uses_;  // Other than as such a table.
  std::vector<Variable*> packed_;
  std::unordered_map<Variable*, Variable*> stand_ins_;
};

}  // namespace

int64_t shrink_embedding_tables(Model& model, Kernels& host) {
  return Tables(model, host).replace_all();
}

}  // namespace isonnx::optimizer
