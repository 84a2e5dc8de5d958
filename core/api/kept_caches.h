#pragma once

#include "api/message.h"
#include "isonnx/value.h"

namespace isonnx {

// The key and value caches of a context's last run. The next request can name them instead of
// sending them, and its reply then holds only the rows that they have gained.
class KeptCaches {
 public:
  // Reads a list of an input's name and the name of the earlier output that feeds it.
  void feed(MessageReader& request, NamedValues& feeds) const;

  // Moves the caches out of a run's results, in the place of the earlier ones. Writes a list of
  // each one's name, its shape, the earlier output that it extends or else "", and its new rows.
  // Rows that the shape has beyond those are zeros.
  void replace(NamedValues& results, MessageWriter& reply);

 private:
  NamedValues caches_;
};

}  // namespace isonnx
