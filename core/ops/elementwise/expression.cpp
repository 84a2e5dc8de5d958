#include "ops/elementwise/expression.h"

namespace isonnx {

Expression Expression::constant(double value) const {
  return {*builder_, builder_->constant(value)};
}

Expression Expression::integer(int64_t value) const {
  return {*builder_, builder_->integer_constant(value)};
}

Expression Expression::apply(Opcode opcode) const {
  return {*builder_, builder_->apply(opcode, term_)};
}

Expression Expression::apply(Opcode opcode, Expression other) const {
  return {*builder_, builder_->apply(opcode, term_, other.term_)};
}

Expression Expression::apply(Opcode opcode, double other) const {
  return apply(opcode, constant(other));
}

Expression Expression::select(Expression yes, Expression no) const {
  return {*builder_, builder_->apply(Opcode::kSelect, term_, yes.term_, no.term_)};
}

}  // namespace isonnx
