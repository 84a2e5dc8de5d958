#pragma once

#include <string>

#include "isonnx/receipt.h"
#include "session/provenance.h"
#include "session/receipt/record.h"

namespace isonnx {

Record::Entry entry_of(const std::string& name, const Value& value);

// Throws unless the session was loaded for receipts.
const Provenance& provenance_of(const Session& session);

// Loads a model for one receipt, which may have the hashes of all values. Needs a job.
Session load_for_receipt(const ModelSource& model, SessionOptions options, Provenance provenance,
                         bool hashes_values);

struct RecordedRun {
  NamedValues outputs;
  Record record;  // Without the inputs.
};

RecordedRun record_run(const Session& session, const NamedValues& inputs, uint64_t seed,
                       bool hashes_values);

}  // namespace isonnx
