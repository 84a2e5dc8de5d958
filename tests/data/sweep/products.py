"""Products, convolutions, recurrent layers and attention."""

from collections.abc import Iterator

import numpy as np
from case import Tolerance
from judged import Judged, noise
from sweep.row import MAPS, SCALES, TOKENS, Fixed, integers, row, weights

PADDED = "pads = [1, 1, 1, 1]"


def matrices() -> Iterator[Judged]:
    for size, (_, rows, width) in TOKENS.items():
        x, w = noise(rows, width), weights(width, width)
        yield row(size, "MatMul", x, w)
        yield row(f"fed-{size}", "MatMul", x, w.value)
        yield row(f"vector-{size}", "MatMul", x[:1], w)
        yield row(f"column-{size}", "MatMul", x, weights(width, 1))
        heads, keys = noise(12, rows, 64), noise(12, 64, rows, seed=1)
        yield row(f"heads-{size}", "MatMul", heads, keys)
        halves = x.astype(np.float16), Fixed(w.value.astype(np.float16))
        yield row(f"float16-{size}", "MatMul", *halves, tolerance=Tolerance(peak_rtol=1e-2))
        yield row(f"float64-{size}", "MatMul", np.float64(x), Fixed(np.float64(w.value[:, :256])))
        yield row(
            f"int32-{size}", "MatMul", *(integers(n, 128, dtype=np.int32) for n in (rows, 128))
        )
        yield row(size, "Gemm <transB = 1>", x, w, weights(width))
        yield row(f"fed-{size}", "Gemm <transB = 1>", x, w.value)
        yield row(f"fed-vector-{size}", "Gemm <transB = 1>", x[:1], w.value)
        yield row(f"scaled-{size}", "Gemm <transA = 1, alpha = 0.5>", x, x[:, :128].copy())
        yield row(size, "com.microsoft.FusedMatMul <transB = 1, alpha = 0.125>", heads, heads)
        yield row(f"heads-{size}", 'Einsum <equation = "hid,hjd->hij">', heads, heads + 1)
        yield row(f"rows-{size}", 'Einsum <equation = "ij,ij->i">', x, x + 1)
        yield row(size, "Det", noise(rows * 4, 4, 4))


def convolutions() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x, side, bias = noise(*shape), shape[-1], weights(64)
        kinds = {
            "1x1": ("", (64, 64, 1, 1)),
            "3x3": (f"<{PADDED}>", (64, 64, 3, 3)),
            "strided": (f"<{PADDED}, strides = [2, 2]>", (64, 64, 3, 3)),
            "dilated": (f"<{PADDED}, dilations = [2, 2]>", (64, 64, 3, 3)),
            "depthwise": (f"<{PADDED}, group = 64>", (64, 1, 3, 3)),
            "depthwise-7": ("<pads = [3, 3, 3, 3], group = 64>", (64, 1, 7, 7)),
            "multiplier": (f"<{PADDED}, group = 64>", (128, 1, 3, 3)),
            "groups-of-4": (f"<{PADDED}, group = 16>", (64, 4, 3, 3)),
            "groups-of-16": (f"<{PADDED}, group = 4>", (64, 16, 3, 3)),
            "to-1": (f"<{PADDED}>", (1, 64, 3, 3)),
            "to-3": (f"<{PADDED}>", (3, 64, 3, 3)),
        }
        for label, (attributes, kernel) in kinds.items():
            yield row(f"{label}-{size}", f"Conv {attributes}", x, weights(*kernel))
        picture, plane = noise(1, 3, 4 * side, 4 * side), noise(1, 1, 8 * side, 8 * side)
        yield row(f"stem-{size}", "Conv <strides = [2, 2]>", picture, weights(32, 3, 3, 3))
        yield row(f"blur-{size}", "Conv <group = 3>", picture, weights(3, 1, 5, 5))
        yield row(f"filter-{size}", "Conv", plane, weights(1, 1, 5, 5))
        line = x.reshape(1, 64, -1)
        yield row(f"line-{size}", "Conv <pads = [3, 3]>", line, weights(64, 64, 7))
        yield row(f"line-depthwise-{size}", "Conv <group = 64>", line, weights(64, 1, 31))
        yield row(f"volume-{size}", "Conv", x.reshape(1, 8, 8, side, side), weights(16, 8, 3, 3, 3))
        fused = f'com.microsoft.FusedConv <{PADDED}, activation = "Relu">'
        yield row(size, fused, x, weights(64, 64, 3, 3), bias)
        doubling = f"ConvTranspose <{PADDED}, strides = [2, 2]>"
        for channels in 1, 3, 32:
            yield row(f"to-{channels}-{size}", doubling, x, weights(64, channels, 4, 4))
        yield row(f"line-{size}", "ConvTranspose <strides = [8]>", line, weights(64, 32, 16))
        offsets = noise(1, 18, side, side)
        yield row(size, f"DeformConv <{PADDED}>", x, weights(64, 64, 3, 3), offsets, opset=22)


def recurrent() -> Iterator[Judged]:
    for name, gates in ("RNN", 1), ("GRU", 3), ("LSTM", 4):
        for size, steps, batch, hidden in (
            ("small", 1, 1, 128),
            ("large", 50, 1, 256),
            ("batch", 20, 16, 128),
        ):
            for direction, count in ("forward", 1), ("bidirectional", 2):
                operator = f'{name} <hidden_size = {hidden}, direction = "{direction}">'
                w, r = (weights(count, gates * hidden, hidden, seed=n).value / 2 for n in (1, 2))
                x, bias = noise(steps, batch, hidden), weights(count, 2 * gates * hidden)
                yield row(f"{direction}-{size}", operator, x, Fixed(w), Fixed(r), bias)


def attention() -> Iterator[Judged]:
    for size, scale in SCALES.items():
        length = 16 * scale
        q, k, v = (noise(1, length, 384, seed=seed) for seed in range(3))
        for causal in 0, 1:
            operator = f"Attention <q_num_heads = 6, kv_num_heads = 6, is_causal = {causal}>"
            yield row(f"{causal}-{size}", operator, q, k, v, opset=23)
        yield row(size, "com.microsoft.MultiHeadAttention <num_heads = 6>", q, k, v)
        yield row(
            size, "com.microsoft.Attention <num_heads = 6>", q, weights(384, 1152), weights(1152)
        )
        lengths = np.int32([length - 1]), np.array(length, np.int32)
        grouped = "com.microsoft.GroupQueryAttention <num_heads = 6, kv_num_heads = 2>"
        narrow = k[..., :128].copy(), v[..., :128].copy()
        yield row(size, grouped, q, *narrow, None, None, *lengths, outputs=3)
        angles, places = (weights(length, 32), weights(length, 32, seed=2)), np.arange(length)[None]
        yield row(size, "RotaryEmbedding <num_heads = 6>", q, *angles, places, opset=23)
        yield row(size, "com.microsoft.RotaryEmbedding", q, places, *angles)
