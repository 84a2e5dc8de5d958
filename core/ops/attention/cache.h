#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"
#include "ops/view.h"

namespace isonnx {

// An input's numbers. On the host a cache is read where it lies, and may then be of a narrower type
// than the input.
View view_of_input(Context& context, size_t index);

// If input 0 is a cache that can stand for its Cast to `type` too, makes that output 0.
bool pass_cache_on(Context& context, ElementType type);

// The keys or values of all tokens so far, as [..., length, size]: a node's past input, which it
// may lack, and the fresh tokens. They become its present output, if it has that.
// Where the caller keeps caches, only the fresh tokens are written.
class Cache {
 public:
  // The fresh tokens follow the past.
  Cache(Context& context, size_t past_input, size_t present_output, const View& fresh);
  // Sequence i keeps kept(i) tokens of its past. The fresh ones follow, and then zeros up to
  // `length`. The caller has checked that they fit.
  Cache(Context& context, size_t past_input, size_t present_output, const View& fresh,
        int64_t length, FunctionRef<int64_t(int64_t sequence)> kept);

  // 0 if there is no past. Throws unless its other sizes are those of `fresh`.
  static int64_t past_length(Context& context, size_t past_input, const View& fresh);

  const View& tokens() const { return tokens_; }

 private:
  void grow(Context& context, size_t past_input, size_t present_output, const View& fresh,
            int64_t length, int64_t kept);

  Tensor storage_;
  View tokens_;
};

}  // namespace isonnx
