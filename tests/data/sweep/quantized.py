"""Quantizing, and the operators on quantized values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from case import Tolerance
from judged import Judged, noise
from sweep import row as rows
from sweep.row import MAPS, SHAPES, TOKENS, Fixed, codes, integers, number, weights

# ONNX Runtime's codes may differ by one, and its sums of bytes saturate on some processors.
row = partial(rows.row, tolerance=SHAPES)
NEAR = Tolerance(peak_rtol=2e-2)
GRID = number(0.02), number(120, np.uint8)
WIDE_GRID = number(0.5), number(120, np.uint8)


def _signed(*shape: int) -> Fixed:
    return Fixed((noise(*shape, seed=1) * 127).astype(np.int8))


def conversions() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x, q = noise(*shape), codes(*shape)
        by_channel = Fixed(np.full(64, 0.02, np.float32)), Fixed(codes(64))
        for domain in "", "com.microsoft.":
            yield row(size, f"{domain}QuantizeLinear", x, *GRID)
            yield row(size, f"{domain}DequantizeLinear", q, *GRID, tolerance=NEAR)
        yield row(f"channels-{size}", "QuantizeLinear", x, *by_channel)
        yield row(f"channels-{size}", "DequantizeLinear", q, *by_channel, tolerance=NEAR)
        yield row(size, "DynamicQuantizeLinear", x, outputs=3)


def qlinear() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        a, b = (codes(*shape), *GRID), (codes(*shape, seed=1), *GRID)
        for name in "Add", "Mul":
            yield row(size, f"com.microsoft.QLinear{name}", *a, *b, *GRID)
        pool = "AveragePool <kernel_shape = [2, 2], strides = [2, 2]>"
        for name in "Sigmoid", "LeakyRelu", "GlobalAveragePool", "Softmax <opset = 13>", pool:
            yield row(size, f"com.microsoft.QLinear{name}", *a, *GRID)
        yield row(size, "com.microsoft.QLinearConcat <axis = 1>", *WIDE_GRID, *a, *b)
        yield row(size, "com.microsoft.QLinearWhere", a[0] > 100, *a, *b, *GRID)
        for label, attributes, kernel in (
            ("1x1", "", (64, 64, 1, 1)),
            ("3x3", "<pads = [1, 1, 1, 1]>", (64, 64, 3, 3)),
            ("depthwise", "<pads = [1, 1, 1, 1], group = 64>", (64, 1, 3, 3)),
        ):
            w = _signed(*kernel), number(0.01), number(0, np.int8)
            yield row(f"{label}-{size}", f"QLinearConv {attributes}", *a, *w, *WIDE_GRID)
            unsigned = Fixed(codes(*kernel)), GRID[1], GRID[1]
            yield row(
                f"{label}-{size}", f"ConvInteger {attributes}", a[0], *unsigned, tolerance=NEAR
            )


def products() -> Iterator[Judged]:
    for size, (_, count, width) in TOKENS.items():
        x, a = noise(count, width), codes(count, width)
        w, scale, zero = _signed(width, width), number(0.01), number(0, np.int8)
        yield row(size, "MatMulInteger", a, w, GRID[1], zero)
        yield row(size, "QLinearMatMul", a, *GRID, w, scale, zero, *WIDE_GRID)
        yield row(size, "com.microsoft.QGemm", a, *GRID, w, scale, zero, None, *WIDE_GRID)
        yield row(size, "com.microsoft.DynamicQuantizeMatMul", x, w, scale, zero)
        yield row(size, "com.microsoft.MatMulIntegerToFloat", a, w, GRID[0], scale, GRID[1], zero)
        projection = _signed(width, 3 * width), weights(3 * width), GRID[0], number(0.001)
        yield row(size, "com.microsoft.QAttention <num_heads = 6>", a[None], *projection)
        sizes = f"K = {width}, N = {width}, block_size = 32"
        blocks, scales = Fixed(codes(width, width // 32, 16)), weights(width * width // 32)
        for label, inputs in ("", x), ("vector-", x[:1]):
            for level in 0, 4:
                operator = (
                    f"com.microsoft.MatMulNBits <{sizes}, bits = 4, accuracy_level = {level}>"
                )
                yield row(
                    f"{label}{level}-{size}", operator, inputs, blocks, scales, tolerance=NEAR
                )
        operator = f"com.microsoft.MatMulBnb4 <{sizes}, quant_type = 1>"
        yield row(size, operator, x, Fixed(blocks.value.ravel()), scales, tolerance=NEAR)
        table = (
            Fixed(codes(4000, width // 2)),
            integers(count, below=4000),
            weights(4000, width // 32),
        )
        yield row(
            size, "com.microsoft.GatherBlockQuantized <block_size = 32>", *table, tolerance=NEAR
        )
        gates, each = _signed(1, 128, 512), (Fixed(np.float32([0.001])), Fixed(np.int8([0])))
        lstm = "com.microsoft.DynamicQuantizeLSTM <hidden_size = 128>"
        yield row(size, lstm, noise(count // 4, 1, 128), gates, gates, *[None] * 5, *each, *each)
