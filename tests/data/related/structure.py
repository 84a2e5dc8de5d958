"""Graphs that resemble a familiar pattern without being it, and rules about scopes and windows."""

import itertools
from collections.abc import Iterator

import numpy as np
from related.variant import FLOATS, HALVES, Variant, array, noise, number, whole


def bias_broadcasts_product() -> Iterator[Variant]:
    shapes = [(1, 3), (2, 1), (4, 1, 1), (4, 2, 3), ()]
    for dtype, shape, columns in itertools.product(FLOATS[::2], shapes, (1, 3)):
        a, b, c = whole(dtype, 2, 5), whole(dtype, 5, columns, seed=1), whole(dtype, *shape, seed=2)
        nodes = """p = MatMul (a, b)  y = Add (p, c)  q = Gemm (a, b)  z = Sub (c, q)
            r = Conv (image, kernel)  w = Add (r, c)"""
        product = a @ b + dtype.type(0)
        outputs = {"y": product + c, "z": c - product, "w": product.T[np.newaxis].mT + c}
        constants = {"b": b, "c": c, "kernel": a[..., np.newaxis]}
        label = f"{dtype}-{columns}-{'x'.join(map(str, shape))}"
        yield Variant(label, nodes, {"a": a, "image": b[np.newaxis]}, outputs, constants)


def transpose_before_operator() -> Iterator[Variant]:
    nodes = """t = Transpose <perm = {}> (x)  left = MatMul (t, w)  right = MatMul (w, t)
        sum = ReduceSum <keepdims = 0> (t, axes)  top = ReduceMax (t, axes)
        at = ArgMax <axis = 1> (t)  running = CumSum (t, axis)  picked = Gather <axis = 1> (t, axes)
        joined = Concat <axis = 1> (t, x)  twice = Transpose <perm = [1, 2, 0]> (t)"""
    for order in itertools.permutations(range(3)):
        x, w = whole(np.float32, 3, 3, 3), whole(np.float32, 3, 3, seed=1)
        t = x.transpose(order)
        outputs = {"left": t @ w + 0, "right": w @ t + 0, "sum": t.sum(2), "running": t.cumsum(1)}
        outputs |= {"top": t.max(2, keepdims=True), "at": t.argmax(1, keepdims=True)}
        outputs |= {"picked": t[:, 2:], "joined": np.hstack([t, x]), "twice": t.transpose(1, 2, 0)}
        constants = {"w": w, "axes": [2], "axis": 1}
        label = "".join(map(str, order))
        yield Variant(label, nodes.format(list(order)), {"x": x}, outputs, constants)


def lookalike_without_keepdims() -> Iterator[Variant]:
    nodes = """top = ReduceMax <keepdims = {0}> (x, axes)  shifted = Sub (x, top)
        squares = Mul (shifted, shifted)  mean = ReduceMean <keepdims = {0}> (squares, axes)
        bumped = Add (mean, one)  root = Sqrt (bumped)  y = Div (x, root)"""
    for dtype, axis, keeps in itertools.product(FLOATS[2:], (0, 1), (0, 1)):
        x = whole(dtype, 8, 8)
        shifted = x - x.max(axis, keepdims=bool(keeps))
        y = x / np.sqrt((shifted * shifted).mean(axis, keepdims=bool(keeps)) + 1)
        constants = {"axes": [axis], "one": array(1, dtype)}
        yield Variant(f"{dtype}-{axis}-{keeps}", nodes.format(keeps), {"x": x}, {"y": y}, constants)


def pad_before_window() -> Iterator[Variant]:
    nodes = """p = Pad <mode = "{}"> (x, pads, fill)  top = MaxPool <kernel_shape = [2]> (p)
        mean = AveragePool <kernel_shape = [2]> (p)  sum = Conv (p, ones)"""
    fills = [("constant", 0), ("constant", 2), ("edge", 0), ("reflect", 0), ("wrap", 0)]
    for dtype, (mode, fill) in itertools.product(FLOATS, fills):
        x = array([[[-1, -2, -4, -8]]], dtype)
        options = {"constant_values": fill} if mode == "constant" else {}
        p = np.pad(array(x, np.float64), [(0, 0), (0, 0), (1, 1)], mode, **options)
        left, right = p[..., :-1], p[..., 1:]
        outputs = {"top": np.maximum(left, right), "mean": (left + right) / 2, "sum": left + right}
        yield Variant(
            f"{dtype}-{mode}-{fill}",
            nodes.format(mode),
            {"x": x},
            {name: array(y, dtype) for name, y in outputs.items()},
            {"pads": [0, 0, 1] * 2, "fill": array(fill, dtype), "ones": np.ones((1, 1, 2), dtype)},
        )


def ceil_mode_windows() -> Iterator[Variant]:
    window = "kernel_shape = [2], strides = [2], ceil_mode = 1"
    nodes = f"""mean = AveragePool <{window}, count_include_pad = 1> (x)
        top = MaxPool <{window}> (x)  norm = LpPool <{window}, p = 1> (x)
        padded_mean = AveragePool <{window}, pads = [1, 1], count_include_pad = 1> (x)
        padded_norm = LpPool <{window}, pads = [1, 1], p = 1> (x)
        padded_top = MaxPool <{window}, pads = [1, 1]> (x)"""
    results = {"mean": [-3, -8], "top": [-2, -8], "norm": [6, 8]}
    results |= {"padded_mean": [-1, -6], "padded_norm": [2, 12], "padded_top": [-2, -4]}
    for dtype in FLOATS:
        outputs = {name: array([[y]], dtype) for name, y in results.items()}
        yield Variant(dtype.name, nodes, {"x": array([[[-2, -4, -8]]], dtype)}, outputs)


def nearest_exact_tie() -> Iterator[Variant]:
    roundings = {  # Of the fraction n / d, in whole numbers.
        "round_prefer_ceil": lambda n, d: (2 * n + d) // (2 * d),
        "round_prefer_floor": lambda n, d: -((d - 2 * n) // (2 * d)),
        "floor": lambda n, d: n // d,
        "ceil": lambda n, d: -(-n // d),
    }
    transforms = {
        "half_pixel": lambda i, old, new: ((2 * i + 1) * old - new, 2 * new),
        "asymmetric": lambda i, old, new: (i * old, new),
        "align_corners": lambda i, old, new: (i * (old - 1), new - 1),
    }
    sizes = (7, 14, 22, 41, 46, 78)
    for rounding, transform in itertools.product(roundings, transforms):
        attributes = f'nearest_mode = "{rounding}", coordinate_transformation_mode = "{transform}"'
        nodes = " ".join(f'y{n} = Resize <{attributes}> (x, "", "", size{n})' for n in sizes)
        outputs = {}
        for new in sizes:
            places = roundings[rounding](*transforms[transform](np.arange(new), 26, new))
            outputs[f"y{new}"] = array(np.clip(places, 0, 25), np.float32)
        inputs = {"x": np.arange(26, dtype=np.float32)}
        yield Variant(
            f"{rounding}-{transform}", nodes, inputs, outputs, {f"size{n}": [n] for n in sizes}
        )


def dequantized_constant() -> Iterator[Variant]:
    nodes = """real = DequantizeLinear (weights, half)  square = Reshape (real, dims)
        turned = Transpose (square)  y = Add (turned, x)  z = MatMul (x, square)"""
    for dtype in (np.int8, np.uint8, np.int16, np.int32):
        weights, x = array([-128, -6, 10, 127], dtype), whole(np.float32, 2, 2)
        square = array(weights, np.float32).reshape(2, 2) / 2
        constants = {"weights": weights, "half": np.float32(0.5), "dims": [2, 2]}
        outputs = {"y": square.T + x, "z": x @ square}
        yield Variant(dtype.__name__, nodes, {"x": x}, outputs, constants)


def node_order() -> Iterator[Variant]:
    for dtype in HALVES:
        lines = ["wide = Cast <to = 1> (c)", "a = Abs (c)  top = Max (y, a)", "n = Neg (c)"]
        x, y = array([-1.5], dtype), noise(dtype, 23, 1, 3)
        outputs = {
            "wide": np.float32([-1]),
            "top": np.maximum(y, array(1, dtype)),
            "n": array([1], dtype),
        }
        for index, order in enumerate(itertools.permutations(lines)):
            nodes = " ".join(["c = Ceil (x)", *order])
            yield Variant(f"{dtype}-{index}", nodes, {"x": x, "y": y}, outputs)


def function_uses_model_opset() -> Iterator[Variant]:
    """Operators whose meaning or function body changed between opsets, inside a local function."""
    for dtype, opset in itertools.product((np.float16, np.float32), (11, 13, 18, 22)):
        x = np.zeros((1, 2, 4), dtype)
        count = 8 if opset < 13 else 2  # Before opset 13, the axes from `axis` on count as one.
        hard = np.zeros_like(x)
        hard[0, 0, : 1 if opset < 13 else 4] = 1
        outputs = {"y": x + 1 / count, "log": x - dtype(np.log(count)), "hard": hard}
        functions = f"""<domain: "local", opset_import: ["" : {opset}]>
            All <result: int, along: int = 1> (v) => (a, b, c) {{
              s = Softmax <axis: int = @along> (v)  a = Cast <to: int = @result> (s)
              b = LogSoftmax <axis: int = @along> (v)  c = Hardmax <axis: int = @along> (v) }}"""
        nodes = f"y, log, hard = local.All <result = {number(dtype)}> (x)"
        yield Variant(
            f"{dtype.__name__}-{opset}", nodes, {"x": x}, outputs, {}, 1, functions, opset
        )


def scopes_reuse_names() -> Iterator[Variant]:
    def body(k: int) -> str:
        return f"<float k = {{{k}}}> {{ t = Mul (v, k)  out = Neg (t)"

    forms = {
        "Loop": lambda k: (
            f"""Loop (one, yes, x) <body = b (int64 i, bool go, float[1,2] v)
            => (bool more, float[1,2] out) {body(k)}  more = Identity (go) }}>"""
        ),
        "Scan": lambda k: (
            f"""Scan (x) <num_scan_inputs = 1,
            body = b (float[2] v) => (float[2] out) {body(k)} }}>"""
        ),
        "function": lambda k: f"local.Scale <k = {k}.0> (x)",
    }
    functions = """<domain: "local", opset_import: ["" : 24]> Scale <k> (v) => (out) {
        p = Constant <value_float: float = @k> ()  t = Mul (v, p)  out = Neg (t) }"""
    for name, form in forms.items():
        x = np.float32([[1, 3]])
        nodes, outputs = f"p = {form(2)}  q = {form(5)}", {"p": -2 * x, "q": -5 * x}
        yield Variant(name, nodes, {"x": x}, outputs, {"one": 1, "yes": True}, functions=functions)
