"""Sizes and values that between them reach every variant of every kernel.

tests/machines checks that they do.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from case import Tolerance
from judged import Judged, noise, write_all

EXACT = Tolerance(ulps=0)


def write(folder: Path) -> None:
    write_all(sys.modules[__name__], folder)


def _codes(*shape: int, least: int = 0, most: int = 255, seed: int = 0) -> np.ndarray:
    """A third of them lie on a bound."""
    margin = (most - least) // 4
    codes = np.random.default_rng(seed).integers(least - margin, most + margin + 1, shape)
    return codes.clip(least, most)


def float_product() -> Iterator[Judged]:
    widths = (3, 7, 11, 16, 21, 43, 150)
    nodes = " ".join(f"y{n} = MatMul (x, w{n})" for n in widths)
    weights = {f"w{n}": noise(19, n, seed=n) for n in widths}
    for rows in (1, 2, 3, 4, 5, 6, 9, 23):
        yield Judged(f"{rows}", nodes, {"x": noise(rows, 19)}, weights)
    nodes = "y = MatMul (x, w)  y_transposed = Gemm <transA = 1, transB = 1> (w, x)"
    yield Judged("fed", nodes, {"x": noise(21, 37), "w": noise(37, 45, seed=1)})


def sparse_product() -> Iterator[Judged]:
    """Mostly zeros, by each width of strip."""
    widths = (16, 32, 48, 64, 96, 128, 192, 197)
    nodes = "a = Relu (x)  " + " ".join(f"y{n} = MatMul (a, w{n})" for n in widths)
    weights = {f"w{n}": noise(150, n, seed=n) for n in widths}
    for rows in (1, 9):
        yield Judged(f"{rows}", nodes, {"x": noise(rows, 150) - np.float32(0.75)}, weights)
    x = np.maximum(noise(9, 150) - np.float32(0.75), 0)
    yield Judged("narrow", "y = MatMul (x, w)", {"x": x}, {"w": noise(150, 4)})


def wide_product() -> Iterator[Judged]:
    for rows in (1, 2, 3, 11):
        inputs = {"x": np.float64(noise(rows, 19)), "w": np.float64(noise(19, 37, seed=1))}
        yield Judged(f"{rows}", "y = MatMul (x, w)", inputs)


def planar_convolution() -> Iterator[Judged]:
    """Few channels on many pixels."""
    for outputs, groups in (*product((2, 4, 6, 8), (1, 2)), (1, 1), (3, 1), (3, 3), (16, 2)):
        nodes = f"y = Conv <group = {groups}, pads = [1, 1, 1, 1]> (x, w, b)"
        inputs = 3 if groups == 3 else 4
        w = noise(outputs, inputs // groups, 3, 3, seed=1)
        constants = {"w": w, "b": noise(outputs, seed=2)}
        yield Judged(f"{outputs}-{groups}", nodes, {"x": noise(1, inputs, 9, 45)}, constants)


def tied_product() -> Iterator[Judged]:
    """Sums that float64 rounds to the midpoint of two floats, and subnormal ones."""
    for rows in (1, 6):
        x = np.tile(np.float32([1, 1 + 2**-23, 2**-100]), (rows, 1))
        columns = [[1 + 2**-23, 2**-24 - 2**-47, 0], [0, 0, 3 * 2**-40], [1, 2**-24, 0]]
        yield Judged(f"{rows}", "y = MatMul (x, w)", {"x": x}, {"w": np.float32(columns * 6).T})
    short = (noise(300, 22, seed=1).view(np.uint32) & 0xFFF00000).view(np.float32)
    yield Judged("short_weights", "y = MatMul (x, w)", {"x": noise(6, 300)}, {"w": short})


def depthwise() -> Iterator[Judged]:
    for taps, stride in product((2, 3, 5, 7), (1, 2)):
        nodes = f"""y = Conv <group = 70, strides = [{stride}, {stride}], pads = {[taps // 2] * 4}>
            (x, w, b)"""
        constants = {"w": noise(70, 1, taps, taps, seed=1), "b": noise(70, seed=2)}
        yield Judged(f"{taps}-{stride}", nodes, {"x": noise(1, 70, 4, 11)}, constants)
    nodes = "y = ConvTranspose <group = 70, strides = [2, 2]> (x, w)"
    yield Judged("transposed", nodes, {"x": noise(1, 70, 3, 4)}, {"w": noise(70, 1, 3, 3, seed=1)})


def byte_product() -> Iterator[Judged]:
    ranges = {"full": (0, 255), "128_codes": (64, 191), "129_codes": (64, 192)}
    for rows, (label, (least, most)) in product((1, 5, 11, 29), ranges.items()):
        # ONNX Runtime's products of unsigned with signed bytes saturate on some processors.
        nodes = "y = MatMulInteger (x, w, x0, w0)  y_fed = MatMulInteger (x, fed, x0, w0)"
        w = _codes(40, 80, least=least, most=most, seed=1).astype(np.uint8)
        inputs = {"x": _codes(rows, 40).astype(np.uint8), "fed": w[:, :37].copy()}
        constants = {"w": w, "x0": np.uint8(3), "w0": np.uint8(128)}
        yield Judged(f"{rows}-{label}", nodes, inputs, constants, tolerance=EXACT)


def block_product() -> Iterator[Judged]:
    for bits, rows, level in product((2, 4, 8), (1, 9), (0, 4)):
        nodes = f"""y = com.microsoft.MatMulNBits
            <K = 96, N = 70, bits = {bits}, block_size = 32, accuracy_level = {level}> (x, w, s)"""
        constants = {"w": _codes(70, 3, 4 * bits).astype(np.uint8), "s": noise(70, 3, seed=1)}
        # At level 4, whether ONNX Runtime quantizes the activations depends on the processor.
        tolerance = Tolerance(peak_rtol=1e-2 if level == 4 else 1e-5)
        inputs = {"x": noise(rows, 96)}
        yield Judged(f"{bits}-{rows}-{level}", nodes, inputs, constants, tolerance=tolerance)


def block_product_with_offsets() -> Iterator[Judged]:
    nodes = """y = com.microsoft.MatMulNBits
            <K = 96, N = 70, bits = 4, block_size = 32> (x, w, s, z)
        y_listed = com.microsoft.MatMulBnb4
            <K = 96, N = 70, block_size = 32, quant_type = 1> (x, flat_w, flat_s)"""
    w, s = _codes(70, 3, 16).astype(np.uint8), noise(70, 3, seed=1)
    z = _codes(70, 2, seed=2).astype(np.uint8)
    constants = {"w": w, "s": s, "z": z, "flat_w": w.ravel(), "flat_s": s.ravel()}
    for rows in (1, 9):
        tolerance = Tolerance(peak_rtol=1e-5)
        yield Judged(f"{rows}", nodes, {"x": noise(rows, 96)}, constants, tolerance=tolerance)


def narrow_product() -> Iterator[Judged]:
    """Weights that fit bfloat16 or float16, and activations too large to take their unit."""
    w = noise(166, 203, seed=1)
    constants = {
        "coarse": (w.view(np.uint32) & 0xFFFF0000).view(np.float32),
        "fine": np.float32(np.float16(w)),
        "b": noise(203, seed=2),
    }
    nodes = "y_coarse = MatMul (x, coarse)  y_fine = Gemm (x, fine, b)"
    for rows in (1, 2, 7, 29):
        yield Judged(f"{rows}", nodes, {"x": noise(rows, 166)}, constants)
    yield Judged("large", nodes, {"x": noise(1, 166) * np.float32(2**100)}, constants)


def cached_attention() -> Iterator[Judged]:
    """Keys and values of each type, plain and scaled, under each count of rows."""
    nodes = """old_k = Cast <to = {type}> (past_k)  old_v = Cast <to = {type}> (past_v)
        added = Cast <to = {type}> (new)
        all_k = Concat <axis = 2> (old_k, added)  wide_k = Cast <to = 1> (all_k)
        all_v = Concat <axis = 2> (old_v, added)  v = Cast <to = 1> (all_v)
        k = Transpose <perm = [0, 1, 3, 2]> (wide_k)  {scaling}
        weights = Softmax (scores)  y = MatMul (weights, v)"""
    scalings = {
        "plain": "scores = MatMul (q, k)",
        "scaled": "scaled = Mul (k, factor)  scores = MatMul (q, scaled)",
    }
    for element, (label, scaling), rows in product((1, 10, 16), scalings.items(), (1, 2, 3, 4, 11)):
        inputs = {
            "q": noise(1, 3, rows, 32),
            "past_k": noise(1, 3, 181, 32, seed=1),
            "past_v": noise(1, 3, 181, 32, seed=3),
            "new": noise(1, 3, 2, 32, seed=2),
        }
        constants = {"factor": np.float32(0.3)} if label == "scaled" else {}
        text = nodes.format(type=element, scaling=scaling)
        tolerance = Tolerance(peak_rtol=1e-5)
        yield Judged(f"{element}-{label}-{rows}", text, inputs, constants, tolerance=tolerance)


def functions() -> Iterator[Judged]:
    x = noise(3, 101)
    names = "Abs Neg Sign Floor Ceil Round Exp Tanh Erf Sigmoid Softplus Sin Cos Tan Asin Acos Atan"
    nodes = " ".join(f"y_{name} = {name} (x)" for name in f"{names} Sinh Cosh Asinh Atanh".split())
    yield Judged("small", nodes, {"x": x})
    nodes = """y_log = Log (x)  y_root = Sqrt (x)  y_acosh = Acosh (x)  y_sin = Sin (x)
        y_power = Pow (x, e)  y_rest = Mod <fmod = 1> (x, e)"""
    yield Judged("large", nodes, {"x": np.abs(x) * 2**30 + 1, "e": noise(3, 101, seed=1)})


def conversions() -> Iterator[Judged]:
    types = (2, 3, 4, 5, 6, 9, 10)
    nodes = " ".join(f"y{n} = Cast <to = {n}> (x)  y{n}_back = Cast <to = 1> (y{n})" for n in types)
    nodes += " halved = Cast <to = 16> (x)  y16_back = Cast <to = 1> (halved)"
    yield Judged("all", nodes, {"x": np.abs(noise(101)) * 127}, tolerance=EXACT)
    nodes = "y6 = Cast <to = 6> (x)  y9 = Cast <to = 9> (x)"
    yield Judged("wide", nodes, {"x": _codes(101)}, tolerance=EXACT)


def random_numbers() -> Iterator[Judged]:
    nodes = "y = RandomUniformLike <seed = 1.0> (x)  y_normal = RandomNormalLike <seed = 2.0> (x)"
    yield Judged("all", nodes, {"x": noise(101)}, tolerance=Tolerance(shapes_only=True))


def quantizing() -> Iterator[Judged]:
    nodes = """y = QuantizeLinear (x, s, z)  y_signed = QuantizeLinear (x, s, signed_z)
        y_back = DequantizeLinear (y, s, z)  y_turned = Transpose (y)
        y_leaky = LeakyRelu (x)"""
    constants = {"s": np.float32(0.013), "z": np.uint8(99), "signed_z": np.int8(-5)}
    yield Judged("all", nodes, {"x": noise(37, 101) * 2}, constants, tolerance=EXACT)


def rows_and_columns() -> Iterator[Judged]:
    for axis, name in product((0, 1), ("Sum", "Max", "Min", "Prod")):
        nodes = f"y = Reduce{name} (x, axes)"
        yield Judged(f"{name}-{axis}", nodes, {"x": 1 + noise(45, 77) / 8}, {"axes": [axis]})
    nodes = """y = Softmax (x)  y_log = LogSoftmax (x)  y_layer = LayerNormalization (x, s, s)
        y_rms = RMSNormalization (x, s)"""
    for length in (5, 77, 700):
        yield Judged(f"{length}", nodes, {"x": noise(19, length)}, {"s": noise(length)}, opset=23)


def images() -> Iterator[Judged]:
    nodes = """y_max = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)
        y_mean = AveragePool <kernel_shape = [2, 2]> (x)
        y_large = Resize <mode = "linear"> (x, , scales)
        y_last = Transpose <perm = [0, 2, 3, 1]> (x)
        y_picked = Gather <axis = 2> (x, rows)
        y_first = Transpose <perm = [0, 3, 1, 2]> (pixels)"""
    constants = {"scales": np.float32([1, 1, 2, 2]), "rows": [4, 0, 2]}
    for channels in (3, 7, 37):
        inputs = {"x": noise(1, channels, 5, 9), "pixels": noise(1, 5, 9, channels)}
        yield Judged(f"{channels}", nodes, inputs, constants)
