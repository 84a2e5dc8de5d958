#include "backend/provider.h"

#include "base/fail.h"
#include "graph/graph.h"

namespace isonnx {

void throw_if_failed(const Status& status) {
  if (!status) return;
  if (status->node == nullptr) throw Error(status->code, status->cause);
  throw QueuedError(status->code, text_of(status->node->describe(), ": ", status->cause));
}

}  // namespace isonnx
