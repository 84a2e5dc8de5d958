"""One row of the operator sweep, and the values that rows are made of."""

import numpy as np
from case import Tolerance
from judged import Judged, noise

# Feature maps and token matrices, of a small network and of a large one.
MAPS = {"small": (1, 64, 14, 14), "large": (1, 64, 64, 64)}
TOKENS = {"small": (1, 32, 384), "large": (1, 256, 768)}
# For rows that only grow along one axis.
SCALES = {"small": 1, "large": 16}

NEAR = Tolerance(peak_rtol=1e-3)
SHAPES = Tolerance(shapes_only=True)


class Fixed:
    """Marks a value that the model holds, where others are fed."""

    def __init__(self, value: object) -> None:
        self.value = np.asarray(value)


def row(
    label: str,
    operator: str,
    *values: np.ndarray | Fixed | None,
    outputs: int = 1,
    opset: int = 21,
    tolerance: Tolerance = NEAR,
) -> Judged:
    """`operator` is a name with its attributes, in ONNX's text syntax."""
    names = ["" if value is None else f"x{index}" for index, value in enumerate(values)]
    results = ", ".join(f"y{index}" for index in range(outputs))
    named = list(zip(names, values, strict=True))
    return Judged(
        f"{operator.split()[0].replace('com.microsoft', 'ms').replace('ai.onnx.', '')}-{label}",
        f"{results} = {operator} ({', '.join(names)})",
        {name: x for name, x in named if isinstance(x, np.ndarray)},
        {name: x.value for name, x in named if isinstance(x, Fixed)},
        opset,
        tolerance=tolerance,
    )


def weights(*shape: int, seed: int = 1) -> Fixed:
    return Fixed(noise(*shape, seed=seed) / 8)


def number(value: float, dtype: type = np.float32) -> Fixed:
    return Fixed(dtype(value))


def integers(*shape: int, below: int = 100, dtype: type = np.int64, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).integers(0, below, shape).astype(dtype)


def codes(*shape: int, seed: int = 0) -> np.ndarray:
    return integers(*shape, below=256, dtype=np.uint8, seed=seed)


def truths(*shape: int, seed: int = 0) -> np.ndarray:
    return noise(*shape, seed=seed) > 0
