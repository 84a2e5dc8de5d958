"""Shapes, copies, indexing, sequences and control flow."""

from collections.abc import Iterator

import numpy as np
from judged import Judged, noise
from sweep.row import (
    MAPS,
    NEAR,
    SCALES,
    TOKENS,
    Fixed,
    codes,
    integers,
    number,
    row,
    truths,
    weights,
)


def views() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x = noise(*shape)
        yield from (row(size, name, x) for name in ("Flatten", "Shape", "Size"))
        yield row(size, "Reshape", x, Fixed([64, -1]))
        yield from (row(size, name, x, Fixed([0])) for name in ("Squeeze", "Unsqueeze"))
        yield row(size, "ConstantOfShape", np.array(shape))
        yield row(size, "EyeLike", x.reshape(64, -1))
        yield row(size, "Range", np.array(0), np.array(x.size // 16), np.array(1))
        yield row(size, f"Constant <value_floats = {[0.5] * (x.size // 64)}>")


def copies() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x, (_, _, side, _) = noise(*shape), shape
        for label, order in ("last", [0, 2, 3, 1]), ("heads", [0, 2, 1, 3]), ("keys", [0, 1, 3, 2]):
            yield row(f"{label}-{size}", f"Transpose <perm = {order}>", x)
        picture = codes(1, 4 * side, 4 * side, 3)
        yield row(f"uint8-{size}", "Transpose <perm = [0, 3, 1, 2]>", picture)
        yield row(f"int64-{size}", "Transpose", integers(64, side * side))
        for axis in 1, 3:
            yield row(f"{axis}-{size}", f"Concat <axis = {axis}>", x, x + 1)
            yield row(f"{axis}-{size}", f"Split <axis = {axis}, num_outputs = 2>", x, outputs=2)
            yield row(f"{axis}-{size}", "Slice", x, Fixed([1]), Fixed([-1]), Fixed([axis]))
        yield row(f"pairs-{size}", "Concat <axis = 4>", x[..., None], x[..., None] + 1)
        steps = Fixed([0, 0]), Fixed([side, side]), Fixed([2, 3]), Fixed([2, 2])
        yield row(f"steps-{size}", "Slice", x, *steps)
        for mode in "constant", "reflect", "edge":
            yield row(f"{mode}-{size}", f'Pad <mode = "{mode}">', x, Fixed([0, 0, 2, 2] * 2))
        yield row(size, "Expand", x[:, :1].copy(), Fixed(shape))
        yield row(f"last-{size}", "Expand", x[..., :1].copy(), Fixed(shape))
        yield row(size, "Tile", x[:, :16].copy(), Fixed([1, 2, 1, 2]))
        for mode in "DCR", "CRD":
            yield row(f"{mode}-{size}", f'DepthToSpace <blocksize = 2, mode = "{mode}">', x)
        yield row(size, "SpaceToDepth <blocksize = 2>", x)
        yield row(size, "CenterCropPad <axes = [2, 3]>", x, Fixed([side - 4, side + 4]))
        yield row(size, "Trilu", x)
        lengths = integers(64, below=side) + 1
        yield row(size, "ReverseSequence <batch_axis = 0, time_axis = 1>", x[0], lengths)
        blocks = Fixed([side + 1, side + 1]), Fixed([2, 2])
        yield row(size, "Col2Im", x.reshape(1, 64, -1), *blocks)


def indexing() -> Iterator[Judged]:
    for size, (_, rows, width) in TOKENS.items():
        x = noise(rows, width)
        yield row(f"table-{size}", "Gather", weights(4000, width), integers(rows, below=4000))
        yield row(f"columns-{size}", "Gather <axis = 1>", x, integers(width // 2, below=width))
        for axis, length in enumerate(x.shape):
            places = integers(*x.shape, below=length)
            yield row(f"{axis}-{size}", f"GatherElements <axis = {axis}>", x, places)
            scatter = f'ScatterElements <axis = {axis}, reduction = "add">'
            yield row(f"{axis}-{size}", scatter, x, places, x)
        yield row(
            size, "Scatter <axis = 1>", x, integers(rows, 1, below=width), noise(rows, 1), opset=10
        )
        pairs = np.stack(np.unravel_index(np.arange(0, x.size, 5), x.shape), 1)
        some = np.arange(0, rows, 2)[:, None]
        for label, places in ("rows", some), ("points", pairs):
            yield row(f"{label}-{size}", "GatherND", x, places)
            yield row(f"{label}-{size}", "ScatterND", x, places, -x[tuple(places.T)])
        cache = noise(1, 4, rows, 64)
        yield row(size, "TensorScatter", cache, noise(1, 4, 1, 64), np.array([7]), opset=24)
        yield row(size, "OneHot", integers(rows), Fixed([width]), Fixed(np.float32([0, 1])))
        yield row(size, "NonZero", truths(rows, width))
        yield row(size, "Compress <axis = 0>", x, truths(rows))
        yield row(f"flat-{size}", "Compress", x, truths(x.size))
        yield row(size, "Unique", integers(rows * 64, below=1000), outputs=4)
        for count in 5, 100:
            yield row(f"{count}-{size}", "TopK", x, Fixed([count]), outputs=2)
        yield row(f"vocabulary-{size}", "TopK", x.reshape(1, -1), Fixed([50]), outputs=2)


def containers() -> Iterator[Judged]:
    split = "parts = SplitToSequence (x)"
    joined = "y = ConcatFromSequence <axis = 0>"
    body = "<body = g (float[1, 384] a) => (float[1, 384] b) { b = Relu (a) }>"
    graphs = {
        "SplitToSequence": f"{split}  y = SequenceLength (parts)",
        "SequenceAt": f"{split}  y = SequenceAt (parts, one)",
        "SequenceErase": f"{split}  rest = SequenceErase (parts, one)  {joined} (rest)",
        "SequenceInsert": f"no = SequenceEmpty ()  all = SequenceInsert (no, x)  {joined} (all)",
        "SequenceConstruct": f"both = SequenceConstruct (x, x)  {joined} (both)",
        "SequenceMap": f"{split}  all = SequenceMap {body} (parts)  {joined} (all)",
        "Optional": "o = Optional (x)  y = OptionalGetElement (o)  y_has = OptionalHasElement (o)",
        "If": """top = ReduceMax <keepdims = 0> (x)  c = Cast <to = 9> (top)
            y = If <then_branch = g () => (float[] a) { a = Relu (x) },
                    else_branch = g () => (float[] b) { b = Neg (x) }> (c)""",
        "Loop": """y = Loop <body = g (int64 i, bool c, float[] s) => (bool d, float[] t) {
            d = Identity (c)  r = Gather (x, i)  t = Add (s, r) }> (count, , start)""",
        "Scan": """y, y_all = Scan <num_scan_inputs = 1, body = g (float[384] s, float[384] r) =>
            (float[384] t, float[384] u) { t = Add (s, r)  u = Identity (t) }> (start, x)""",
    }
    for size, scale in SCALES.items():
        constants = {"one": number(1, np.int64).value, "count": 16 * scale, "start": noise(384)}
        for name, nodes in graphs.items():
            inputs = {"x": noise(16 * scale, 384)}
            yield Judged(f"{name}-{size}", nodes, inputs, constants, tolerance=NEAR)
