"""Reductions, normalization, pooling, sampling and signals."""

from collections.abc import Iterator

import numpy as np
from judged import Judged, noise
from sweep.row import MAPS, SCALES, TOKENS, Fixed, codes, integers, number, row, weights


def reductions() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x = noise(*shape) / 4 + 1
        for name in "L1 L2 LogSum LogSumExp Min Prod SumSquare".split():
            yield row(size, f"Reduce{name}", x, Fixed([3]))
        for label, axes in ("last", [3]), ("channels", [1]), ("pixels", [2, 3]), ("all", []):
            for name in "Max", "Mean", "Sum":
                yield row(f"{label}-{size}", f"Reduce{name}", x, Fixed(np.int64(axes)))
        yield row(f"int64-{size}", "ReduceSum", integers(*shape), Fixed([3]))
        yield row(f"float64-{size}", "ReduceMean", x.astype(np.float64), Fixed([3]))
        for axis in 1, 3:
            for name in "ArgMax", "ArgMin", "Softmax", "LogSoftmax", "Hardmax", "LpNormalization":
                yield row(f"{axis}-{size}", f"{name} <axis = {axis}>", x)
            yield row(f"{axis}-{size}", "CumSum", x, Fixed(axis))
        yield row(f"int64-{size}", "CumSum", integers(*shape), Fixed(3))
        yield row(size, "CumProd", x, Fixed(3), opset=26)


def normalization() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x, each = noise(*shape), weights(64)
        yield row(size, "BatchNormalization", x, each, each, each, Fixed(each.value + 1))
        yield row(size, "InstanceNormalization", x, each, each)
        yield row(size, "GroupNormalization <num_groups = 8>", x, each, each)
        yield row(size, "MeanVarianceNormalization", x)
        yield row(size, "LRN <size = 5>", x)
    for size, shape in TOKENS.items():
        x, each = noise(*shape), weights(shape[-1])
        yield row(size, "LayerNormalization", x, each, each)
        yield row(size, "RMSNormalization", x, each, opset=23)
        yield row(size, "SimplifiedLayerNormalization", x, each)
        for name in "SkipLayerNormalization", "SkipSimplifiedLayerNormalization":
            yield row(size, f"com.microsoft.{name}", x, x + 1, each)
        tables = weights(4000, shape[-1]), weights(256, shape[-1]), None, each, each
        tokens = integers(1, shape[1], below=4000, dtype=np.int32)
        yield row(size, "com.microsoft.EmbedLayerNormalization", tokens, None, *tables, outputs=2)
        for name in "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss":
            yield row(size, name, x[0], integers(shape[1]))


def pooling() -> Iterator[Judged]:
    halving = "<kernel_shape = [2, 2], strides = [2, 2]>"
    windows = {
        "2x2": halving,
        "3x3": "<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>",
        "5x5": "<kernel_shape = [5, 5], pads = [2, 2, 2, 2]>",
    }
    for size, shape in MAPS.items():
        x, side = noise(*shape), shape[-1]
        for label, window in windows.items():
            for name in "MaxPool", "AveragePool":
                yield row(f"{label}-{size}", f"{name} {window}", x)
        plane = x.reshape(1, 1, 8 * side, -1)
        for name in "MaxPool", "AveragePool":
            yield row(
                f"plane-{size}", f"{name} <kernel_shape = [9, 9], pads = [4, 4, 4, 4]>", plane
            )
            yield row(
                f"line-{size}", f"{name} <kernel_shape = [4], strides = [2]>", x.reshape(1, 4, -1)
            )
        yield row(f"uint8-{size}", f"MaxPool {windows['3x3']}", codes(*shape))
        yield row(f"indices-{size}", f"MaxPool {halving}", x, outputs=2)
        yield row(size, f"LpPool {halving}", x)
        yield from (row(size, f"Global{name}Pool", x) for name in ("Average", "Max"))
        yield row(size, "GlobalLpPool", x, opset=17)
        yield row(size, f"MaxUnpool {halving}", x, np.arange(x.size).reshape(shape) * 4)


def sampling() -> Iterator[Judged]:
    for size, shape in MAPS.items():
        x, side = noise(1, 16, *shape[2:]), shape[-1]
        picture = noise(1, 3, 8 * side, 8 * side)
        doubled = Fixed(np.float32([1, 1, 2, 2]))
        for mode in "nearest", "linear", "cubic":
            yield row(f"{mode}-{size}", f'Resize <mode = "{mode}">', x, None, doubled)
        fit = None, None, Fixed([1, 3, 3 * side, 3 * side])
        yield row(f"picture-{size}", 'Resize <mode = "linear">', picture, *fit)
        yield row(f"antialias-{size}", 'Resize <mode = "linear", antialias = 1>', picture, *fit)
        yield row(size, "Upsample", x, doubled, opset=9)
        grid = noise(1, side, side, 2)
        for mode in "linear", "nearest":
            yield row(f"{mode}-{size}", f'GridSample <mode = "{mode}">', noise(*shape), grid)
        yield row(f"flow-{size}", "GridSample", picture, noise(1, 4 * side, 4 * side, 2))
        yield row(size, "AffineGrid", noise(1, 2, 3), Fixed(picture.shape))
        corners = np.abs(noise(side, 2)) * side / 2
        boxes = np.hstack([corners, corners + side / 3])
        pooled = "<output_height = 7, output_width = 7, sampling_ratio = 2>"
        yield row(size, f"RoiAlign {pooled}", noise(*shape), boxes, np.zeros(side, np.int64))
        regions = np.hstack([np.zeros((side, 1), np.float32), boxes])
        yield row(size, "MaxRoiPool <pooled_shape = [7, 7]>", noise(*shape), regions)
        corners = np.abs(noise(1, side * side, 2)) * 300
        found = np.concatenate([corners, corners + 60], 2), np.abs(noise(1, 4, side * side))
        yield row(size, "NonMaxSuppression", *found, Fixed([100]), number(0.5), number(0.3))


def signals() -> Iterator[Judged]:
    for size, scale in SCALES.items():
        for name in "Blackman", "Hamming", "Hann":
            yield row(size, f"{name}Window", np.array(400 * scale))
        for length in 400, 512:
            frames = noise(4 * scale, length, 1)
            yield row(f"{length}-{size}", "DFT <onesided = 1>", frames, None, Fixed(1))
        yield row(size, "STFT", noise(1, 2000 * scale, 1), Fixed(160), weights(512))
        edges = Fixed(16000), number(0), number(8000)
        yield row(size, "MelWeightMatrix", np.array(80), Fixed(256 * scale), *edges)
