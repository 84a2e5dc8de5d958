#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/charge.h"
#include "base/job.h"

namespace isonnx {

// The elements of a string tensor. Kernels see only their addresses, so new characters count
// against the job at first, and against their tensor once its node is done.
class Texts {
 public:
  // Empty strings.
  static std::shared_ptr<void> allocate(size_t count);

  // Comes before an element gets that many characters. Throws if they do not fit.
  static void make_room(size_t characters);
  static void assign(std::string& element, std::string_view text) {
    make_room(text.size());
    element = text;
  }

  // Says that the tensors which were allocated since the last call are complete.
  static void settle(Job& job) {
    if (!job.fresh_texts_.empty()) settle_fresh(job);
  }
  static void release_unsettled(Job& job);

 private:
  static void settle_fresh(Job& job);

  Charge characters_;
  Table<std::string> elements_;
};

}  // namespace isonnx
