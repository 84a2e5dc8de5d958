"""The corrections of docs/numerics/versions.md, in neighbouring operators, types and modes."""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from case import Tolerance
from judged import Judged, noise, write_all

EXACT = Tolerance(ulps=0)
MODES = ("nearest", "linear", "cubic")


def write(folder: Path) -> None:
    write_all(sys.modules[__name__], folder)


def resize_joins_corners() -> Iterator[Judged]:
    transforms = ("align_corners", "tf_crop_and_resize")
    for mode, transform, scale in product(MODES, transforms, (0.5, 0.65, 1.3, 1.7)):
        nodes = f"""y = Resize <mode = "{mode}", coordinate_transformation_mode = "{transform}">
            (x, roi, scales)"""
        constants = {"roi": np.float32([0, 0, 0.125, 0, 1, 1, 0.875, 1])}
        inputs = {"x": noise(1, 2, 7, 9), "scales": np.float32([1, 1, scale, 1.05])}
        yield Judged(f"{mode}-{transform}-{scale}", nodes, inputs, constants)


def antialiased_resize_joins_corners() -> Iterator[Judged]:
    for mode, scale in product(MODES[1:], (0.5, 0.65, 1.3)):
        nodes = f"""y = Resize <mode = "{mode}", antialias = 1, exclude_outside = 1,
            coordinate_transformation_mode = "align_corners"> (x, , scales)"""
        inputs = {"x": noise(1, 2, 7, 9), "scales": np.float32([1, 1, scale, scale])}
        yield Judged(f"{mode}-{scale}", nodes, inputs)


def symmetric_resize_keeps_ties() -> Iterator[Judged]:
    for rounding, length, scale in (("ceil", 5, 1.5), ("round_prefer_floor", 2, 0.75)):
        nodes = f"""y = Resize <coordinate_transformation_mode = "half_pixel_symmetric",
            nearest_mode = "{rounding}"> (x, , scales)"""
        inputs = {"x": noise(1, 1, length, 2), "scales": np.float32([1, 1, scale, 1])}
        yield Judged(rounding, nodes, inputs, tolerance=EXACT)


def resize_to_same_size() -> Iterator[Judged]:
    x, scales = noise(1, 2, 5, 6), np.float32([1, 1, 1.19, 1.1])
    transforms = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric")
    for mode, transform in product(MODES, transforms):
        nodes = f"""y = Resize <mode = "{mode}", coordinate_transformation_mode = "{transform}",
            nearest_mode = "floor"> (x, , scales)"""
        yield Judged(f"{mode}-{transform}", nodes, {"x": x, "scales": scales}, tolerance=EXACT)
    for mode, (op, opset) in product(MODES[:2], (("Upsample", 9), ("Resize", 10))):
        nodes = f'y = {op} <mode = "{mode}"> (x, scales)'
        yield Judged(f"{mode}-{op}", nodes, {"x": x}, {"scales": scales}, opset, tolerance=EXACT)


def loop_breaks() -> Iterator[Judged]:
    for trips, last in product((1, 5), (0, 2, 9)):
        nodes = """y, y_rows = Loop (n, , x) <body = b (int64 i, bool go, float[2] a)
            => (bool more, float[2] sum, float[2] row) {
                more = Less (i, last)  sum = Add (a, a)  row = Neg (a) }>"""
        inputs = {"n": np.array(trips), "x": noise(2)}
        yield Judged(f"{trips}-{last}", nodes, inputs, {"last": last}, tolerance=EXACT)


def loop_takes_declared_ranks() -> Iterator[Judged]:
    for index, condition, is_given in product(("", "[1]"), ("", "[1]"), (True, False)):
        nodes = f"""y_indices, y_conditions = Loop (n, {"c" if is_given else '""'})
            <body = b (int64{index} i, bool{condition} go)
            => (bool{condition} more, int64{index} j, bool{condition} was) {{
                more = Identity (go)  j = Neg (i)  was = Not (go) }}>"""
        inputs = {"n": np.array(3), "c": np.array([True] if condition else True)}
        label = f"{len(index) // 3}-{len(condition) // 3}-{is_given}"
        yield Judged(label, nodes, inputs, tolerance=EXACT)


def attention_ends_at_last_valid_key() -> Iterator[Judged]:
    for queries, has_mask in product((1, 3, 70), (False, True)):
        inputs = {"q": noise(3, 4, queries, 8)}
        inputs |= {"k": noise(3, 2, 80, 8, seed=1), "v": noise(3, 2, 80, 8, seed=2)}
        inputs |= {"counts": np.array([80, 72, 2]), "mask": noise(queries, 80, seed=3)}
        nodes = f"y = Attention <is_causal = 1> (q, k, v, {'mask' * has_mask}, , , counts)"
        yield Judged(f"{queries}-{has_mask}", nodes, inputs, opset=24)


def last_query_sees_all_keys() -> Iterator[Judged]:
    for queries, keys, past in product((1, 2), (2, 5), (0, 3)):
        inputs = {"q": noise(2, queries, 8), "k": noise(2, keys, 8, seed=1)}
        inputs |= {"v": noise(2, keys, 8, seed=2)}
        inputs |= {"pk": noise(2, 2, past, 4, seed=3), "pv": noise(2, 2, past, 4, seed=4)}
        nodes = f"""y{", y_keys, y_values" * bool(past)} = com.microsoft.MultiHeadAttention
            <num_heads = 2, unidirectional = 1> (q, k, v{", , , , pk, pv" * bool(past)})"""
        yield Judged(f"{queries}-{keys}-{past}", nodes, inputs)


def gemm_ignores_addend() -> Iterator[Judged]:
    for dtype, alpha, shape in product((np.float32, np.float64), (1.0, 0.5), ((), (4,), (3, 4))):
        nodes = f"p = Gemm <alpha = {alpha}, beta = 0.0> (a, b, c)  y = Neg (p)"
        constants = {"b": noise(5, 4, seed=1, dtype=dtype), "c": np.full(shape, np.nan, dtype)}
        label = f"{dtype.__name__}-{alpha}-{len(shape)}"
        yield Judged(label, nodes, {"a": noise(3, 5, dtype=dtype)}, constants)


def range_length() -> Iterator[Judged]:
    limits = ((-1, 1.1, 0.7), (1, -1.1, -0.7), (0.1, 0.7, 0.2), (-0.3, 1.7, 0.1), (0, 1, 0.1))
    for dtype, (index, numbers) in product((np.float32, np.float64), enumerate(limits)):
        inputs = {name: np.array(x, dtype) for name, x in zip("abc", numbers, strict=True)}
        yield Judged(f"{dtype.__name__}-{index}", "y = Range (a, b, c)", inputs)


def oversized_window() -> Iterator[Judged]:
    pools = {
        "max": "y, y_indices = MaxPool <",
        "average": "y = AveragePool <",
        "padded_average": "y = AveragePool <count_include_pad = 1,",
        "lp": "y = LpPool <",
    }
    windows = {
        "plain": "kernel_shape = [3, 2], strides = [2, 2]",
        "valid": 'kernel_shape = [4, 7], strides = [3, 3], auto_pad = "VALID"',
        "padded": "kernel_shape = [4, 2], strides = [2, 1], pads = [1, 0, 0, 0]",
    }
    for pool, window, opset in product(pools, windows, (12, 19)):
        nodes = f"{pools[pool]} {windows[window]}> (x)"
        yield Judged(f"{pool}-{window}-{opset}", nodes, {"x": noise(2, 3, 2, 5)}, opset=opset)
    for counts_padding in (0, 1):
        nodes = f"""y = com.microsoft.QLinearAveragePool <count_include_pad = {counts_padding},
            kernel_shape = [3, 2], strides = [2, 2]> (x, scale, zero, scale, zero)"""
        x = (np.arange(20).reshape(1, 2, 2, 5) * 12).astype(np.uint8)
        constants = {"scale": np.float32(0.5), "zero": np.uint8(0)}
        yield Judged(f"quantized-{counts_padding}", nodes, {"x": x}, constants, tolerance=EXACT)


def squeeze_by_empty_list() -> Iterator[Judged]:
    x, axes = {"x": noise(1, 2, 1, 3)}, {"axes": np.zeros(0, np.int64)}
    nodes = "y = Squeeze (x, axes)  y_shape = Shape (y)"
    yield Judged("fed", nodes, x | axes, tolerance=EXACT)
    yield Judged("constant", nodes, x, axes, tolerance=EXACT)
    nodes = "y = Squeeze <axes: ints = []> (x)  y_shape = Shape (y)"
    yield Judged("attribute", nodes, x, opset=11, tolerance=EXACT)


def cast_to_plain_text() -> Iterator[Judged]:
    numbers = {
        np.float16: [1, -2048, 10000, 33344, 65504],
        np.float32: [1e5, -3e6, 2e7, 99999992, 1e8, 0.25, 0],
        np.float64: [1e5, -3e6, 99999999, 1e8, 1e20, 0.0001, 0.0005, 0.00001],
    }
    for dtype, values in numbers.items():
        nodes = "y = Cast <to = 8> (x)"
        yield Judged(dtype.__name__, nodes, {"x": np.array(values, dtype)}, tolerance=EXACT)


def scalar_fed_as_vector() -> Iterator[Judged]:
    nodes = """y_shape = Shape (x)  y_list = Unsqueeze (x, axes)  y_same = Identity (x)
        y_picked = Gather (table, x)"""
    constants = {"axes": [0], "table": noise(3, 2)}
    for x in (np.array(2), np.array([2])):
        yield Judged(f"{x.ndim}", nodes, {"x": x}, constants, scalars=("x",), tolerance=EXACT)
