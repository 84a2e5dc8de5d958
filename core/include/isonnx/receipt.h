// Receipts: hashes of one run, which another machine checks by running again. docs/receipts.md has
// the format.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "isonnx/export.h"
#include "isonnx/session.h"

namespace isonnx {

// A path, or the model's bytes.
using ModelSource = std::variant<std::string, std::span<const std::byte>>;

struct ReceiptOptions {
  SessionOptions session;    // When verifying, `numerics` and `seed` are the receipt's.
  bool hash_values = false;  // Also records each node's outputs, with the optimizer off.
  const std::atomic<bool>* abort = nullptr;
};

struct RunWithReceipt {
  NamedValues outputs;
  std::string receipt;  // JSON.
};

// Loads the model and runs it once.
ISONNX_API RunWithReceipt run_with_receipt(const ModelSource& model, const NamedValues& inputs,
                                           const ReceiptOptions& options = {});

struct SessionReceiptOptions {
  std::optional<uint64_t> seed;  // By default the session's. When verifying, the receipt's.
  bool hash_values = false;      // Needs a session without the optimizer.
  const std::atomic<bool>* abort = nullptr;
};

// Runs a session that was loaded with `receipts`. The result is what a new session with that seed
// gives first, whatever has run before.
ISONNX_API RunWithReceipt run_with_receipt(const Session& session, const NamedValues& inputs,
                                           const SessionReceiptOptions& options = {});

struct Difference {
  // "model", "external data", "input", "given output", "value", "output" or "fingerprint".
  std::string part;
  std::string name;
  std::string message;  // A sentence that names the part and both hashes.
};

// What the caller has of the run that a receipt describes.
struct Evidence {
  NamedValues inputs;   // All but those that the receipt marks as random.
  NamedValues outputs;  // Any that are to be compared with the receipt too.
};

// Empty if the receipt holds. If the model or the evidence differs, the model is not run.
ISONNX_API std::vector<Difference> verify_receipt(const ModelSource& model,
                                                  const std::string& receipt,
                                                  const Evidence& evidence = {},
                                                  const ReceiptOptions& options = {});

// The session must have been loaded with `receipts`, and with the receipt's numerics profile.
ISONNX_API std::vector<Difference> verify_receipt(const Session& session,
                                                  const std::string& receipt,
                                                  const Evidence& evidence = {},
                                                  const SessionReceiptOptions& options = {});

// The same elements everywhere. A receipt recognizes such an input, and can make it again.
ISONNX_API Tensor random_input(const std::string& name, ElementType type, const Shape& shape,
                               uint64_t seed = 0);

}  // namespace isonnx
