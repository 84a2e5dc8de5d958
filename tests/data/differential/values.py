"""Random tensors of every element type."""

from enum import Enum

import ml_dtypes
import numpy as np
from onnx import TensorProto, helper

WORDS = np.array(
    ["", "a", "b", "A", "ab", "a b", " a  b ", "Straße", "ÉCOLE", "日本", "a,b,"], object
)
HALVES = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))


class Specials(Enum):
    """Which unusual values a tensor may hold."""

    NONE = 0
    FINITE = 1  # Zeros of both signs, and subnormals.
    NONFINITE = 2  # Also NaN and the infinities.
    ALL = 3  # Also the type's extremes, which make sums overflow in some orders only.


def dtype_named(name: str) -> np.dtype:
    """The NumPy type for ONNX's name of an element type, such as "float"."""
    return helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name.upper()))


def type_number(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def is_float(dtype: np.dtype) -> bool:
    return "float" in dtype.name


def is_integer(dtype: np.dtype) -> bool:
    return "int" in dtype.name


def _special_floats(dtype: np.dtype, specials: Specials) -> np.ndarray:
    info = ml_dtypes.finfo(dtype)
    tiny, largest = float(info.smallest_subnormal), float(info.max)
    values = [0.0, -0.0, tiny, -3 * tiny, 1.0, -1.0, 0.5, -2.5]
    if specials.value >= Specials.NONFINITE.value:
        values += [np.nan, np.inf, -np.inf]
    if specials is Specials.ALL:
        values += [largest, -largest, float(info.smallest_normal), 100.0, -100.0, 20.0, -20.0]
    return np.array(values).astype(dtype)


def _special_integers(dtype: np.dtype) -> np.ndarray:
    info = ml_dtypes.iinfo(dtype)
    values = [info.min, info.min + 1, info.max - 1, info.max, 2**24 + 1, 2**53 + 1]
    wide = np.int64 if info.min else np.uint64
    return np.array([value for value in values if value <= info.max], wide).astype(dtype)


def random_tensor(
    rng: np.random.Generator,
    dtype: np.dtype,
    shape: list[int],
    bounds: tuple[float, float] | None,
    specials: Specials,
) -> np.ndarray:
    if dtype == np.object_:
        return WORDS[rng.integers(len(WORDS), size=[1, *shape])].reshape(shape)
    if dtype == np.bool:
        return np.asarray(rng.random(shape) < 0.5)
    if is_integer(dtype):
        info = ml_dtypes.iinfo(dtype)
        low, high = bounds or (-9, 9)
        low, high = max(int(np.ceil(low)), info.min), min(int(high), info.max)
        values = np.asarray(rng.integers(low, max(low, high), shape, endpoint=True)).astype(dtype)
        unusual = _special_integers(dtype) if specials is Specials.ALL else []
    else:
        reals = rng.uniform(*(bounds or (-3, 3)), shape)
        if not bounds and rng.random() < 0.2:
            reals = np.round(reals * 2) / 2  # Ties, and values halfway between integers.
        if dtype.kind == "c":
            return np.asarray(reals + 1j * rng.uniform(-3, 3, shape)).astype(dtype)
        values = np.asarray(reals).astype(dtype)
        unusual = [] if specials is Specials.NONE else _special_floats(dtype, specials)
    if len(unusual):
        share = rng.choice([0.02, 0.1, 0.5])
        places = np.asarray(rng.random(shape) < max(share, 1 / (values.size + 1)))
        values[places] = unusual[rng.integers(len(unusual), size=places.sum())]
    return values
