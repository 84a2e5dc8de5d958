#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/model.h"

namespace isonnx {

// Hands out names that differ from all earlier ones.
class UniqueNames {
 public:
  // False if it was taken already.
  bool reserve(const std::string& name) { return suffixes_.try_emplace(name, 0).second; }
  std::string like(const std::string& name);

 private:
  std::unordered_map<std::string, int64_t> suffixes_;  // The last one tried for each name.
};

// The names of a model's variables in a file, where they must be unique. Inputs keep theirs, and so
// do the outputs of random nodes, whose draws depend on them. A node of the main graph writes
// directly to the name of a model output where it can.
class ExportNames {
 public:
  explicit ExportNames(const Model& model);

  // Empty for null.
  std::string of(const Variable* variable);
  std::string another_like(const Variable* variable) { return unique_.like(of(variable)); }

 private:
  void keep_random_names(const Graph& graph);

  UniqueNames unique_;
  std::vector<std::string> names_;  // By variable id; empty until chosen.
};

}  // namespace isonnx
