"""Every node rounds to its own type, and exact types stay exact."""

import itertools
from collections.abc import Iterator

import ml_dtypes
import numpy as np
from differential import contract
from related.variant import FLOATS, HALVES, Variant, array, noise, number, whole

ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}


def cast_through() -> Iterator[Variant]:
    middles = [*FLOATS[:3], *map(np.dtype, (np.int8, np.uint8, np.int32, np.int64, bool))]
    for outer, middle in itertools.product(FLOATS, middles):
        x = array([0.1, -0.1, 1 + 2**-9, 1 + 2**-30, -2.75, 300.7, 7e4, 1e-9, 1e39, 1e-46], outer)
        if middle.kind in "iu":
            kept = contract.to_integer(x, middle)
        else:
            kept = array(contract.to_odd_float32(x) if middle in HALVES else x, middle)
        nodes = f"""m = Cast <to = {number(middle)}> (x)
            y = Cast <to = {number(outer)}> (m)  truth = Cast <to = 9> (m)"""
        outputs = {"y": array(array(kept, np.float64), outer), "truth": kept != 0}
        yield Variant(f"{outer}-{middle}", nodes, {"x": x}, outputs)
    for outer, middle in itertools.permutations((np.int8, np.uint8, np.int32, np.int64), 2):
        x = array([-129, -1, 0, 127, 128, 256, 2**31, 2**40 + 5], outer)
        nodes = f"m = Cast <to = {number(middle)}> (x)  y = Cast <to = {number(outer)}> (m)"
        label = f"{outer.__name__}-{middle.__name__}"
        yield Variant(label, nodes, {"x": x}, {"y": x.astype(middle).astype(outer)})


def cast_string() -> Iterator[Variant]:
    texts = ["INF", "+INF", "-inf", "NaN", "nan", "1.5f", "-0", "2.5e1", "1E-1F"]
    values = [np.inf, np.inf, -np.inf, np.nan, np.nan, 1.5, -0.0, 25, 0.1]
    for dtype in FLOATS:
        nodes = f"y = Cast <to = {number(dtype)}> (x)  is_nan = IsNaN (y)  is_inf = IsInf (y)"
        outputs = {
            "y": array(values, dtype),
            "is_nan": np.isnan(values),
            "is_inf": np.isinf(values),
        }
        yield Variant(dtype.name, nodes, {"x": array(texts, object)}, outputs)


def rounds_before_widening() -> Iterator[Variant]:
    for dtype, (op, function) in itertools.product(FLOATS[:3], ARITHMETIC.items()):
        a, b = noise(dtype, 67), noise(dtype, 67, seed=1)
        nodes = f"r = {op} (a, b)  s = {op} (r, b)  y = Cast <to = 11> (s)"
        y = array(function(function(a, b), b), np.float64)
        yield Variant(f"{dtype}-{op}", nodes, {"a": a, "b": b}, {"y": y})
    for dtype in HALVES:
        a, b = whole(dtype, 5, 9), array(whole(np.int32, 9, 19, seed=1) * 1.25 + 200, dtype)
        exact = array(a, np.float64) @ array(b, np.float64)
        nodes = "r = MatMul (a, b)  y = Cast <to = 11> (r)"
        outputs = {"y": array(array(exact, dtype), np.float64)}
        yield Variant(f"{dtype}-MatMul", nodes, {"a": a}, outputs, {"b": b})


def rounds_before_ranking() -> Iterator[Variant]:
    for dtype, (op, sign) in itertools.product(FLOATS[:3], (("ArgMax", 1), ("ArgMin", -1))):
        x = array(sign * np.array([1, 2, 3]) * float(ml_dtypes.finfo(dtype).eps) / 8, dtype)
        nodes = f"s = Add (x, one)  w = Cast <to = 11> (s)  y = {op} (w)"
        constants = {"one": array(sign, dtype)}
        yield Variant(f"{dtype}-{op}", nodes, {"x": x}, {"y": np.array([0])}, constants)


def reciprocal_rounds() -> Iterator[Variant]:
    for dtype in FLOATS:
        a, b, one = noise(dtype, 67), noise(dtype, 67, seed=1), array(1, dtype)
        a[0] = b[0] = ml_dtypes.finfo(dtype).smallest_subnormal
        nodes = """i = Div (one, a)  y = Mul (i, b)  r = Reciprocal (a)  z = Mul (b, r)
            third = Div (b, three)  back = Reciprocal (r)"""
        three = array(3, dtype)
        outputs = {"y": one / a * b, "z": one / a * b, "third": b / three, "back": one / (one / a)}
        yield Variant(dtype.name, nodes, {"a": a, "b": b}, outputs, {"one": one, "three": three})


def scale_after_product() -> Iterator[Variant]:
    products = {
        "MatMul": ("MatMul (a, b)", lambda x: x, lambda w: w),
        "Gemm": ("Gemm <transB = 1> (a, b)", lambda x: x, np.transpose),
        "Conv": ("Conv (a, b)", lambda x: x[..., None], lambda w: w.T[..., None]),
    }
    for dtype, name, op in itertools.product(FLOATS, products, ("Mul", "Div", "Add")):
        node, as_data, as_weights = products[name]
        a, b, factor = whole(dtype, 5, 9), whole(dtype, 9, 19, seed=1), array(0.1, dtype)
        product = array(array(a, np.float64) @ array(b, np.float64) + 0.0, dtype)
        yield Variant(
            f"{dtype}-{name}-{op}",
            f"p = {node}  y = {op} (p, factor)",
            {"a": as_data(a)},
            {"y": as_data(ARITHMETIC[op](product, factor))},
            {"b": as_weights(b), "factor": factor},
        )


def wide_integers() -> Iterator[Variant]:
    nodes = """high = Max (a, b)  low = Min (a, b)  less = Less (a, b)  same = Equal (a, b)
        rest = Mod (a, b)  ratio = Div (a, three)  top = ReduceMax (a)  sum = ReduceSum (a)
        at = ArgMax (a)  running = CumSum (a, zero)  dot = MatMul (a, b)  power = Pow (three, n)"""
    for dtype, base, power in ((np.int32, 2**28, 19), (np.int64, 2**60, 39)):
        a, b = base + array([0, 2, 3, 1], dtype), base + array([1, 2, 1, 2], dtype)
        outputs = {"high": np.maximum(a, b), "low": np.minimum(a, b), "less": a < b, "same": a == b}
        outputs |= {"rest": a % b, "ratio": a // 3, "top": a[2:3], "at": np.array([2])}
        outputs |= {"sum": a.sum(dtype=dtype, keepdims=True), "running": a.cumsum(dtype=dtype)}
        outputs |= {"dot": np.asarray(a @ b), "power": array(3**power, dtype)}
        inputs = {"a": a, "b": b, "n": array(power, dtype)}
        constants = {"three": array(3, dtype), "zero": np.array(0)}
        yield Variant(dtype.__name__, nodes, inputs, outputs, constants)


def integer_dot_does_not_saturate() -> Iterator[Variant]:
    extremes = [array(v, t) for v, t in ((255, np.uint8), (127, np.int8), (-128, np.int8))]
    for x, w, depth in itertools.product(extremes, extremes, (4, 131)):
        total = int(x) * int(w) * depth
        yield Variant(
            f"{x}-{w}-{depth}",
            "y = MatMulInteger (a, b)  z = ConvInteger (image, kernel)",
            {"a": np.full((5, depth), x), "image": np.full((1, depth, 2, 3), x)},
            {"y": np.full((5, 19), total, np.int32), "z": np.full((1, 19, 2, 3), total, np.int32)},
            {"b": np.full((depth, 19), w), "kernel": np.full((19, depth, 1, 1), w)},
        )


def quantize_rounds_to_even() -> Iterator[Variant]:
    for real, whole_type in itertools.product(FLOATS[:3], (np.int8, np.uint8, np.int16, np.uint16)):
        x = array([0.5, 1.5, 2.5, -0.5, -1.5, 0.75, np.inf, -np.inf, np.nan] * 5, real)
        steps = np.nan_to_num(np.rint(array(x, np.float64))) + 3
        constants = {"one": array(1, real), "odd": array(3, whole_type)}
        y = contract.to_integer(steps, np.dtype(whole_type))
        nodes = "y = QuantizeLinear (x, one, odd)"
        yield Variant(f"{real}-{whole_type.__name__}", nodes, {"x": x}, {"y": y}, constants)


def quantized_operator_runs_in_float() -> Iterator[Variant]:
    operators = {
        "Add (ra, rb)": np.add,
        "Sub (ra, rb)": np.subtract,
        "Mul (ra, rb)": np.multiply,
        "MatMul (ra, rb)": np.matmul,
        "Relu (ra)": lambda a, _: np.maximum(a, 0),
        "Transpose (ra)": lambda a, _: a.swapaxes(0, 2),
        "AveragePool <kernel_shape = [2]> (ra)": lambda a, _: (a[..., 1:] + a[..., :-1]) / 2,
    }
    for dtype, node in itertools.product(map(np.dtype, (np.int8, np.uint8)), operators):
        a, b = (whole(np.float64, 1, 6, 6, seed=seed) for seed in (0, 1))
        offset = 0 if dtype == np.int8 else 100
        nodes = f"""ra = DequantizeLinear (a, one, zero)  rb = DequantizeLinear (b, one, zero)
            r = {node}  y = QuantizeLinear (r, two, odd)"""
        y = contract.to_integer(np.rint(operators[node](a, b) / 2) + 21, dtype)
        constants = {"one": np.float32(1), "two": np.float32(2), "b": array(b + offset, dtype)}
        constants |= {"zero": array(offset, dtype), "odd": array(21, dtype)}
        label = f"{dtype}-{node.split()[0]}"
        yield Variant(label, nodes, {"a": array(a + offset, dtype)}, {"y": y}, constants)


def variance_of_centered_values() -> Iterator[Variant]:
    operators = {
        "LayerNormalization <epsilon = 3.0> (x, one)": 1 / 2,
        "InstanceNormalization <epsilon = 3.0> (x, one, zero)": 1 / 2,
        "GroupNormalization <num_groups = 1, epsilon = 3.0> (x, one, zero)": 1 / 2,
        "MeanVarianceNormalization <axes = [2]> (x)": 1,
    }
    for (dtype, mean), node in itertools.product(
        zip(FLOATS, (1e3, 128, 2**17, 2**17), strict=True), operators
    ):
        deviations = np.array([[[-1, 1] * 4]])
        y = array(deviations * operators[node], dtype)
        constants = {"one": array([1], dtype), "zero": array([0], dtype)}
        inputs = {"x": array(mean + deviations, dtype)}
        ulps = 2**24 if dtype == np.float64 else 1  # MeanVarianceNormalization adds 1e-9.
        yield Variant(
            f"{dtype}-{node.split()[0]}", f"y = {node}", inputs, {"y": y}, constants, ulps
        )
