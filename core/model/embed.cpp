#include "model/embed.h"

#include <utility>

#include "model/tensor_proto.h"

namespace isonnx {
namespace {

class DataEmbedder {
 public:
  explicit DataEmbedder(const ExternalDataReader& reader) : reader_(reader) {}

  void embed(onnx::TensorProto& proto) const {
    if (proto.data_location() != onnx::TensorProto::EXTERNAL) return;
    onnx::TensorProto whole;
    write_tensor(read_tensor(proto, reader_), whole);
    whole.set_name(proto.name());
    proto = std::move(whole);
  }

  void embed(onnx::SparseTensorProto& proto) const {
    embed(*proto.mutable_values());
    if (proto.has_indices()) embed(*proto.mutable_indices());
  }

  void embed(onnx::AttributeProto& proto) const {
    if (proto.has_t()) embed(*proto.mutable_t());
    if (proto.has_sparse_tensor()) embed(*proto.mutable_sparse_tensor());
    if (proto.has_g()) embed(*proto.mutable_g());
  }

  void embed(onnx::NodeProto& proto) const { embed_all(*proto.mutable_attribute()); }

  void embed(onnx::GraphProto& proto) const {
    embed_all(*proto.mutable_initializer());
    embed_all(*proto.mutable_sparse_initializer());
    embed_all(*proto.mutable_node());
  }

  void embed(onnx::FunctionProto& proto) const {
    embed_all(*proto.mutable_attribute_proto());
    embed_all(*proto.mutable_node());
  }

  template <typename Protos>
  void embed_all(Protos& protos) const {
    for (auto& proto : protos) embed(proto);
  }

 private:
  const ExternalDataReader& reader_;
};

}  // namespace

void embed_external_data(onnx::ModelProto& model, const ExternalDataReader& reader) {
  const DataEmbedder embedder(reader);
  embedder.embed(*model.mutable_graph());
  embedder.embed_all(*model.mutable_functions());
}

}  // namespace isonnx
