#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isonnx/error.h"
#include "isonnx/export.h"
#include "isonnx/value.h"

namespace isonnx {

// Output bits change only together with this number.
inline constexpr int kNumericsVersion = 2;

// How dot products accumulate. Each profile gives one result on every target.
enum class Numerics : uint8_t { kFused, kUnfused };

// Fills `destination` with the bytes at `offset` of the data file that the model calls `location`.
// Throws if it cannot.
using ExternalDataReader = std::function<void(const std::string& location, uint64_t offset,
                                              std::span<std::byte> destination)>;

// Only `numerics` and `seed` can change a result.
struct SessionOptions {
  Numerics numerics = Numerics::kFused;
  uint64_t seed = 0;  // For random operators that have no seed of their own.

  bool optimize = true;
  std::vector<std::string> disabled_passes;
  std::string optimized_model_path;  // Where to save the optimized model, if anywhere.

  int threads = 0;                            // 0 picks by the number of cores.
  std::vector<std::string> providers{"cpu"};  // "cpu" or "cuda"; the first that is available.
  std::string instruction_set;                // One of instruction_sets(); empty for the fastest.

  std::map<std::string, int64_t> free_dimensions;  // Fixed sizes for symbolic dimensions.
  ExternalDataReader external_data;                // By default, files beside the model.

  // The bytes that one run may allocate. Apart from that, all sessions together may hold two thirds
  // of the memory that the process may use, or this much if it is more.
  std::optional<size_t> memory_limit;
  bool poison_freed_memory = false;  // Overwrites intermediates when they die, to expose misuse.

  bool receipts =
      false;  // Hashes the model's files, so that the session can make and check receipts.
  const std::atomic<bool>* abort = nullptr;  // Once true, loading stops.
};

struct NodeTime {
  std::string op_type;
  std::string name;
  Shape output_shape;
  double seconds = 0;
  double start_seconds = 0;  // Since the run began.
  double operations = 0;     // Of its products: two for each multiply-add.
  double bytes = 0;          // Of its inputs and outputs.
};

// A node's output. `value` is on the host, and valid only during the call.
struct ObservedValue {
  const std::string& op_type;
  const std::string& node;
  const std::string& name;
  const Value& value;
};

struct RunOptions {
  std::vector<std::string> outputs;          // Empty for all.
  const std::atomic<bool>* abort = nullptr;  // Once true, the run stops.
  bool outputs_on_device = false;            // Leaves numeric tensors in the provider's memory.
  std::vector<NodeTime>* profile = nullptr;  // Receives a row for each node that ran.
  // A run that is fed a decoder's present keys and values, unread, adds its tokens without copying
  // the earlier ones. This gives them as Location::kCache, which nothing can read by mistake.
  bool keep_caches = false;
  std::function<void(const ObservedValue&)>
      observe;  // Sees each value that the optimizer has left.

  // The run draws the random numbers of the first run of a session with this seed.
  std::optional<uint64_t> seed;
  // The run draws the random numbers that it would after this many others. By default, the session
  // counts the runs that have neither this nor a seed.
  std::optional<uint64_t> number;
};

struct PassReport {
  std::string pass;
  int64_t rewrites = 0;
};

struct NodePlacement {
  std::string op_type;
  std::string name;
  std::string provider;
  bool computes_floats = false;
};

// How a model was prepared.
struct SessionReport {
  std::string provider;
  std::vector<std::string> skipped_providers;  // Why each earlier choice was not available.
  std::string instruction_set;
  int threads = 1;
  std::vector<PassReport> passes;
  std::vector<NodePlacement> placement;
  // Nodes that make a row's result depend on the other rows by definition.
  std::vector<std::string> batch_dependent_nodes;
  std::map<std::string, int64_t> operator_counts;  // After inlining functions, before optimizing.
  std::map<std::string, int> opsets;
  // Each that this machine has, but that failed its self-check, with the reason.
  std::vector<std::string> skipped_instruction_sets;
  // What would make this model faster, where isonnx may not do it unasked.
  std::vector<std::string> advice;
};

class LoadedModel;

// A loaded model. Several threads may call run() at once.
class ISONNX_API Session {
 public:
  static Session from_file(const std::string& path, const SessionOptions& options = {});
  static Session from_bytes(std::span<const std::byte> model, const SessionOptions& options = {});

  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // The inputs that a run needs, and those that it may be given too.
  const std::vector<ValueInfo>& inputs() const;
  const std::vector<ValueInfo>& inputs_with_defaults() const;
  const std::vector<ValueInfo>& outputs() const;
  const SessionReport& report() const;

  // The outputs own their memory: no later run changes them.
  NamedValues run(const NamedValues& inputs, const RunOptions& options = {}) const;

 private:
  friend class LoadedModel;
  explicit Session(std::unique_ptr<LoadedModel> model);

  std::unique_ptr<LoadedModel> model_;
};

// The CPU kernels that this build can run on this machine, fastest first.
ISONNX_API std::vector<std::string> instruction_sets();

// The model after optimization, as standard ONNX.
ISONNX_API std::vector<std::byte> optimize_model(std::span<const std::byte> model,
                                                 const SessionOptions& options = {});

// The model with integer operators in the place of its quantize and dequantize pairs, as standard
// ONNX. That is another model, whose bits differ. Throws if there is no product to convert.
ISONNX_API std::vector<std::byte> convert_to_integer(std::span<const std::byte> model,
                                                     const SessionOptions& options = {});

// The SHA-256 of the values' names, types, shapes and bits, in hexadecimal.
ISONNX_API std::string fingerprint(const NamedValues& values);

}  // namespace isonnx
