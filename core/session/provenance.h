#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "graph/model.h"
#include "isonnx/receipt.h"
#include "session/receipt/record.h"

namespace isonnx {

// What a session knows of its files, for receipts. It is found out while they are read.
class Provenance {
 public:
  // Hashes the model file.
  explicit Provenance(const ModelSource& source);

  // Imports that file, and hashes its external data. Throws if it is no longer the same file.
  Model import(const ModelSource& source, SessionOptions options);

  const std::string& model_hash() const { return model_hash_; }
  const std::map<std::string, Record::DataFile>& external_data() const { return external_data_; }
  // Sentences on what has been corrected in this model since that numerics version, if anything.
  std::string corrections_after(int numerics_version) const;

 private:
  std::string model_hash_;
  std::string file_version_;
  std::map<std::string, Record::DataFile> external_data_;
  std::map<int, std::string> corrections_;
};

}  // namespace isonnx
