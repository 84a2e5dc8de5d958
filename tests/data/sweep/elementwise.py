"""Functions, arithmetic, logic, casts and random numbers."""

from collections.abc import Iterator

import numpy as np
from case import Tolerance
from judged import Judged, noise
from sweep.row import MAPS, SHAPES, TOKENS, Fixed, integers, number, row, truths, weights

ANYWHERE = """Abs Acos Asin Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid
    HardSwish Identity Dropout IsInf IsNaN LeakyRelu Mish Neg Relu Round Selu Shrink Sigmoid Sign
    Sin Sinh Softplus Softsign Tan Tanh ThresholdedRelu com.microsoft.Gelu com.microsoft.FastGelu
    com.microsoft.QuickGelu"""
HALVES = Tolerance(peak_rtol=2e-3)


def functions() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x = noise(*shape)
        yield from (row(size, name, x) for name in ANYWHERE.split())
        yield from (row(size, name, x + 2) for name in ("Acosh", "Log", "Reciprocal", "Sqrt"))
        yield row(size, "Atanh", x / 2)
        yield row(size, "Swish", x, opset=24)
        yield row(f"tanh-{size}", 'Gelu <approximate = "tanh">', x)
        yield row(size, "Clip", x, number(0), number(0.5))
        yield row(size, "PRelu", x, weights(64, 1, 1))
        yield row(size, "com.microsoft.BiasGelu", x, weights(shape[-1]))
        for name in "Relu", "Sigmoid":
            yield row(f"float16-{size}", name, x.astype(np.float16), tolerance=HALVES)
        for name in "Exp", "Sqrt", "Tanh":
            yield row(f"float64-{size}", name, x.astype(np.float64) + 1)


def arithmetic() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        a, b = noise(*shape), noise(*shape, seed=1) + 2
        for name in "Add Sub Mul Div Max Min Sum Mean".split():
            yield row(size, name, a, b)
        for name in "Add", "Mul":
            yield row(f"channels-{size}", name, a, noise(64, 1, 1))
            yield row(f"rows-{size}", name, a, noise(shape[-1]))
            yield row(f"scalar-{size}", name, a, number(3))
        for label, exponent in ("square", 2), ("cube", 3), ("real", 0.3):
            yield row(f"{label}-{size}", "Pow", b, number(exponent))
        yield row(f"float32-{size}", "Mod <fmod = 1>", a * 100, b)
        for dtype in np.float16, np.float64:
            typed = a.astype(dtype), b.astype(dtype)
            yield row(f"{dtype.__name__}-{size}", "Add", *typed, tolerance=HALVES)
        for dtype in np.int32, np.int64:
            i, j = integers(*shape, dtype=dtype), integers(*shape, dtype=dtype, seed=1) + 1
            for name in "Add Mul Div Mod Max Equal Less".split():
                yield row(f"{dtype.__name__}-{size}", name, i, j)


def logic() -> Iterator[Judged]:
    for size, shape in TOKENS.items():
        a, b, p, q = noise(*shape), noise(*shape, seed=1), truths(*shape), truths(*shape, seed=1)
        for name in "Equal Greater GreaterOrEqual Less LessOrEqual".split():
            yield row(size, name, a, b)
        yield from (row(size, name, p, q) for name in ("And", "Or", "Xor"))
        yield row(size, "Not", p)
        yield row(size, "Where", p, a, b)
        yield row(f"mask-{size}", "Where", truths(shape[-1]), a, number(-1e9))
        yield row(f"int64-{size}", "Where", p, integers(*shape), integers(*shape, seed=1))
        i, j = integers(*shape, dtype=np.uint32), integers(*shape, below=8, dtype=np.uint32, seed=1)
        for name in "BitwiseAnd", "BitwiseOr", "BitwiseXor", 'BitShift <direction = "LEFT">':
            yield row(size, name, i, j)
        yield row(size, "BitwiseNot", i)


def casts() -> Iterator[Judged]:
    numbers = {"float32": 1, "uint8": 2, "int32": 6, "int64": 7, "bool": 9, "float64": 11}
    pairs = """float32-int64 float32-int32 float32-uint8 float32-bool float32-float64
        float16-float32 uint8-float32 int64-float32 int64-int32 int32-int64 int64-bool bool-int64
        bool-float32 float64-float32"""
    for size, shape in TOKENS.items():
        x = np.abs(noise(*shape)) * 100
        for pair in pairs.split():
            source, target = pair.split("-")
            yield row(f"{pair}-{size}", f"Cast <to = {numbers[target]}>", x.astype(source))
        yield row(size, "CastLike", x, Fixed(np.float16(0)))
        yield row(size, "BitCast <to = 6>", x, opset=26)


def random_numbers() -> Iterator[Judged]:
    for size, shape in TOKENS.items():
        x = np.abs(noise(*shape))
        for name in "RandomNormal", "RandomUniform":
            yield row(size, f"{name} <shape = {list(shape)}>", tolerance=SHAPES)
            yield row(size, f"{name}Like", x, tolerance=SHAPES)
        yield row(size, "Bernoulli", x, tolerance=SHAPES)
        yield row(size, "Multinomial <sample_size = 4>", x[0], tolerance=SHAPES)
