#pragma once

#include <string>
#include <vector>

#include "isonnx/value.h"

namespace isonnx {

// Feeds an input with a cache that is kept under the name of an output. If the request has a value
// for that input too, that value is from now on kept under this name.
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

// The key and value caches of a context's last run: those that it gave, and under other names those
// that it was fed. The next request can name them instead of sending them, and its reply then holds
// only the rows that they have gained.
class KeptCaches {
 public:
  void feed(const std::vector<CacheReference>& references, NamedValues& feeds);
  // Moves the caches out of a run's results, in the place of those that it was not fed.
  std::vector<CacheGrowth> replace(const std::vector<CacheReference>& fed, NamedValues& results);

 private:
  NamedValues caches_;
};

}  // namespace isonnx
