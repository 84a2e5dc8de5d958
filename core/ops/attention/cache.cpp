#include "ops/attention/cache.h"

#include <algorithm>
#include <memory>

#include "backend/canonical_nan.h"
#include "base/cache_tensor.h"
#include "base/elements.h"
#include "base/shapes.h"
#include "ops/arguments.h"
#include "simd/half.h"

namespace isonnx {
namespace {

// The past's buffer, if it has the room and no other run has added to it at this row.
std::shared_ptr<CacheBuffer> claim_rows(const Tensor& past, int64_t first, int64_t end,
                                        int64_t length) {
  if (past.location() != Location::kCache) return nullptr;
  const CacheVersion& version = cache_version_of(past);
  const Shape& shape = version.buffer->rows.shape();
  const bool fits =
      version.widen == nullptr && version.filled == first && length <= shape[shape.size() - 2];
  return fits && version.buffer->claimed.compare_exchange_strong(first, end) ? version.buffer
                                                                             : nullptr;
}

template <bool kIsFloat16>
void widen_halves(const uint16_t* halves, int64_t count, float* target) {
  std::transform(halves, halves + count, target, [](int32_t bits) {
    return kIsFloat16 ? simd::widen_float16(bits) : simd::widen_bfloat16(bits);
  });
}

}  // namespace

View view_of_input(Context& context, size_t index) {
  const Tensor& stored = context.stored_input(index);
  if (stored.location() != Location::kCache || !context.kernels().is_host())
    return context.input(index);
  const CacheVersion& version = cache_version_of(stored);
  if (version.filled < version.length) return context.input(index);
  return View(version.buffer->rows).range(stored.rank() - 2, 0, version.length);
}

bool pass_cache_on(Context& context, ElementType type) {
  using enum ElementType;
  const Tensor& stored = context.stored_input(0);
  if (stored.location() != Location::kCache) return false;
  CacheVersion version = cache_version_of(stored);
  const ElementType kept = version.buffer->rows.type();
  if (type != kept && !(type == kFloat32 && is_half(kept))) return false;
  version.widen = kept == kFloat16 ? widen_halves<true> : widen_halves<false>;
  if (type == kept) version.widen = nullptr;
  context.set_output(0, version.as_tensor());
  return true;
}

int64_t Cache::past_length(Context& context, size_t past_input, const View& fresh) {
  if (!context.has_input(past_input)) return 0;
  const Shape& shape = context.input_shape(past_input);
  expect_rank(shape, fresh.shape.size(), "the past");
  Shape expected = fresh.shape;
  const size_t axis = shape.size() - 2;
  expected[axis] = shape[axis];
  expect_shape(shape, expected, "the past");
  return shape[axis];
}

Cache::Cache(Context& context, size_t past_input, size_t present_output, const View& fresh)
    : Cache(
          context, past_input, present_output, fresh,
          checked_add(past_length(context, past_input, fresh), fresh.shape[fresh.shape.size() - 2]),
          [past = past_length(context, past_input, fresh)](int64_t) { return past; }) {}

Cache::Cache(Context& context, size_t past_input, size_t present_output, const View& fresh,
             int64_t length, FunctionRef<int64_t(int64_t sequence)> kept)
    : tokens_(fresh) {
  const size_t axis = fresh.shape.size() - 2;
  const int64_t count = fresh.shape[axis];
  const bool is_output = context.has_output(present_output);
  if (length == count && !is_output) return;
  bool can_grow = context.wants_cache(present_output) && element_count(fresh.shape) > 0;
  for (int64_t i = 1; can_grow && i < fresh.shape[0]; ++i) can_grow = kept(i) == kept(0);
  if (can_grow) {
    grow(context, past_input, present_output, fresh, length, kept(0));
    return;
  }
  Shape shape = fresh.shape;
  shape[axis] = length;
  storage_ = is_output ? context.output(present_output, shape) : context.scratch(fresh.type, shape);
  tokens_ = storage_;
  if (storage_.size() == 0) return;
  for (int64_t first = 0, end = 0; first < shape[0]; first = end) {
    const int64_t past = kept(first);
    for (end = first + 1; end < shape[0] && kept(end) == past;) ++end;
    const View target = tokens_.range(0, first, end - first);
    if (past > 0) {
      const View source = view_of_input(context, past_input).range(0, first, end - first);
      assign(context, source.range(axis, 0, past), target.range(axis, 0, past));
    }
    assign(context, fresh.range(0, first, end - first), target.range(axis, past, count));
    clear(context, target.range(axis, past + count, length - past - count));
  }
}

void Cache::grow(Context& context, size_t past_input, size_t present_output, const View& fresh,
                 int64_t length, int64_t kept) {
  const size_t axis = fresh.shape.size() - 2;
  const int64_t filled = kept + fresh.shape[axis];
  auto buffer =
      kept > 0 ? claim_rows(context.stored_input(past_input), kept, filled, length) : nullptr;
  const int64_t first_written = buffer != nullptr ? kept : 0;
  if (buffer == nullptr) buffer = CacheBuffer::make(fresh.type, fresh.shape, filled, length);
  const View rows = buffer->rows;
  if (first_written < kept) {
    assign(context, view_of_input(context, past_input).range(axis, 0, kept),
           rows.range(axis, 0, kept));
  }
  assign(context, fresh, rows.range(axis, kept, filled - kept));
  // The session passes a cache on as it is.
  const AxisSplit split = split_at_axis(rows.shape, -2);
  for (int64_t i = 0; i < split.outer; ++i) {
    Tensor written = buffer->rows.part((i * split.length + first_written) * split.inner,
                                       {filled - first_written, split.inner});
    canonicalize_nans(written);
  }
  storage_ = buffer->rows;
  tokens_ = rows.range(axis, 0, length);
  context.set_output(present_output, CacheVersion{buffer, length, filled}.as_tensor());
}

}  // namespace isonnx
