import numpy as np
from differential import contract
from differential.draw import Draw, draws
from differential.values import Specials, is_float

COPIES = {"exact": True, "specials": Specials.ALL}


def _indices(d: Draw, shape: list[int], size: int) -> np.ndarray:
    return d.rng.integers(-size if d.opset >= 11 else 0, size, shape)


def _data_and_axis(d: Draw) -> tuple[list[int], int]:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)))
    axis = d.get("axis")
    shape[axis] = shape[axis] or 2
    d.input(shape)
    return shape, axis


def _draw_reduction(d: Draw, places: tuple[np.ndarray, ...]) -> None:
    dtype = d.type("T")
    if dtype.kind not in "Obc":
        d.maybe(reduction=d.pick("none", "add", "mul", *["max", "min"] * (d.version >= 18)))
    if d.get("reduction", "none") != "none" and is_float(dtype):
        d.amend(exact=False, specials=Specials.NONFINITE, widens=False)
    if pick := {"max": np.maximum, "min": np.minimum}.get(d.get("reduction")):
        d.expected = [contract.wide(d.inputs[0]).copy()]  # onnxruntime drops NaN.
        pick.at(d.expected[0], places, contract.wide(d.inputs[2]))


@draws("Gather", **COPIES)
def gather(d: Draw) -> None:
    shape, axis = _data_and_axis(d)
    d.given(_indices(d, [min(size, 6) for size in d.shape(0, 2)], shape[axis]))


@draws("GatherElements Scatter ScatterElements", **COPIES, judge="onnxruntime")
def elements(d: Draw) -> None:
    shape, axis = _data_and_axis(d)
    sizes = [d.pick(size, d.integer(min(size, 1), size)) for size in shape]
    sizes[axis] = d.integer(0, 6)
    d.given(_indices(d, sizes, shape[axis]))
    if d.op != "GatherElements":
        d.input(sizes)
        places = list(np.indices(sizes))
        places[axis] = d.inputs[1]
        _draw_reduction(d, tuple(places))


@draws("GatherND ScatterND", **COPIES)
def tuples(d: Draw) -> None:
    shape = d.shape(1, empty=False)
    d.maybe(batch_dims=d.integer(0, len(shape) - 1))
    batch = d.get("batch_dims", 0)
    end = d.integer(batch + 1, len(shape))
    if end < len(shape) and d.chance(0.1):
        shape[-1] = 0
    d.input(shape)
    leading = shape[:batch] + [min(size, 6) for size in d.shape(0, 2)]
    d.given(np.stack([_indices(d, leading, size) for size in shape[batch:end]], axis=-1))
    if d.op == "ScatterND":
        d.input(leading + shape[end:])
        _draw_reduction(d, tuple(np.moveaxis(d.inputs[1], -1, 0)))


@draws("TensorScatter", **COPIES)
def tensor_scatter(d: Draw) -> None:
    shape = d.shape(3, empty=False)
    d.maybe(axis=d.signed(d.integer(1, len(shape) - 1), len(shape)))
    d.maybe(mode=d.pick("linear", "circular"))
    d.input(shape)
    axis = d.get("axis")
    capacity = shape[axis]
    shape[axis] = d.integer(1, capacity)
    update = d.input(shape)
    last = capacity - shape[axis] if d.get("mode") == "linear" else 99
    starts = d.maybe_input(shape[:1], (0, last))
    cache = d.inputs[0].copy()  # The reference wraps the batch index too.
    for row, start in enumerate([0] * shape[0] if starts is None else starts):
        places = (start + np.arange(shape[axis])) % capacity
        np.moveaxis(cache, axis, 1)[row, places] = np.moveaxis(update, axis, 1)[row]
    d.expected = [cache]


@draws("Compress", **COPIES)
def compress(d: Draw) -> None:
    x = d.input(d.shape(1))
    d.maybe(axis=d.axis(x.ndim))
    size = x.size if d.get("axis") is None else x.shape[d.get("axis")]
    d.input([d.pick(size, d.integer(0, size))])


@draws("NonZero", **COPIES)
def non_zero(d: Draw) -> None:
    x = d.input(d.shape())
    x[d.rng.random(x.shape) < 0.4] = "" if x.dtype == np.object_ else 0
    d.expected = [np.argwhere(x != ("" if x.dtype == np.object_ else 0)).T]


@draws("OneHot", **COPIES)
def one_hot(d: Draw) -> None:
    depth = d.integer(1, 6)
    x = d.given(
        d.tensor(np.int8, d.shape(1, 3), (-9 * (d.version >= 11 and d.type().kind != "u"), 9))
    )
    d.given(d.pick(depth, [depth]))
    values = d.input([2])
    d.maybe(axis=d.pick(-1, d.axis(x.ndim + 1)))
    places = x.astype(np.int64)[..., np.newaxis]
    hot = np.where(places < 0, places + depth, places) == np.arange(depth)
    d.expected = [np.moveaxis(values[hot.astype(int)], -1, d.get("axis"))]


@draws("Unique", exact=True, specials=Specials.NONE, judge="onnxruntime", as_float=True)
def unique(d: Draw) -> None:
    dtype = d.type(where=lambda dtype: dtype.kind != "c")  # Complex numbers have no order.
    shape = d.shape(1, 3)
    d.given(
        d.tensor(
            dtype if dtype == np.object_ else np.int8, shape, (-(dtype.kind != "u"), d.pick(1, 9))
        )
    )
    d.maybe(axis=d.axis(len(shape)), sorted=d.flag())
    d.outputs = [True] * d.integer(1, 4)


@draws("NonMaxSuppression", exact=True, judge="onnxruntime", defines_nonfinite=False)
def non_max_suppression(d: Draw) -> None:
    batches, classes, boxes = d.integer(1, 2), d.integer(1, 3), d.size()
    d.maybe(center_point_box=d.flag())
    d.input([batches, boxes, 4], (0.1, 3) if d.get("center_point_box") else None)
    d.input([batches, classes, boxes], (0, 1))
    if d.chance(0.9):
        d.given([d.pick(0, 2, 5, 2**40)])
        d.maybe_input([1], (0, 0.6))
        d.maybe_input([1], (0, 0.6))
