import numpy as np
from differential.draw import Draw, draws
from differential.values import Specials, is_integer, type_number
from onnx import helper, numpy_helper

COPIES = {"exact": True, "specials": Specials.ALL}
INT64_MAX = 2**63 - 1


@draws("Identity Size", **COPIES)
def identity(d: Draw) -> None:
    d.input(d.shape())


@draws("Shape", **COPIES)
def shape_of(d: Draw) -> None:
    x = d.input(d.shape())
    d.maybe(start=d.integer(-6, 6), end=d.integer(-6, 6))
    d.expected = [np.array(x.shape[d.get("start") : d.get("end")])]


@draws("Constant", **COPIES, widens=False)
def constant(d: Draw) -> None:
    value = d.tensor(d.type("T"), d.shape())
    places = np.flatnonzero(d.rng.random(value.size) < 0.3)
    forms = {
        "value_float": np.float32(d.real(-3, 3)),
        "value_floats": d.tensor(np.float32, [d.size(False)]),
        "value_int": np.int64(d.integer(-9, 9)),
        "value_ints": d.tensor(np.int64, [d.size(False)]),
        "value_string": d.tensor(object, []),
        "value_strings": d.tensor(object, [d.size(False)]),
    }
    if d.has("value_int") and d.chance(0.4):
        name = d.pick(*forms)
        value = forms[name]
        d.set(**{name: value.tolist()})
    elif d.has("sparse_value") and value.ndim and value.size and d.chance(0.3):
        listed, value = (
            value.ravel()[places],
            np.full_like(value, "" if value.dtype == np.object_ else 0),
        )
        value.ravel()[places] = listed
        indices = d.pick(places, np.stack(np.unravel_index(places, value.shape), axis=1))
        parts = map(numpy_helper.from_array, (listed, indices))
        d.set(sparse_value=helper.make_sparse_tensor(*parts, value.shape))
    else:
        d.set(value=numpy_helper.from_array(value))
    d.expected = [value]


@draws("ConstantOfShape", **COPIES)
def constant_of_shape(d: Draw) -> None:
    d.given(d.shape())
    d.maybe(value=numpy_helper.from_array(d.tensor(d.type("T2"), [1])))


@draws("EyeLike", **COPIES)
def eye_like(d: Draw) -> None:
    d.input(d.shape(2, 2))
    d.maybe(k=d.integer(-6, 6), dtype=type_number(d.type("T2")))


@draws("Range")
def range_of(d: Draw) -> None:
    unit = 1 if is_integer(d.type()) else 0.25
    for steps in (d.integer(-30, 30), d.integer(-30, 30), d.pick(-7, -2, -1, 1, 1, 3, 5)):
        d.given(steps * unit)


@draws("Reshape", **COPIES)
def reshape(d: Draw) -> None:
    shape = list(d.input(d.shape()).shape)
    target = [int(size) for size in d.rng.permutation(shape + [1] * d.integer(0, 1))]
    if len(target) > 1 and d.chance():
        target[:2] = [target[0] * target[1]]
    if 0 in target and not d.has("allowzero"):
        target = shape
    d.set(allowzero=int(0 in target or d.chance(0.2)))
    if target and 0 not in target and d.chance():
        target[d.integer(0, len(target) - 1)] = -1
    if not d.get("allowzero"):
        copied = [
            i for i, pair in enumerate(zip(target, shape, strict=False)) if len(set(pair)) == 1
        ]
        target = [0 if i in copied and d.chance() else size for i, size in enumerate(target)]
    d.given(target)


@draws("Flatten", **COPIES)
def flatten(d: Draw) -> None:
    rank = d.input(d.shape()).ndim
    if d.chance(0.8) or not rank:
        d.set(axis=d.signed(d.integer(0, rank), rank))


@draws("Squeeze", **COPIES, infers="types")
def squeeze(d: Draw) -> None:
    shape = d.shape(1, 5)
    axes = d.axes(len(shape))
    for axis in axes:
        shape[axis] = 1
    x = d.input(shape)
    if is_listed := d.chance(0.7):
        d.operand("axes", axes)
    d.expected = [x.squeeze(tuple(axes) if is_listed else None)]


@draws("Unsqueeze", **COPIES)
def unsqueeze(d: Draw) -> None:
    x = d.input(d.shape())
    added = d.integer(1, 3)
    axes = d.axes(x.ndim + added, added)[:added]
    d.operand("axes", axes)
    d.expected = [np.expand_dims(x, axes)]


@draws("Transpose", **COPIES)
def transpose(d: Draw) -> None:
    if rank := d.input(d.shape(0, 6)).ndim:
        d.maybe(perm=d.rng.permutation(rank).tolist())


@draws("Expand", **COPIES)
def expand(d: Draw) -> None:
    shape = d.shape()
    x = d.input(d.broadcastable(shape))
    target = d.given(d.broadcastable(shape))
    d.expected = [np.broadcast_to(x, np.broadcast_shapes(x.shape, target))]


@draws("Tile", **COPIES)
def tile(d: Draw) -> None:
    d.given([d.pick(0, *[1, 2, 3] * 4) for _ in d.input(d.shape(0, 3)).shape])


@draws("Concat", **COPIES)
def concat(d: Draw) -> None:
    shape = d.shape(1)
    d.set(axis=d.axis(len(shape)))
    for _ in range(d.integer(1, 5)):
        shape[d.get("axis")] = d.integer(0, 5)
        d.input(shape)


@draws("Split", **COPIES)
def split(d: Draw) -> None:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)))
    sizes = d.integers(0, 5, d.integer(1, 4))
    if is_even := d.chance(0.4):
        sizes = [sizes[0] or 2] * len(sizes)
        if d.has("num_outputs"):
            sizes[-1] -= d.integer(0, min(len(sizes), sizes[-1]) - 1)
        d.set(num_outputs=len(sizes))
    shape[d.get("axis")] = sum(sizes)
    d.input(shape)
    if not is_even:
        d.operand("split", sizes)
    d.outputs = [True] * len(sizes)


@draws("Slice", **COPIES, judge="onnxruntime")
def slice_of(d: Draw) -> None:
    x = d.input(d.shape(1))
    axes = d.axes(x.ndim)
    if not (is_listed := d.chance(0.7)):
        axes = list(range(x.ndim))
    far = INT64_MAX if d.has("starts") or d.type() == np.int64 else 2**31 - 1
    steps = [d.pick(1, 1, 2, 3, -1, -2, 50) if d.version >= 10 and is_listed else 1 for _ in axes]

    def bound(axis: int, outermost: int) -> int:
        return d.pick(outermost, d.integer(-x.shape[axis] - 2, x.shape[axis] + 2))

    pairs = list(zip(axes, np.sign(steps).tolist(), strict=True))
    d.operand("starts", [bound(axis, 0 if sign > 0 else -1) for axis, sign in pairs])
    d.operand("ends", [bound(axis, far - 1 if sign > 0 else -far - 1) for axis, sign in pairs])
    if is_listed:
        d.operand("axes", axes)
        if d.version >= 10:
            d.given(steps)


@draws("Pad", **COPIES, judge="onnxruntime")
def pad(d: Draw) -> None:
    d.maybe(mode=d.pick("constant", "reflect", "edge", *["wrap"] * (d.version >= 19)))
    mode = d.get("mode")
    x = d.input(d.shape(1, empty=mode == "constant"))
    is_listed = d.version >= 18 and d.chance()
    axes = d.axes(x.ndim) if is_listed else range(x.ndim)

    def amount(size: int) -> int:
        if mode == "constant":
            return d.integer(-(size // 2), 3) if d.chance(0.3) else d.integer(0, 3)
        return d.integer(0, min(size - 1, 3) if mode == "reflect" else 3)

    d.operand("pads", [amount(x.shape[axis]) for axis in [*axes, *axes]])
    d.maybe(value=d.real(-3, 3))
    if d.version >= 11:
        d.maybe_input([])
    if is_listed and d.given(axes).dtype == np.int32:
        d.amend(infers="nothing")


@draws("CenterCropPad", **COPIES)
def center_crop_pad(d: Draw) -> None:
    rank = d.input(d.shape(1, empty=False)).ndim
    d.maybe(axes=d.axes(rank))
    d.given(d.integers(1, 8, len(d.get("axes", range(rank)))))


@draws("DepthToSpace SpaceToDepth", **COPIES)
def blocks(d: Draw) -> None:
    block = d.integer(1, 3)
    factors = [1, block**2, 1, 1] if d.op == "DepthToSpace" else [1, 1, block, block]
    d.input(np.multiply(d.shape(4, 4), factors).tolist())
    d.set(blocksize=block)
    d.maybe(mode=d.pick("DCR", "CRD"))


@draws("Trilu", **COPIES)
def trilu(d: Draw) -> None:
    d.input(d.shape(2))
    d.maybe_given(d.integer(-7, 7))
    d.maybe(upper=d.flag())


@draws("ReverseSequence", **COPIES)
def reverse_sequence(d: Draw) -> None:
    x = d.input(d.shape(2))
    time = d.flag()
    d.set(time_axis=time, batch_axis=1 - time)
    d.input([x.shape[1 - time]], (min(1, x.shape[time]), x.shape[time]))
