"""The results that docs/numerics.md fixes where ONNX leaves them open, or the oracles differ."""

from collections.abc import Callable

import ml_dtypes
import numpy as np
from differential.values import is_float


def wide(x: np.ndarray) -> np.ndarray:
    """Floats as float64, which holds every one of them."""
    return x.astype(np.float64) if is_float(x.dtype) else x


def _extreme(a: np.ndarray, b: np.ndarray, pick: Callable, zero: Callable) -> np.ndarray:
    a, b = wide(np.asarray(a)), wide(np.asarray(b))
    return (
        np.where((a == 0) & (b == 0), zero(a, b), pick(a, b)) if is_float(a.dtype) else pick(a, b)
    )


def maximum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """IEEE 754-2019's: NaN propagates, and -0 is less than +0."""
    return _extreme(a, b, np.maximum, np.add)


def minimum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _extreme(a, b, np.minimum, lambda a, b: -(-a - b))


def reduce_extreme(
    x: np.ndarray, axes: tuple[int, ...] | None, keepdims: bool, largest: bool
) -> np.ndarray:
    reduce = np.max if largest else np.min
    if x.dtype == np.bool:
        return reduce(x, axes, keepdims=keepdims, initial=not largest)
    if not is_float(x.dtype):
        info = np.iinfo(x.dtype)
        return reduce(x, axes, keepdims=keepdims, initial=info.min if largest else info.max)
    x = wide(x)
    result = reduce(x, axes, keepdims=keepdims, initial=-np.inf if largest else np.inf)
    winner = 0.0 if largest else -0.0
    has_winner = np.any((x == 0) & (np.signbit(x) != largest), axes, keepdims=keepdims)
    return np.where(result == 0, np.where(has_winner, winner, -winner), result)


def to_integer(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Truncates and saturates, and NaN gives 0."""
    info = ml_dtypes.iinfo(dtype)
    values = [
        0 if np.isnan(value) else int(min(max(value, info.min), info.max))
        for value in wide(x).ravel().tolist()
    ]
    return np.array(values, np.int64 if info.min else np.uint64).astype(dtype).reshape(x.shape)


def to_odd_float32(x: np.ndarray) -> np.ndarray:
    """Rounds to odd, so that rounding on to a narrower type is as good as rounding once."""
    exact = np.asarray(x, np.longdouble if x.dtype.kind in "iu" else np.float64)
    near = np.atleast_1d(exact.astype(np.float32))
    is_off = (near != exact) & ~np.isnan(near) & (near.view(np.uint32) % 2 == 0)
    other = np.nextafter(near, np.where(exact > near, np.float32(np.inf), np.float32(-np.inf)))
    return np.where(is_off, other, near).reshape(x.shape)
