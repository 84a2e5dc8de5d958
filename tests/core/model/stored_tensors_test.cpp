#include <unistd.h>

#include <filesystem>
#include <span>
#include <string>

#include "base/os/files.h"
#include "model/parse.h"
#include "support/models.h"

namespace isonnx::testing {
namespace {

using enum ErrorCode;
namespace fs = std::filesystem;

// A model that returns its initializer, which has no data yet.
onnx::ModelProto weight_model() {
  onnx::ModelProto model =
      parse_model(model_from_text(model_text("g () => (float[2] y) <float[2] y = {0, 0}> {}")));
  model.mutable_graph()->mutable_initializer(0)->clear_float_data();
  return model;
}

void save(const fs::path& path, std::string_view bytes) {
  replace_file(path, std::as_bytes(std::span(bytes)));
}

class ExternalData : public ::testing::Test {
 protected:
  void SetUp() override {
    fs::remove_all(root);
    fs::create_directories(folder / "weights");
    const float numbers[] = {9, 1, 2};
    for (const fs::path& path : {folder / "weights/a b.bin", root / "secret.bin"}) {
      replace_file(path, std::as_bytes(std::span(numbers)));
    }
  }
  void TearDown() override { fs::remove_all(root); }

  static std::string model_for(const char* location, const char* offset = "4",
                               const char* length = "8") {
    onnx::ModelProto model = weight_model();
    onnx::TensorProto& weight = *model.mutable_graph()->mutable_initializer(0);
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair{"location", location}, {"offset", offset}, {"length", length}}) {
      onnx::StringStringEntryProto& entry = *weight.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return model.SerializeAsString();
  }

  Tensor read(const std::string& model) const {
    save(folder / "model.onnx", model);
    return Session::from_file(folder / "model.onnx").run({}).at("y").tensor();
  }
  ::testing::AssertionResult refuses(const std::string& model, ErrorCode code,
                                     std::string_view text) const {
    return fails_with(code, text, [&] { read(model); });
  }

  const fs::path root = ::testing::TempDir() + text_of("isonnx-données-", getpid());
  const fs::path folder = root / "model";
  const Tensor expected = tensor<float>({2}, {1, 2});
};

TEST_F(ExternalData, IsReadBesideTheModel) {
  EXPECT_TRUE(same_bits(read(model_for("weights/a b.bin")), expected));
  EXPECT_TRUE(same_bits(read(model_for("./weights/a b.bin")), expected));
}

TEST_F(ExternalData, StaysInsideTheFolder) {
  const std::string absolute = root / "secret.bin";
  for (const char* location : {"../secret.bin", "weights/../../secret.bin", "..\\secret.bin",
                               absolute.c_str(), "file:secret.bin", ""}) {
    EXPECT_TRUE(refuses(model_for(location), kInvalidModel, "not a relative path")) << location;
  }
  fs::create_symlink("../secret.bin", folder / "link.bin");
  fs::create_directory_symlink("..", folder / "up");
  EXPECT_TRUE(refuses(model_for("link.bin"), kInvalidModel, "leaves the model's folder"));
  EXPECT_TRUE(refuses(model_for("up/secret.bin"), kInvalidModel, "leaves the model's folder"));
}

TEST_F(ExternalData, MayBeLinkedAsInTheHuggingFaceCache) {
  const fs::path snapshot = root / "snapshot";
  fs::create_directory(snapshot);
  save(folder / "blob", model_for("model.onnx_data"));
  fs::create_symlink("../model/blob", snapshot / "model.onnx");
  fs::create_symlink("../model/weights/a b.bin", snapshot / "model.onnx_data");
  EXPECT_TRUE(
      same_bits(Session::from_file(snapshot / "model.onnx").run({}).at("y").tensor(), expected));
}

TEST_F(ExternalData, ThatIsMissingOrShortIsNamed) {
  const char* file = "weights/a b.bin";
  EXPECT_TRUE(refuses(model_for("gone.bin"), kIoError, "gone.bin"));
  EXPECT_TRUE(refuses(model_for("weights"), kIoError, "a folder"));
  EXPECT_TRUE(
      refuses(model_for(file, "8"), kIoError, "has 12 bytes, but 8 are needed at offset 8"));
  EXPECT_TRUE(refuses(model_for(file, "9223372036854775807"), kIoError, "has 12 bytes"));
  EXPECT_TRUE(refuses(model_for(file, "-4"), kInvalidModel, "'-4' is not a byte count"));
  EXPECT_TRUE(refuses(model_for(file, "0", "12"), kInvalidModel, "needs 8 bytes, but has 12"));
  const std::string model = model_for(file);
  EXPECT_TRUE(
      fails_with(kIoError, file, [&] { Session::from_bytes(std::as_bytes(std::span(model))); }));
}

Tensor read_sparse(const Shape& index_shape, std::initializer_list<int64_t> indices) {
  onnx::ModelProto model = weight_model();
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer();
  *sparse.mutable_values() = graph.initializer(0);
  graph.clear_initializer();
  for (const float value : {5.0f, 7.0f}) sparse.mutable_values()->add_float_data(value);
  for (const int64_t size : {2, 3}) sparse.add_dims(size);
  sparse.mutable_indices()->set_data_type(onnx::TensorProto::INT64);
  for (const int64_t size : index_shape) sparse.mutable_indices()->add_dims(size);
  for (const int64_t index : indices) sparse.mutable_indices()->add_int64_data(index);
  const std::string bytes = model.SerializeAsString();
  return Session::from_bytes(std::as_bytes(std::span(bytes))).run({}).at("y").tensor();
}

TEST(SparseInitializer, TakesFlatIndicesOrCoordinates) {
  const Tensor dense = tensor<float>({2, 3}, {0, 5, 0, 0, 0, 7});
  EXPECT_TRUE(same_bits(read_sparse({2}, {1, 5}), dense));
  EXPECT_TRUE(same_bits(read_sparse({2, 2}, {0, 1, 1, 2}), dense));
  EXPECT_TRUE(fails_with(kInvalidModel, "[0,3] is outside [2,3]",
                         [] { read_sparse({2, 2}, {0, 1, 0, 3}); }));
  EXPECT_TRUE(
      fails_with(kInvalidModel, "indices of shape [3]", [] { read_sparse({3}, {0, 1, 2}); }));
}

}  // namespace
}  // namespace isonnx::testing
