#include "ops/attention/cache.h"

#include "ops/arguments.h"

namespace isonnx {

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
      const View source = View(context.input(past_input)).range(0, first, end - first);
      assign(context, source.range(axis, 0, past), target.range(axis, 0, past));
    }
    assign(context, fresh.range(0, first, end - first), target.range(axis, past, count));
    clear(context, target.range(axis, past + count, length - past - count));
  }
}

}  // namespace isonnx
