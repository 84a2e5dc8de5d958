import functools

import numpy as np
import scipy.special
from differential import contract
from differential.draw import Draw, draws
from differential.values import Specials, is_float, is_integer, type_number

ALL = Specials.ALL


def _broadcast_inputs(d: Draw, count: int) -> list[np.ndarray]:
    shape = d.shape()
    broadcasts = d.version >= 8 or d.op not in ("Max", "Min", "Sum", "Mean")
    return [d.input(d.broadcastable(shape) if broadcasts else shape) for _ in range(count)]


@draws("Abs Neg Sign Ceil Floor Round Sqrt Reciprocal", exact=True, specials=ALL)
@draws("Not BitwiseNot IsNaN", exact=True, specials=ALL)
@draws("Exp Log Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh", specials=ALL)
@draws("Sigmoid Softsign Mish", specials=ALL)
@draws("HardSwish", specials=ALL, coarsest="float32")
def unary(d: Draw) -> None:
    d.input(d.shape())


# The reference overflows in Softplus, and has Erf in float32 only.
@draws("Softplus Erf Gelu", specials=ALL)
def by_formula(d: Draw) -> None:
    x = d.input(d.shape()).astype(np.float64)
    if is_integer(d.inputs[0].dtype):  # Whether these truncate to 0 or 1 depends on the precision.
        d.shapes_only = bool(np.isin(np.abs(x), (4, 5)).any())
    d.maybe(approximate=d.pick("none", "tanh"))
    if d.get("approximate") == "tanh":
        d.amend(coarsest="float32")
    elif d.op == "Gelu":
        d.expected = [x * scipy.special.ndtr(x)]
    else:
        d.expected = [scipy.special.erf(x) if d.op == "Erf" else np.logaddexp(0, x)]


@draws("IsInf", exact=True, specials=ALL)
def is_inf(d: Draw) -> None:
    d.specials = ALL
    d.maybe(detect_negative=d.flag(), detect_positive=d.flag())
    d.input(d.shape())


@draws("Elu Selu Celu LeakyRelu ThresholdedRelu HardSigmoid Swish Shrink", specials=ALL)
def activation(d: Draw) -> None:
    d.maybe(alpha=d.real(0.1, 2), beta=d.real(0, 1), gamma=d.real(0.5, 2))
    d.maybe(bias=float(d.integer(0, 2)), lambd=d.real(2, 3))
    d.input(d.shape(), (-100, 100) if is_integer(d.type()) else None)


@draws("Relu", exact=True, specials=ALL)
def relu(d: Draw) -> None:
    x = d.input(d.shape())
    d.expected = [contract.maximum(x, np.zeros((), x.dtype))]


@draws("PRelu", exact=True, specials=ALL)
def prelu(d: Draw) -> None:
    x = d.input(d.shape())
    slope = d.input(d.broadcastable(x.shape))
    d.expected = [np.where(x < 0, x * slope, x)]


@draws("Clip", exact=True, specials=ALL)
def clip(d: Draw) -> None:
    x = d.input(d.shape())
    if d.has("min"):
        d.maybe(min=d.real(-2, 1), max=d.real(-1, 2))
        low, high = (d.attributes.get(name) for name in ("min", "max"))
    else:
        low, high = d.maybe_input([]), d.maybe_input([])
    y = x if low is None else contract.maximum(x, low)
    d.expected = [y if high is None else contract.minimum(y, high)]


@draws("Add Sub Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor", exact=True, specials=ALL)
@draws("Equal Less Greater LessOrEqual GreaterOrEqual", exact=True, specials=ALL)
def binary(d: Draw) -> None:
    _broadcast_inputs(d, 2)


@draws("Div Mod", exact=True, specials=ALL)
def division(d: Draw) -> None:
    a, b = _broadcast_inputs(d, 2)
    d.set(fmod=1 if is_float(a.dtype) else d.flag())
    if is_integer(b.dtype):
        b[b == 0] = 3  # Dividing by zero is an error.
        if d.op == "Div":
            d.expected = [(a - np.fmod(a, b)) // b]


@draws("Pow", specials=ALL)
def power(d: Draw) -> None:
    shape = d.shape()
    base = d.input(d.broadcastable(shape), (-5, 5) if is_integer(d.type()) else None)
    exponents = d.broadcastable(shape)
    if is_integer(base.dtype):
        d.given(d.tensor(np.int64, exponents, (0, 12)))
    elif d.chance(0.3):
        d.given(np.full(exponents, d.pick(2, 3, 0.5, 1, 0)))
    else:
        d.input(exponents, (-9, 9) if is_integer(d.type()) else None)


@draws("BitShift", exact=True, specials=ALL)
def bit_shift(d: Draw) -> None:
    shape = d.shape()
    x = d.input(d.broadcastable(shape))
    d.input(d.broadcastable(shape), (0, 8 * x.itemsize + 2))
    d.set(direction=d.pick("LEFT", "RIGHT"))


@draws("Max Min", exact=True, specials=ALL)
def extreme(d: Draw) -> None:
    pick = contract.maximum if d.op == "Max" else contract.minimum
    d.expected = [functools.reduce(pick, _broadcast_inputs(d, d.integer(1, 4)))]


@draws("Sum Mean")
def total(d: Draw) -> None:
    _broadcast_inputs(d, d.pick(1, 2, 3, 4, 20))


@draws("Where", exact=True, specials=ALL)
def where(d: Draw) -> None:
    _broadcast_inputs(d, 3)


@draws("Dropout", exact=True, specials=ALL)
def dropout(d: Draw) -> None:
    x = d.input(d.shape())
    d.maybe(ratio=d.real(0, 0.9), seed=d.integer(0, 99))
    if d.version >= 12:
        d.maybe_input([], (0, 0.7))
        d.shapes_only = bool(d.maybe_given(d.chance()))
        d.ask_for_outputs(2)
        d.expected = [x, np.ones(x.shape, bool)][: sum(d.outputs)]


@draws("RandomUniform RandomNormal RandomUniformLike RandomNormalLike Bernoulli Multinomial")
def random(d: Draw) -> None:
    d.shapes_only = True
    d.maybe(seed=d.real(0, 99), mean=d.real(-1, 1), scale=d.real(0.1, 2), low=-2.0, high=3.0)
    d.maybe(sample_size=d.integer(1, 9))
    d.set(shape=d.shape(1))
    if d.schema.inputs:
        d.input(d.shape(2, 2, empty=False) if d.op == "Multinomial" else d.shape(), (0, 1))
    result = d.type(d.schema.outputs[0].type_str)
    if d.chance() or (d.inputs and not is_float(d.inputs[0].dtype)):
        d.set(dtype=type_number(result))
