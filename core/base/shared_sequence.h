#pragma once

#include <cstdint>
#include <memory>

#include "isonnx/value.h"

namespace isonnx {

// A sequence as a run holds it. Its versions share a balanced tree, so a copy costs nothing, and
// any other operation logarithmic time, whoever else still reads the old version.
class SharedSequence {
 public:
  struct Node;

  SharedSequence() = default;
  // Takes a sequence in either form.
  explicit SharedSequence(Value value);

  static bool is_in(const Value& value);
  Value as_value() &&;

  int64_t size() const;
  // Positions are in range. The item lives as long as some version that has it.
  const Value& at(int64_t position) const;
  void insert(int64_t position, Value item);
  void push_back(Value item);
  void erase(int64_t position);

 private:
  std::shared_ptr<Node> root_;
};

}  // namespace isonnx
