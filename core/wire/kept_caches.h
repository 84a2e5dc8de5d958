#pragma once

#include <string>
#include <vector>

#include "isonnx/value.h"

namespace isonnx {

// Feeds an input with an output of the run before.
struct CacheReference {
  std::string input;
  std::string output;
};

// What a cache has gained. Rows that its shape has beyond the new ones are zeros.
struct CacheGrowth {
  std::string output;
  Shape shape;
  std::string parent;  // The earlier output that it extends, or empty.
  Tensor rows;
};

// The key and value caches of a context's last run. The next request can name them instead of
// sending them, and its reply then holds only the rows that they have gained.
class KeptCaches {
 public:
  void feed(const std::vector<CacheReference>& references, NamedValues& feeds) const;
  // Moves the caches out of a run's results, in the place of the earlier ones.
  std::vector<CacheGrowth> replace(NamedValues& results);

 private:
  NamedValues caches_;
};

}  // namespace isonnx
