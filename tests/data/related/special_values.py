"""Zeros keep their signs, NaN propagates, and extremes and empty tensors give the right answer."""

import itertools
from collections.abc import Iterator

import ml_dtypes
import numpy as np
from differential import contract
from related.variant import FLOATS, Variant, array, noise, whole

SPECIALS = [0.0, -0.0, np.nan, np.inf, -np.inf, 1.5, -2.0] * 5


def neutral_operand() -> Iterator[Variant]:
    """Operations that look as if they did nothing, or as if they gave a constant."""
    for dtype in FLOATS:
        x = array(SPECIALS, dtype)
        zero, minus_zero, one = (array(value, dtype) for value in (0.0, -0.0, 1.0))
        results = {
            "Add (x, zero)": x + zero,
            "Add (minus_zero, x)": minus_zero + x,
            "Sub (x, zero)": x - zero,
            "Sub (x, minus_zero)": x - minus_zero,
            "Sub (zero, x)": zero - x,
            "Sum (x, zero, minus_zero)": x + zero,
            "Mul (x, zero)": x * zero,
            "Mul (x, minus_zero)": x * minus_zero,
            "Div (x, zero)": x / zero,
            "Div (x, minus_zero)": x / minus_zero,
            "Div (zero, x)": zero / x,
            "Sub (x, x)": x - x,
            "Div (x, x)": x / x,
            "Equal (x, x)": ~np.isnan(x),
            "Max (x, minus_zero)": array(contract.maximum(x, minus_zero), dtype),
            "Min (zero, x)": array(contract.minimum(x, zero), dtype),
            "Abs (x)": np.abs(x),
            "Sign (x)": array(np.sign(contract.wide(x)), dtype),
            "Where (is_nan, minus_zero, x)": np.where(np.isnan(x), minus_zero, x),
            "Mul (huge, zero)": one / zero * zero,
        }
        nodes = "is_nan = IsNaN (x)  huge = Div (one, zero) "
        nodes += " ".join(f"y{i} = {node}" for i, node in enumerate(results))
        outputs = {f"y{i}": np.asarray(y) for i, y in enumerate(results.values())}
        constants = {"zero": zero, "minus_zero": minus_zero, "one": one}
        yield Variant(dtype.name, nodes, {"x": x}, outputs, constants)


def extremes_propagate_nan() -> Iterator[Variant]:
    """Each row has its NaN in another place, so that every lane and the tail see one."""
    nodes = """high = ReduceMax <keepdims = 0> (x, last)  low = ReduceMin <keepdims = 0> (x, last)
        across = ReduceMax <keepdims = 0> (x, middle)  whole = GlobalMaxPool (x)
        pooled = MaxPool <kernel_shape = [37]> (x)  at = ArgMax <axis = 2> (x)
        least_at = ArgMin <axis = 2> (x)  top, top_at = TopK (x, one)"""
    for dtype in FLOATS:
        x = noise(dtype, 1, 37, 37)
        np.fill_diagonal(x[0], np.nan)
        nans, places = array(np.full((1, 37, 1), np.nan), dtype), np.arange(37).reshape(1, 37, 1)
        outputs = dict.fromkeys(("high", "low", "across"), nans[..., 0])
        outputs |= dict.fromkeys(("whole", "pooled", "top"), nans)
        outputs |= dict.fromkeys(("at", "least_at", "top_at"), places)
        constants = {"last": np.array([2]), "middle": np.array([1]), "one": np.array([1])}
        yield Variant(dtype.name, nodes, {"x": x}, outputs, constants)


def extremes_of_equal_values() -> Iterator[Variant]:
    nodes = """high = ReduceMax (x)  low = ReduceMin (x)  whole = GlobalMaxPool (x)
        pooled, pooled_at = MaxPool <kernel_shape = [37]> (x)  at = ArgMax <axis = 2> (x)
        last_at = ArgMin <axis = 2, select_last_index = 1> (x)  top, top_at = TopK (x, one)
        bottom, bottom_at = TopK <largest = 0> (x, one)"""
    for dtype, value in itertools.product(FLOATS, (np.inf, -np.inf, np.nan, -0.0)):
        x, first = array(np.full((1, 1, 37), value), dtype), np.zeros((1, 1, 1), np.int64)
        outputs = dict.fromkeys(("high", "low", "whole", "pooled", "top", "bottom"), x[..., :1])
        outputs |= dict.fromkeys(("pooled_at", "at", "top_at", "bottom_at"), first)
        outputs["last_at"] = first + 36
        label = f"{dtype}-{value}".replace("--", "-minus-").replace(".", "")
        yield Variant(label, nodes, {"x": x}, outputs, {"one": np.array([1])})


def clip_bounds() -> Iterator[Variant]:
    nodes = """floor = Clip (x, low)  ceiling = Clip (x, "", high)  free = Clip (x)
        spoiled = Clip (x, nan, high)  spoiled_above = Clip (x, low, nan)
        positive = Relu (x)  both = Clip (positive, low, high)  crossed = Clip (x, high, low)"""
    for dtype in FLOATS:
        x = array([*SPECIALS, ml_dtypes.finfo(dtype).max, ml_dtypes.finfo(dtype).min], dtype)
        nans = np.full(x.shape, np.nan)
        outputs = {"floor": contract.maximum(x, -1.0), "ceiling": contract.minimum(x, 1.0)}
        outputs |= {"free": x, "spoiled": nans, "spoiled_above": nans}
        outputs["both"] = contract.minimum(contract.maximum(x, 0.0), 1.0)
        outputs["crossed"] = np.where(np.isnan(x), np.nan, -1)
        bounds = {"low": array(-1, dtype), "high": array(1, dtype), "nan": array(np.nan, dtype)}
        outputs = {name: array(y, dtype) for name, y in outputs.items()}
        yield Variant(f"{dtype}-constant", nodes, {"x": x}, outputs, bounds)
        yield Variant(f"{dtype}-input", nodes, {"x": x} | bounds, outputs)


def tails_keep_their_precision() -> Iterator[Variant]:
    functions = {
        "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "Softplus": lambda x: np.log1p(np.exp(x)),
        "Mish": lambda x: x * np.tanh(np.log1p(np.exp(x))),
        "Exp": np.exp,
    }
    for dtype, op in itertools.product(FLOATS, functions):
        x = array([-6, -8, -9] if dtype == np.float16 else [-17, -30, -60, -80], dtype)
        y = array(functions[op](array(x, np.float64)), dtype)
        yield Variant(f"{dtype}-{op}", f"y = {op} (x)", {"x": x}, {"y": y}, ulps=8)


def faint_bins_keep_their_precision() -> Iterator[Variant]:
    """A vocoder divides a bin's parts, so a nearly constant signal's bins must not cancel to 0."""
    x = array(0.0665 + noise(np.float64, 1, 200, 1) * 1e-8, np.float32)
    window = array(np.sin(np.pi * np.arange(20) / 20) ** 2, np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(array(x[0, :, 0], np.float64), 20)[::5]
    sizes = np.abs(np.fft.rfft(frames * window))[np.newaxis]
    nodes = "bins = STFT (x, step, window)  y = ReduceL2 <keepdims = 0> (bins, last)"
    constants = {"step": 5, "window": window, "last": [-1]}
    yield Variant("float32", nodes, {"x": x}, {"y": array(sizes, np.float32)}, constants, ulps=64)


def softmax_of_extremes() -> Iterator[Variant]:
    nodes = "y = Softmax (x)  log = LogSoftmax (x)  hard = Hardmax (x)  sum = ReduceLogSumExp (x)"
    for dtype, end in itertools.product(FLOATS, ("min", "max")):
        x = np.full((1, 4), getattr(ml_dtypes.finfo(dtype), end), dtype)
        outputs = {"y": [[0.25] * 4], "log": [[-np.log(4)] * 4], "hard": [[1, 0, 0, 0]]}
        outputs = {name: array(y, dtype) for name, y in outputs.items()} | {"sum": x[:, :1]}
        yield Variant(f"{dtype}-{end}", nodes, {"x": x}, outputs, ulps=2)


def reduction_of_nothing() -> Iterator[Variant]:
    results = {"Sum": 0, "SumSquare": 0, "L1": 0, "L2": 0, "Prod": 1, "Mean": np.nan}
    results |= {"Max": -np.inf, "Min": np.inf, "LogSum": -np.inf, "LogSumExp": -np.inf}
    nodes = " ".join(f"y{op} = Reduce{op} (x, axes)" for op in results)
    for dtype in FLOATS:
        outputs = {f"y{op}": array([[y]] * 2, dtype) for op, y in results.items()}
        yield Variant(dtype.name, nodes, {"x": np.zeros((2, 0), dtype)}, outputs, {"axes": [1]})


def reduction_without_axes() -> Iterator[Variant]:
    for dtype in FLOATS:
        x = array([-3, 0.5, 2], dtype)
        results = {"SumSquare": x * x, "L1": np.abs(x), "L2": np.abs(x)}
        results |= dict.fromkeys(("Sum", "Mean", "Prod", "Max", "Min", "LogSumExp"), x)
        results["LogSum"] = array([np.nan, -np.log(2), np.log(2)], dtype)
        nodes = " ".join(f"y{op} = Reduce{op} <noop_with_empty_axes = 1> (x)" for op in results)
        yield Variant(
            dtype.name, nodes, {"x": x}, {f"y{op}": y for op, y in results.items()}, ulps=2
        )


def product_over_nothing() -> Iterator[Variant]:
    nodes = """y = Gemm <beta = 2.0> (a, b, c)  plain = MatMul (a, b)  biased = Add (plain, c)
        summed = Einsum <equation = "ik,kj->ij"> (a, b)"""
    for dtype in map(np.dtype, (np.float16, np.float32, np.float64, np.int32, np.int64)):
        c, zeros = whole(dtype, 3), np.zeros((2, 3), dtype)
        outputs = {"y": zeros + c + c, "biased": zeros + c, "summed": zeros}
        constants = {"b": np.zeros((0, 3), dtype), "c": c}
        yield Variant(dtype.name, nodes, {"a": np.zeros((2, 0), dtype)}, outputs, constants)
