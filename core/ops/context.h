#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "backend/host_kernels.h"
#include "backend/kernels.h"
#include "base/charge.h"
#include "base/fail.h"
#include "base/job.h"
#include "base/shapes.h"
#include "graph/graph.h"

namespace isonnx {

// What tells one draw of a random node from all others.
struct RandomState {
  uint64_t seed;        // The session's.
  uint64_t run;         // How many runs of the session began before this one.
  uint64_t invocation;  // How often the node has already run in this run, inside loops.
};

// What an operator sees while it runs. Tensors are where kernels() works, unless a method says
// "host". Types match the schema; ranks, sizes and values are for the operator to check.
class Context {
 public:
  virtual size_t input_count() const = 0;
  virtual size_t output_count() const = 0;
  virtual bool has_input(size_t index) const = 0;
  virtual bool has_output(size_t index) const = 0;

  virtual const Tensor& input(size_t index) = 0;
  // For the inputs that steer an operator, such as axes and sizes.
  virtual const Tensor& host_input(size_t index) = 0;
  // Never moves the tensor.
  virtual const Shape& input_shape(size_t index) = 0;
  // Never moves the tensor either, which may thus be on a device or be a cache.
  virtual const Tensor& stored_input(size_t index) = 0;
  // An input of any kind, on the host. A sequence is a SharedSequence.
  virtual const Value& input_value(size_t index) = 0;
  // Likewise, but moved instead of copied if this is its last use.
  virtual Value take_input(size_t index) = 0;

  // An uninitialized output of the node's declared type.
  virtual Tensor& output(size_t index, const Shape& shape) = 0;
  // Like output(), but takes over the memory of one of the inputs from `first_input` on, if that
  // is as large and is not needed again. The operator must read each element before it writes it.
  virtual Tensor& output_in_place(size_t index, const Shape& shape, size_t first_input = 0,
                                  size_t input_count = SIZE_MAX) = 0;
  // For an operator that adds to the end of its first input: a tensor of the larger shape that
  // starts with that input's elements. In a loop it has room to grow, so that appending takes
  // linear time. Empty if this is no gain, as when the input is needed again.
  virtual std::optional<Tensor> extended_input(const Shape& shape) = 0;
  // May share memory with an input or a scratch tensor. Ignored if the output is left out.
  virtual void set_output(size_t index, Value value) = 0;
  // Whether the caller would take this output as a tensor of Location::kCache.
  virtual bool wants_cache(size_t index) const = 0;

  // Uninitialized memory from the run's arena, which is free again when its last copy dies.
  virtual Tensor scratch(ElementType type, const Shape& shape) = 0;
  virtual Tensor host_scratch(ElementType type, const Shape& shape) = 0;
  // A host tensor, such as a table of indices, where kernels() can read it.
  virtual Tensor for_kernels(const Tensor& host) = 0;

  virtual Kernels& kernels() = 0;
  // Not for portable operators.
  virtual HostKernels& host_kernels() = 0;
  // Tells a profile of multiplications and additions that kernels() does not see.
  virtual void count_operations(double operations) = 0;
  virtual RandomState next_random_state() = 0;

  // Runs one of the node's subgraphs. It consumes `inputs`.
  virtual void run_graph(const Graph& graph, std::span<Value> inputs, std::span<Value> outputs) = 0;

 protected:
  ~Context() = default;
};

// Holds what was prepared from the node. Concurrent runs share it, so calls must not change it.
using Operator = std::function<void(Context&)>;

}  // namespace isonnx
