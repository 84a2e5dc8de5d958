#pragma once

#include <optional>
#include <string>

#include "isonnx/receipt.h"
#include "session/receipt/record.h"

namespace isonnx {

Record::Entry entry_of(const std::string& name, const Value& value);

// Fills in a record step by step, so that a check can stop at the first step that differs.
class Recorder {
 public:
  // Hashes the model file.
  Recorder(const ModelSource& model, ReceiptOptions options);

  // Also hashes the external data.
  void load();
  // Hashes the outputs, and the values if the options ask for that.
  NamedValues run(const NamedValues& inputs);

  Record& record() { return record_; }

 private:
  const ModelSource& model_;
  ReceiptOptions options_;
  std::optional<Session> session_;
  Record record_;
};

}  // namespace isonnx
