import numpy as np
from differential import contract
from differential.draw import Draw, draws
from differential.values import Specials, is_float, is_integer

ALL = Specials.ALL


def _nonempty_along(shape: list[int], axis: int) -> list[int]:
    shape[axis] = shape[axis] or 3
    return shape


def _reduced_axes(d: Draw, rank: int) -> tuple[int, ...] | None:
    d.maybe(keepdims=d.flag(), noop_with_empty_axes=d.flag())
    axes = d.axes(rank) if d.chance(0.75) else []
    if axes or (not d.has("axes") and d.chance()):
        d.operand("axes", axes)
    return tuple(axes) if axes or d.get("noop_with_empty_axes") else None


@draws("ReduceSum ReduceMean ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp")
@draws("ReduceProd ReduceLogSum")
def reduction(d: Draw) -> None:
    dtype = d.type()
    rounds = is_integer(dtype) and d.op in ("ReduceLogSum", "ReduceLogSumExp", "ReduceMean")
    shape = d.shape(empty=not rounds)
    if d.op == "ReduceLogSum":
        d.input(shape, (0.01, 3))
    elif d.op == "ReduceProd" and is_float(dtype):  # Large products must not overflow.
        x = d.input(shape, None if np.prod(shape) < 6 else (0.9, 1.1))
        x[np.abs(x) < 1e-4] = 0
    else:
        d.input(shape)
    axes = _reduced_axes(d, len(shape))
    if rounds and d.op != "ReduceMean":  # The oracles truncate each step, if they run at all.
        x = d.inputs[0].astype(np.float64)
        terms = np.exp(x - x.max(axes, keepdims=True)) if d.op == "ReduceLogSumExp" else x
        y = np.log(terms.sum(axes, keepdims=True))
        y += x.max(axes, keepdims=True) if d.op == "ReduceLogSumExp" else 0
        d.expected = [y if d.get("keepdims") else y.squeeze(axes)]


@draws("ReduceMax ReduceMin", exact=True, specials=ALL)
def reduce_extreme(d: Draw) -> None:
    x = d.input(d.shape())
    axes = _reduced_axes(d, x.ndim)
    d.expected = [contract.reduce_extreme(x, axes, bool(d.get("keepdims")), d.op == "ReduceMax")]


@draws("ArgMax ArgMin", exact=True, specials=ALL)
def arg_extreme(d: Draw) -> None:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)), keepdims=d.flag(), select_last_index=d.flag())
    d.input(_nonempty_along(shape, d.get("axis")))


@draws("TopK", exact=True, specials=ALL)
def top_k(d: Draw) -> None:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)), largest=d.flag())
    axis = d.get("axis")
    x = d.input(_nonempty_along(shape, axis))
    k = d.integer(0 if d.version > 10 else 1, shape[axis])
    d.operand("k", k if d.has("k") else [k])
    d.outputs = [True, True]
    ranks = np.unique(contract.wide(x), return_inverse=True)[1].reshape(shape)  # NaN is last.
    order = np.argsort(-ranks if d.get("largest", 1) else ranks, axis, kind="stable")
    indices = order.take(range(k), axis)
    d.expected = [np.take_along_axis(x, indices, axis), indices]


@draws("CumSum CumProd")
def cumulative(d: Draw) -> None:
    x = d.input(d.shape(1), (0.8, 1.2) if d.op == "CumProd" and is_float(d.type()) else None)
    d.given(d.axis(x.ndim))
    d.maybe(exclusive=d.flag(), reverse=d.flag())


@draws("Softmax LogSoftmax", judge="onnxruntime", defines_nonfinite=False)
@draws("Hardmax", judge="onnxruntime", defines_nonfinite=False)
def softmax(d: Draw) -> None:
    x = d.input(d.shape(1), d.pick(None, None, (-100, 100)))
    if d.chance(0.7) or x.ndim < 2:
        d.set(axis=d.axis(x.ndim))


@draws(
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
    judge="onnxruntime",
    defines_nonfinite=False,
)
def loss(d: Draw) -> None:
    shape = d.shape(2, empty=False)
    classes = shape[1]
    d.input(shape)
    labels = d.input(shape[:1] + shape[2:], (0, classes - 1))
    d.maybe_input([classes], (0.1, 2))
    d.maybe(reduction=d.pick("none", "sum", "mean"), ignore_index=d.pick(-100, -1, 0, classes))
    if "ignore_index" in d.attributes:
        labels[d.rng.random(labels.shape) < 0.2] = d.get("ignore_index")
    d.ask_for_outputs(len(d.schema.outputs))
