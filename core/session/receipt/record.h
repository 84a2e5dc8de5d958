#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isonnx/session.h"

namespace isonnx {

// What a receipt says.
struct Record {
  struct DataFile {
    uint64_t bytes = 0;
    std::string sha256;
  };
  struct Entry {
    std::string type;            // An element type, "sequence", "map" or "none".
    std::vector<int64_t> shape;  // Of a tensor.
    std::string sha256;
    bool is_random = false;
  };
  struct NodeOutput {
    std::string name;
    std::string node;
    std::string op_type;
    std::string sha256;
  };
  using Entries = std::map<std::string, Entry>;

  int numerics_version = kNumericsVersion;
  Numerics numerics = Numerics::kFused;
  uint64_t seed = 0;
  std::string model;
  std::map<std::string, DataFile> external_data;
  Entries inputs;
  Entries outputs;
  std::string fingerprint;
  std::optional<std::vector<NodeOutput>> values;
};

std::string write_record(const Record& record);
// Throws an error that names the cause, if this is no receipt that this release can check.
Record read_record(const std::string& json);

}  // namespace isonnx
